#!/usr/bin/env bash
# Turns the action's inputs into options, and becomes `reprise record`.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

argv=("$REPRISE_ACTION_PROGRAM" record -o "$REPRISE_ACTION_FOLDER/unredacted/run.reprise")

pass_on() { [[ -z $2 ]] || argv+=("--$1=$2"); }

pass_on keep "$REPRISE_ACTION_KEEP"
pass_on until-fail "$REPRISE_ACTION_UNTIL_FAIL"
pass_on jobs "$REPRISE_ACTION_JOBS"
pass_on timeout "$REPRISE_ACTION_TIMEOUT"
pass_on max-size "$REPRISE_ACTION_MAX_SIZE"
case $REPRISE_ACTION_CHAOS in
  true) argv+=(--chaos) ;;
  false) ;;
  *) pass_on chaos "$REPRISE_ACTION_CHAOS" ;;
esac
case $REPRISE_ACTION_PACK in
  true) argv+=(--pack) ;;
  false | '') ;;
  *) fail "the input pack must be true or false, and is $REPRISE_ACTION_PACK" ;;
esac

# The runner does not enforce `required`.
[[ $REPRISE_ACTION_RUN == *[![:space:]]* ]] ||
  fail 'the input run is empty; give it the command to record, such as npm test'
argv+=(-- bash -eo pipefail -c "$REPRISE_ACTION_RUN")

unset "${!REPRISE_ACTION_@}"
exec "${argv[@]}"
