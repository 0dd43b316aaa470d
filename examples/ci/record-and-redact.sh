#!/usr/bin/env bash
# record-and-redact.sh OUT [-r KEY] [-R FILE] [OPTIONS OF RECORD] -- COMMAND...
#
# Records a command, and leaves the run at OUT without its secrets, even if it is stopped with
# SIGINT, SIGTERM or SIGHUP. The command always runs, and this exits as it did. Trouble with reprise
# is a warning, which --strict turns into the status 125. With -r or -R, as in `reprise redact`,
# OUT is encrypted.
set -uo pipefail

# The job may have variables with the names of ours, and its command must get its own values.
job_variables=$(export -p)
become() {
  eval "$job_variables" 2>/dev/null
  exec -- "$@"
}

usage() {
  echo 'usage: record-and-redact.sh OUT [-r KEY] [-R FILE] [OPTIONS OF RECORD] -- COMMAND...' >&2
  exit 125
}

warn() {
  echo "record-and-redact.sh: warning: $1" >&2
  troubled=1
}

run_unrecorded() {
  warn "the command runs unrecorded, because $1"
  ((strict)) || become "${command[@]}"
  (become "${command[@]}")
  exit 125
}

# A signal to the whole process group has reached the command already. An idle child tells of such a
# signal by dying of it.
start_witness() {
  (
    trap - INT
    exec sleep 1000000
  ) </dev/null >/dev/null 2>&1 &
  witness=$!
}

end_witness() {
  kill -KILL "$witness"
  wait "$witness"
} 2>/dev/null

# shellcheck disable=SC2317 # a trap calls it
pass_on() {
  end_witness
  (($? == 128 + $(kill -l "$1"))) || kill "-$1" "$2" 2>/dev/null
  start_witness
}

# Bash runs traps only while its command is in the background. There it would have no input, and
# would ignore SIGINT and SIGQUIT.
record() {
  local recorder signal interrupted=1
  (
    trap - INT QUIT
    export REPRISE_SHOWN_AS=$out
    become reprise record -o "$private/run.reprise" "$@"
  ) <&0 &
  recorder=$!
  start_witness
  for signal in INT TERM HUP; do
    # shellcheck disable=SC2064 # the values are wanted now
    trap "interrupted=1; pass_on $signal $recorder" $signal
  done
  while ((interrupted)); do
    interrupted=0
    wait $recorder
    status=$?
  done
  trap : INT TERM HUP
  end_witness
}

redact() {
  mkdir -p -- "$folder" && reprise redact "$1" -o "$out" "${recipients[@]}"
  # After status 1 there is a copy without secrets too, which replays only in part.
  (($? <= 1)) && [[ -f $out ]] && return
  rm -f -- "$out"
  warn 'the recording was not kept, because no redacted copy could be written'
}

# A key goes to age as a list, because it would repeat a wrong argument, which may be a private key.
can_encrypt() {
  local recipient
  for recipient in "${recipients[@]}"; do
    if [[ $recipient == --recipient=* ]]; then
      age --encrypt -R <(printf '%s\n' "${recipient#*=}") /dev/null
    else
      [[ -f ${recipient#*=} ]] && age --encrypt "$recipient" /dev/null
    fi >/dev/null </dev/null || return
  done
}

(($# >= 2)) || usage
out=$1 folder=. strict=0 troubled=0
[[ $out != */* ]] || folder=${out%/*}/
shift
options=() recipients=()
while [[ ${1-} == -* ]]; do
  option=$1
  shift
  case $option in
    --) break ;;
    -r | --recipient) recipients+=("--recipient=${1-}") && shift ;;
    -R | --recipients-file) recipients+=("--recipients-file=${1-}") && shift ;;
    --recipient=* | --recipients-file=*) recipients+=("$option") ;;
    --strict) options+=("$option") && strict=1 ;;
    --keep | --until-fail | --jobs | --timeout | --max-size) options+=("$option" "${1-}") && shift ;;
    -o* | --output*) usage ;;
    *) options+=("$option") ;;
  esac
done
(($#)) || usage
command=("$@")

# The CI keeps whatever is at OUT, so that must never be an older run, or one with its secrets.
rm -f -- "$out" 2>/dev/null
reprise --version >/dev/null 2>&1 </dev/null ||
  run_unrecorded 'there is no reprise on PATH that starts here'
can_encrypt ||
  run_unrecorded 'its run could not be encrypted: age is missing, or a recipient or their file is wrong'
# /tmp comes last, because it is often in memory.
for parent in "${TMPDIR:-/var/tmp}" /var/tmp /tmp; do
  [[ $parent/ == "${PWD%/}"/* && $PWD != / ]] && continue # the job would see it
  private=$(mktemp -d "$parent/reprise-XXXXXX" 2>/dev/null) && break
done
[[ -n ${private-} ]] || run_unrecorded 'no temporary folder can be made; set TMPDIR'
trap 'rm -rf "$private"' EXIT
[[ ! -e $folder || -w $folder ]] ||
  warn "no recording will be kept, because user $EUID cannot write in the folder of $out"

record "${options[@]}" -- "${command[@]}"

rm -f -- "$out" 2>/dev/null
# If reprise was killed while several runs went at once, each has left a file of its own.
for original in "$private"/run.reprise{,.run-*}; do
  if [[ -f $original ]] && ((!troubled)); then
    redact "$original"
    break
  fi
done
exit $((strict && troubled ? 125 : status))
