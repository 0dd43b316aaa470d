#!/usr/bin/env bash
# Replaces each recording with a copy that has no secrets, and gathers those in a batch, which is
# all that later steps send anywhere. It takes the run in FOLDER, or else all that were not sent.
set -euo pipefail
shopt -s nullglob
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

add_each() {
  local name names
  read -ra names <<<"${2//[,$'\r\n']/ }"
  for name in "${names[@]}"; do options+=("$1=$name"); done
}

# redact RUN ORIGINAL. The copy gets its name only once redact has vouched for it.
redact() {
  local run=$1 options=() result=0
  add_each --env "$(<"$run/also-redact") $ALSO_REDACT"
  add_each --except "$(<"$run/do-not-redact") $DO_NOT_REDACT"
  "$(<"$run/program")" redact "$2" --force -o "$run/run.reprise" "${options[@]}" || result=$?
  if ((result > 1)) || ! mv "$run/run.reprise" "$run/redacted.reprise"; then
    rm -f "$run/run.reprise"
    trouble 'the recording was not uploaded, because it could not be redacted; the log says why'
  elif ((result == 1)); then
    annotate warning 'the redacted recording replays only in part; the log says why'
  fi
}

# copy_for_artifact REDACTED COPY
copy_for_artifact() {
  if ! has_recipients; then
    ln "$1" "$2" 2>/dev/null || cp "$1" "$2"
  elif [[ $FORM == encrypted ]]; then
    encrypt "$1" >"$2"
  fi
}

batch='' count=0
add_to_batch() {
  local name=run.reprise
  ((count == 0)) || name=run-$((count + 1)).reprise
  { [[ -n $batch ]] || batch=$(new_folder batch); } && mkdir -p "$batch/copies" || return
  if ! copy_for_artifact "$1/redacted.reprise" "$batch/copies/$name"; then
    rm -f "$batch/copies/$name"
    return 1
  fi
  echo "$name $1" >>"$batch/runs" && count=$((count + 1))
}

for run in "$state"/run-*; do
  [[ -z $FOLDER || $run == "$FOLDER" ]] || continue
  # If the step was killed while several runs went at once, each has left a file of its own.
  for original in "$run"/unredacted/run.reprise{,.run-*}; do
    [[ -f $original ]] || continue
    redact "$run" "$original"
    break
  done
  rm -rf "$run/unredacted"
  [[ ! -f $run/redacted.reprise ]] || add_to_batch "$run" ||
    trouble "the recording was not uploaded, because it could not be copied or encrypted in $RUNNER_TEMP"
done

if ((count > 0)); then
  set_output batch "$batch"
  # The jobs of a matrix have one name, and their artifacts must not.
  set_output artifact "${NAME:-reprise-$GITHUB_JOB-${batch##*-}}"
  [[ ! -f $batch/copies/run.reprise ]] || set_output file "$batch/copies/run.reprise"
fi
exit "$status"
