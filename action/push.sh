#!/usr/bin/env bash
# Pushes the redacted recordings. The library may be down, and a pull request from a fork has no
# token. A library gets them unencrypted, since it has to replay them.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

while read -r name run <&3; do
  if ! link=$("$(<"$run/program")" push -- "$run/redacted.reprise" "$LIBRARY"); then
    trouble 'the recording was not pushed to the library; the log says why'
    break
  fi
  echo "$link" | tee -a "$BATCH/links"
  [[ $name != run.reprise ]] || set_output link "$link"
done 3<"$BATCH/runs"
exit "$status"
