#!/usr/bin/env bash
# man-page.sh REPRISE
#
# Prints the man page. It is made of each command's --help, so that the two cannot disagree.
set -euo pipefail
reprise=$(realpath "$1")
here=$(dirname "$0")

commands=$("$reprise" --help | awk '/^Example/ { exit } /^  [a-z]/ { print $1 }')
[[ $commands ]] || { echo "found no commands in the output of $1 --help" >&2 && exit 1; }

cat <<END
.TH REPRISE 1 "" "$("$reprise" --version)" "User Commands"
.nh
.ad l
END
cat <<'END'
.SH NAME
reprise \- record a run of Node, replay it exactly, and debug it backwards
.SH SYNOPSIS
.B reprise
.I COMMAND
.RI [ OPTIONS ]
.br
.B reprise
.BR \-\-help " | " \-\-version
.SH DESCRIPTION
.B reprise
keeps a run of a command, with every Node process under it, in one file.
From that file alone it runs the program again, and lets a browser, DevTools or an editor step
through it in both directions.
.PP
A recording holds the environment and all that the program read, secrets included.
.SH COMMANDS
END
for command in $commands; do
  echo ".SS reprise $command"
  "$reprise" "$command" --help | awk -f "$here/help-to-man.awk"
done
cat <<'END'
.SH EXIT STATUS
.B record
and
.B replay
exit with the status of the recorded command, or with 128 + n after signal n.
Every command exits with 125 when reprise itself fails, or cannot use the file that it was given.
.SH SEE ALSO
.BR node (1),
and the manual in
.I share/doc/reprise
under the prefix where reprise is installed.
END
