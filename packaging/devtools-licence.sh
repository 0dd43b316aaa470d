#!/usr/bin/env bash
# Prints the licence of the DevTools frontend that is built into reprise.
set -euo pipefail
package=$(dirname "$0")/../server/page/node_modules/@react-native/debugger-frontend
version=$(sed -n 's/^  "version": "\(.*\)",$/\1/p' "$package/package.json")

cat <<END
reprise contains the Chrome DevTools frontend, as built in version $version of the npm package
@react-native/debugger-frontend, under this licence:

$(sed 's,^// \?,,' "$package/dist/third-party/LICENSE")

The frontend includes the components below, under their own licences. Each is in the folder
front_end/third_party of its source, https://github.com/react/react-native-devtools-frontend.

END
# The two that server/page/embed.sh leaves out are not in reprise.
find "$package/dist/third-party/front_end/third_party" -mindepth 1 -maxdepth 1 \
  ! -name lighthouse ! -name react-devtools -printf '  %P\n' | sort
