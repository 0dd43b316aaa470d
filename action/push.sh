#!/usr/bin/env bash
# Pushes the redacted recordings. The library may be down, and a pull request from a fork has no
# token.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

while read -r name run <&3; do
  if ! link=$("$(<"$run/program")" push -- "$BATCH/copies/$name" "$LIBRARY"); then
    trouble 'the recording was not pushed to the library; the log says why'
    break
  fi
  echo "$link" | tee -a "$BATCH/links"
  [[ $name != run.reprise ]] || set_output link "$link"
done 3<"$BATCH/runs"
exit "$status"
