#!/usr/bin/env bash
# Prints the assembly that builds the page, and the DevTools frontend under devtools/, into reprise.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
frontend=$here/node_modules/@react-native/debugger-frontend/dist/third-party

[[ -d $frontend ]] || { echo "the DevTools frontend is missing; run ./dev build" >&2 && exit 1; }

embed() {
  printf '.section .rodata\n1: .asciz "%s"\n2: .incbin "%s"\n3:\n' "$1" "$2"
  printf '.section .data.rel.ro\n.quad 1b, 2b, 3b\n'
}

# Embeds the files of a folder under a prefix. The rest of the arguments are for find.
embed_folder() {
  local path
  find "$2" -type f "${@:3}" -printf '%P\n' | sort | while read -r path; do
    embed "$1$path" "$2/$path"
  done
}

printf '.section .data.rel.ro\n.balign 8\n.globl embedded_files\nembedded_files:\n'
embed_folder '' "$here/public"
embed devtools/LICENSE "$frontend/LICENSE"
# What is left out serves only panels for web pages and for React.
embed_folder devtools/ "$frontend/front_end" ! -name '*.md' \
  ! -path '*/third_party/lighthouse/*' ! -path '*/third_party/react-devtools/*'
printf '.quad 0, 0, 0\n.section .note.GNU-stack, "", @progbits\n'
# The assembler does not say which files it read, so this is what has it run again.
printf '# %s\n' "$(find "$here/public" "$here/package-lock.json" -type f -exec cat {} + | cksum)"
