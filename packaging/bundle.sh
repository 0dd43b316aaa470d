#!/usr/bin/env bash
# bundle.sh PREFIX
#
# Copies the libraries that PREFIX/bin/reprise needs, with their licences, under PREFIX, so that it
# runs wherever there is a new enough glibc. Prints the version of that glibc.
set -euo pipefail
prefix=$1
program=$prefix/bin/reprise
licences=$prefix/share/doc/reprise/libraries

# A process has one library of each name, and the system's libcurl may need newer builds of these
# than ours. So ours are spares, for a system that has none.
spares='^lib(ssl|crypto|z)\.so'
system_folders=/usr/lib/x86_64-linux-gnu:/usr/lib64:/usr/lib

# The Debian package that has a library, whether dpkg knows it under /lib or /usr/lib.
package_of() {
  local path
  path=$(realpath "$1")
  { dpkg-query -S "$path" || dpkg-query -S "${path#/usr}"; } 2>/dev/null | cut -d : -f 1 ||
    { echo "cannot bundle $1: no Debian package has it, so its licence is unknown" >&2 && exit 1; }
}

copy_licence() {
  local name=$1 package=$2 common
  dpkg-query -Wf "$name: \${source:Package} \${source:Version}, see $package.copyright\n" \
    "$package:amd64" >>"$licences/README"
  cp "/usr/share/doc/$package/copyright" "$licences/$package.copyright"
  for common in /usr/share/common-licenses/*; do
    if grep -qF "$common" "$licences/$package.copyright"; then cp "$common" "$licences"; fi
  done
}

mkdir -p "$licences"
cat >"$licences/README" <<END
The libraries in lib/reprise are unchanged copies from $(sed -n 's/^PRETTY_NAME=//p' /etc/os-release).
Each is listed with its source package, which \`apt-get source\` fetches there. You may replace them
with your own builds. The licences that they cite from /usr/share/common-licenses are in this folder.

END

libraries=$(ldd "$program" | awk '$2 == "=>" { print $1, $3 }')
while read -r name path; do
  package=$(package_of "$path")
  [[ $package != libc6 ]] || continue
  folder=$prefix/lib/reprise
  [[ ! $name =~ $spares ]] || folder+=/spares
  install -D -m 644 "$path" "$folder/$name"
  copy_licence "$name" "$package"
done <<<"$libraries"

# Unlike LD_LIBRARY_PATH, this does not reach the recorded program. Unlike a RUNPATH, it also
# applies to the libraries' own needs.
patchelf --force-rpath \
  --set-rpath "\$ORIGIN/../lib/reprise:$system_folders:\$ORIGIN/../lib/reprise/spares" "$program"

find "$program" "$prefix/lib/reprise" -type f -exec objdump -p {} + |
  grep -oP ' GLIBC_\K[\d.]+$' | sort -V | tail -n 1
