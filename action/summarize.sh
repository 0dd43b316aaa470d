#!/usr/bin/env bash
# Adds where the recording went to the job summary, under what `reprise record` wrote there.
set -euo pipefail
exec >>"$GITHUB_STEP_SUMMARY"

[[ -z $LINK ]] || printf '\n**[Open the recording in your browser](<%s>)**\n' "$LINK"
[[ -z $ARTIFACT_URL ]] || cat <<END

The file on the runner is gone. [Download its redacted copy]($ARTIFACT_URL), or:

\`\`\`sh
gh run download $GITHUB_RUN_ID --repo $GITHUB_REPOSITORY --name $(printf %q "$ARTIFACT")
reprise debug run.reprise --open
\`\`\`
END
