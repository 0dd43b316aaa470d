#!/usr/bin/env bash
# Finds reprise or says where to build it. If neither can be done, the step that records says so.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

# Prints this job's defaults.run.working-directory. The runner keeps it from actions, so it is read
# from the checkout's copy of the workflow. That makes it only a hint, and no command is run there.
default_directory() {
  local workflow=${GITHUB_WORKFLOW_REF-}
  workflow=${workflow#*/*/}
  awk -v job="jobs/$GITHUB_JOB/" -v setting=defaults/run/working-directory/ '
    match($0, /^ *[A-Za-z0-9_-]+:/) {
      key = substr($0, 1, RLENGTH - 1)
      value = substr($0, RLENGTH + 1)
      indent = gsub(/ /, "", key)
      while (depth && indents[depth] >= indent) depth--
      indents[++depth] = indent
      paths[depth] = paths[depth - 1] key "/"
      gsub(/^ +| +#.*|[ \r]+$|["\047]/, "", value)
      values[paths[depth]] = value
    }
    END {
      if ((job setting) in values) print values[job setting]
      else if (job in values) print values[setting]
    }' "$GITHUB_WORKSPACE/${workflow%%@*}" 2>/dev/null || true
}

# The same sources on the same system make the same program.
build_key() {
  cd "$GITHUB_ACTION_PATH"
  find /etc/os-release . \( -path ./build -o -name node_modules -o -name .git \) -prune -o \
    -xtype f -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c -32
}

# Older releases have neither meson 1.0 nor Zydis 4, and would try the build again in every job.
can_build() {
  local release
  # shellcheck source=/dev/null
  release=$(source /etc/os-release && echo "$ID ${VERSION_ID-}") || return
  case $release in
    'ubuntu 1'* | 'ubuntu 2'[0-2].* | 'debian '[89] | 'debian 1'[01]) return 1 ;;
  esac
  command -v dpkg-query >/dev/null
}

if [[ -z $DIRECTORY ]]; then
  DIRECTORY=$(default_directory)
  if [[ $MODE == run && -n $DIRECTORY && ${DIRECTORY%/} != . ]]; then
    annotate warning "GitHub does not apply defaults.run.working-directory ($DIRECTORY) to an\
 action, so the command runs at the root. Give the action working-directory, or use mode: setup."
  fi
fi
[[ $DIRECTORY == /* ]] || DIRECTORY=$GITHUB_WORKSPACE/$DIRECTORY

is_supported_runner && mkdir -p "$state" 2>/dev/null && [[ -w $state ]] || exit 0
# The step that records may be killed, so the steps after it get its folder from here.
if [[ $MODE == run ]]; then
  folder=$(new_folder run) || exit 0
  set_output folder "$folder"
fi

if program=$(find_program "$DIRECTORY"); then
  echo "$program" >"$state/program"
elif [[ -e $state/no-program ]]; then
  : # An earlier step of this job has tried.
elif can_build; then
  key=reprise-$(build_key)
  echo "$RUNNER_TEMP/$key/bin/reprise" >"$state/program"
  starts "$RUNNER_TEMP/$key/bin/reprise" && exit
  set_output key "$key"
  set_output prefix "$RUNNER_TEMP/$key"
else
  echo 'there is no reprise that starts on this runner, and building one takes Ubuntu 24.04,' \
    "Debian 12 or later; add reprise's npm tarball to the project" >"$state/no-program"
fi
