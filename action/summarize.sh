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

why_not=''
if [[ $FORM == public ]]; then
  why_not="this repository may be public, and the run is not encrypted. Give the action your\
 team's public keys in recipients, or set unencrypted: true to let anyone read the run, or\
 artifact: false to do without."
  annotate warning "no artifact was uploaded, because $why_not"
elif [[ $FORM == no-keys ]]; then
  why_not='the run could not be encrypted.'
  # Otherwise the warning that was given at the start is enough.
  [[ $STRICT != true ]] || trouble "no artifact was uploaded, because $why_not"
fi

copy='redacted copy' identity=''
if [[ $FORM == encrypted ]]; then
  copy='redacted and encrypted copy'
  identity=" --identity ~/.ssh/id_ed25519  # the file of a recipient's private key"
fi

exec >>"$GITHUB_STEP_SUMMARY"
[[ ! -f $BATCH/links ]] || while read -r link; do
  printf '\n**[Open the recording in your browser](<%s>)**\n' "$link"
done <"$BATCH/links"
[[ -z $why_not ]] || printf '\nThe file on the runner is gone. There is no artifact, because %s\n' "$why_not"
[[ -z $ARTIFACT_URL ]] || cat <<END

The file on the runner is gone. [Download its $copy]($ARTIFACT_URL), or:

\`\`\`sh
gh run download $GITHUB_RUN_ID --repo $GITHUB_REPOSITORY --name $(printf %q "$ARTIFACT")
reprise debug run.reprise --open$identity
\`\`\`
END
exit "$status"
