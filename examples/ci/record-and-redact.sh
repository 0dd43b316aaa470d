#!/usr/bin/env bash
# record-and-redact.sh OUT [OPTIONS OF RECORD] -- COMMAND...
#
# Records a command, and leaves the run at OUT without its secrets, even if it is stopped with
# SIGINT, SIGTERM or SIGHUP. Exits as `reprise record` did, or with 125 if it cannot redact.
set -euo pipefail
if (($# < 2)); then
  echo 'usage: record-and-redact.sh OUT [OPTIONS OF RECORD] -- COMMAND...' >&2
  exit 125
fi
out=$1
shift
rm -f -- "$out"
if ! [[ -w $(dirname -- "$out") ]]; then
  echo "record-and-redact.sh: user $EUID cannot write in the folder of $out" >&2
  exit 125
fi
private=$(mktemp -d)
trap 'rm -rf "$private"' EXIT

# Bash runs traps only while its command is in the background. There it would have no input, and
# would ignore SIGINT and SIGQUIT.
env --default-signal=INT,QUIT reprise record -o "$private/run.reprise" "$@" <&0 &
recorder=$!
for signal in INT TERM HUP; do
  # shellcheck disable=SC2064 # the values are wanted now
  trap "interrupted=1; kill -$signal $recorder 2>/dev/null || true" $signal
done
interrupted=1
while ((interrupted)); do
  interrupted=0 status=0
  wait $recorder || status=$?
done

if [[ -f $private/run.reprise ]]; then
  # After status 1 there is a copy without secrets too, which replays only in part.
  reprise redact "$private/run.reprise" -o "$out" || (($? == 1)) || exit 125
fi
exit "$status"
