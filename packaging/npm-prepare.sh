#!/usr/bin/env bash
# npm's `prepare` script. It builds reprise into dist/ when npm is packing this checkout, as it does
# to install from a git URL.
set -euo pipefail

# npm also runs it after `npm ci` or `npm install` in the checkout, which ask only for the tools.
[[ ${npm_command-} == pack || ! ${npm_config_local_prefix-.} -ef . ]] || exit 0

if [[ $(uname -sm) != 'Linux x86_64' ]]; then
  echo "reprise runs on x86-64 Linux only, and this is $(uname -sm)" >&2
  exit 1
fi

rm -rf dist
# The options of the npm that runs us, such as --global, are not meant for the one that ./dev runs.
unset npm_config_global npm_config_location npm_config_dry_run
REPRISE_NO_APT=1 ./dev install dist >&2 || {
  echo 'Installing reprise from git builds it, and that failed. Install what is named above and' \
    'try again, or use the npm tarball, which needs no compiler.' >&2
  exit 1
}
