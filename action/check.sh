#!/usr/bin/env bash
# Refuses wrong inputs before anything is built or run. `reprise record` checks its own options.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

check_boolean() {
  [[ $2 == true || $2 == false || -z $2 ]] || fail "the input $1 must be true or false, and is $2"
}

check_boolean strict "$STRICT"
check_boolean pack "$PACK"
check_boolean artifact "$ARTIFACT"
check_boolean unencrypted "$UNENCRYPTED"

# The upload would refuse these too, but only after the run that it was to keep.
[[ $NAME != *[\":\<\>\|*?\\/$'\r\n']* ]] ||
  fail "the name of an artifact cannot have a line break or any of \" : < > | * ? \\ /: $NAME"

case $MODE in
  run)
    [[ $RUN == *[![:space:]]* ]] ||
      fail 'the input run is empty; give it the command to record, such as npm test'
    ;;
  setup)
    [[ $HAS_UPLOAD_INPUTS == false ]] ||
      fail 'recipients, library and the other inputs for sending belong to the step with mode: upload'
    ;;
  upload)
    [[ $HAS_RECORDING_INPUTS == false ]] ||
      fail 'keep, timeout and the other options of record belong to the step with mode: setup'
    ;;
  *) fail "the input mode must be setup, upload or run, and is $MODE" ;;
esac
[[ $MODE == run || -z $RUN ]] ||
  fail "mode: $MODE runs no command; put it in a step that has shell: bash reprise-record {0}"
