#!/bin/sh
# Fails if an agent needs a library other than libc, or a glibc after 2.28. An agent runs on the libc
# of the recorded program, which may be as old as Node allows.
set -eu
agent=$1
needs=$(LC_ALL=C readelf --wide --dynamic --version-info --dyn-syms "$agent")
faults=$(printf '%s\n' "$needs" | awk '
  function is_new(version) { return version !~ /^GLIBC_2\.(1?[0-9]|2[0-8])(\.[0-9]+)?$/ }
  $2 == "(NEEDED)" && $NF != "[libc.so.6]" { print "  the library " $NF }
  $2 == "Name:" && is_new($3) { print "  the version " $3 }
  $7 == "UND" && split($8, parts, "@") == 2 && is_new(parts[2]) { print "  the symbol " $8 }')
[ -z "$faults" ] && exit
printf '%s needs more than glibc 2.28 (see recorder/syscalls/old_glibc.h):\n%s\n' \
  "$agent" "$faults" >&2
exit 1
