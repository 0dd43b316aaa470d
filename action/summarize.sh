#!/usr/bin/env bash
# Adds where the recordings went to the job summary, under what `reprise record` wrote there.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

# A run stays until it is uploaded, so that a later step with `mode: upload` can make up for this one.
if [[ $UPLOAD == success || $UPLOAD == skipped ]]; then
  while read -r _ run; do rm -rf "$run"; done <"$BATCH/runs"
else
  trouble "the artifact was not uploaded; the log says why. On GitHub Enterprise Server, where it\
 cannot be, set artifact: false."
fi

exec >>"$GITHUB_STEP_SUMMARY"
[[ ! -f $BATCH/links ]] || while read -r link; do
  printf '\n**[Open the recording in your browser](<%s>)**\n' "$link"
done <"$BATCH/links"
[[ -z $ARTIFACT_URL ]] || cat <<END

The file on the runner is gone. [Download its redacted copy]($ARTIFACT_URL), or:

\`\`\`sh
gh run download $GITHUB_RUN_ID --repo $GITHUB_REPOSITORY --name $(printf %q "$ARTIFACT")
reprise debug run.reprise --open
\`\`\`
END
exit "$status"
