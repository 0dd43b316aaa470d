#!/usr/bin/env bash
# npm-tarball.sh PREFIX OUT
#
# Makes an npm package in the folder OUT from what `meson install` put under PREFIX. It has no
# scripts and no dependencies, so installing it only unpacks it.
set -euo pipefail
prefix=$1 out=$(realpath "$2")
checkout=$(dirname "$0")/..
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -R "$prefix" "$work/dist"
cp "$checkout"/{package.json,README.md,LICENSE} "$work"
glibc=$("$checkout/packaging/bundle.sh" "$work/dist")

cd "$work"
npm pkg delete private scripts devDependencies prettier
npm pkg set 'os[]=linux' 'cpu[]=x64' 'libc[]=glibc' "engines.glibc=>=$glibc"
npm pack --loglevel error --pack-destination "$out" >/dev/null
