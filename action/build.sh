#!/usr/bin/env bash
# Builds reprise under PREFIX, unless the cache had one that starts.
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

# It builds a copy of the sources, because those of a local action are in the checkout.
build() {
  rm -rf "$PREFIX" && mkdir "$sources" &&
    tar -C "$GITHUB_ACTION_PATH" --exclude ./build --exclude node_modules --exclude .git -c . |
    tar -C "$sources" -x &&
    timeout --kill-after 10s 10m "$sources/dev" bundle "$PREFIX" </dev/null
}

starts "$PREFIX/bin/reprise" && exit
sources=$state/sources
echo '::group::Building reprise'
if build && starts "$PREFIX/bin/reprise"; then
  set_output built true
else
  echo "reprise could not be built; the log says why, and its npm tarball needs no build" \
    >"$state/no-program"
fi
echo '::endgroup::'
rm -rf "$sources"
