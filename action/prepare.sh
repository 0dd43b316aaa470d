#!/usr/bin/env bash
# Finds reprise or says where to build it, and makes a folder for this use of the action. Later
# steps take all their paths from here, because the step that records may be killed.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

# The same sources on the same system make the same program.
build_key() {
  cd "$GITHUB_ACTION_PATH"
  find /etc/os-release . \( -path ./build -o -name node_modules -o -name .git \) -prune -o \
    -xtype f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c -32
}

[[ $(uname -sm) == 'Linux x86_64' ]] ||
  fail "reprise runs on x86-64 Linux only, and this runner is $(uname -sm)"
# The upload would refuse these too, but only after the run that it was to keep.
[[ $ARTIFACT != *[\":\<\>\|*?\\/$'\r\n']* ]] ||
  fail "the name of an artifact cannot have a line break or any of \" : < > | * ? \\ /: $ARTIFACT"

if ! program=$(PATH=$PWD/node_modules/.bin:$GITHUB_WORKSPACE/node_modules/.bin:$PATH type -P reprise); then
  key=reprise-$(build_key)
  program=$RUNNER_TEMP/$key/bin/reprise
  if [[ ! -x $program ]]; then
    set_output key "$key"
    set_output prefix "$RUNNER_TEMP/$key"
  fi
fi

folder=$(mktemp -d "$RUNNER_TEMP/reprise-XXXXXX")
mkdir "$folder/unredacted"
set_output program "$program"
set_output folder "$folder"
# The jobs of a matrix have one name, and their artifacts must not.
set_output artifact "${ARTIFACT:-reprise-$GITHUB_JOB-${folder##*-}}"
