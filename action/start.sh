#!/usr/bin/env bash
# Records the command in the input `run`, or makes ready for steps that record their own.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

if [[ $REPRISE_ACTION_MODE == run ]]; then
  # shellcheck source=action/record.sh
  source "$GITHUB_ACTION_PATH/action/record.sh"
  record bash -eo pipefail -c "$REPRISE_ACTION_RUN"
fi

echo "$GITHUB_ACTION_PATH/action/bin" >>"$GITHUB_PATH"
# Half of the settings might lack the names of secrets. With none, a step runs unrecorded.
{
  mkdir -p "$state" && rm -f "$state/settings" &&
    declare -p "${!REPRISE_ACTION_@}" >"$state/settings.new" &&
    mv "$state/settings.new" "$state/settings"
} 2>/dev/null || [[ $REPRISE_ACTION_STRICT != true ]] || fail "cannot write in $RUNNER_TEMP"
