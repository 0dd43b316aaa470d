#!/usr/bin/env bash
# Replaces the recording, if there is one, with a copy that has no secrets. The output `file`, which
# is all that later steps send anywhere, is set only once that has worked.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

copy=$FOLDER/run.reprise
trap 'rm -rf "$FOLDER/unredacted"' EXIT
# If the step was killed while several runs went at once, each has left a file of its own.
for original in "$FOLDER"/unredacted/run.reprise{,.run-*}; do
  [[ ! -f $original ]] || break
done
[[ -f $original ]] || exit 0

options=()
add_each() {
  local name names
  read -ra names <<<"${2//[,$'\r\n']/ }"
  for name in "${names[@]}"; do options+=("$1=$name"); done
}
add_each --env "$ALSO_REDACT"
add_each --except "$DO_NOT_REDACT"

status=0
"$PROGRAM" redact "$original" -o "$copy" "${options[@]}" || status=$?
if ((status > 1)) || [[ ! -f $copy ]]; then
  rm -f "$copy"
  fail 'the recording was not uploaded, because it could not be redacted; the log says why'
fi
((status == 0)) ||
  annotate warning 'the redacted recording replays only in part; the log says why'
set_output file "$copy"
