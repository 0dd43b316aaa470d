#!/usr/bin/env bash
# Pushes the redacted recording. The job's result stays that of its command if the library is down,
# or if there is no token, as in a pull request from a fork.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

if link=$("$PROGRAM" push -- "$FILE" "$LIBRARY"); then
  echo "$link"
  set_output link "$link"
else
  annotate warning 'the recording was not pushed to the library; the log says why'
fi
