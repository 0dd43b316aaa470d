#!/usr/bin/env bash
# deb.sh PREFIX OUT
#
# Makes a Debian package in the folder OUT from what `meson install` put under PREFIX.
set -euo pipefail
prefix=$1 out=$(realpath "$2")
umask 022
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/reprise
documents=$root/usr/share/doc/reprise

linked_libraries() {
  # dpkg-shlibdeps runs only in what looks like a source package.
  touch "$work/debian/control"
  (cd "$work" && dpkg-shlibdeps -O "$root/usr/bin/reprise") | sed 's/^shlibs:Depends=//'
}

mkdir -p "$root/DEBIAN"
cp -R "$prefix" "$root/usr"
chmod -R u=rwX,go=rX "$root"
gzip -9n "$root/usr/share/man/man1/reprise.1"
for licence in "$documents"/LICENSE*; do cat "$licence" && echo; done >"$documents/copyright"
rm "$documents"/LICENSE*

version=$("$root/usr/bin/reprise" --version | cut -d ' ' -f 2)
# `reprise push` loads libcurl on demand, which dpkg-shlibdeps cannot see.
depends="$(linked_libraries), libcurl4"
cat >"$root/DEBIAN/control" <<END
Package: reprise
Version: $version
Architecture: amd64
Maintainer: ${DEBFULLNAME-The reprise authors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size "$root/usr" | cut -f 1)
Depends: $depends
Recommends: age
Section: devel
Priority: optional
Description: record-and-replay debugger for Node
 reprise keeps a run of Node in one file, runs it again exactly, and lets
 DevTools or an editor step backwards through it. It needs a build of Node
 that has its symbols, such as those of nodejs.org and conda-forge.
END
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$out" >/dev/null
