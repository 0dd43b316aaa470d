#!/usr/bin/env bash
# all-help.sh REPRISE
#
# Prints the --help of every command, each under a heading of its own. help2man runs this in place
# of reprise, so that the man page and --help cannot disagree.
set -euo pipefail
reprise=$(realpath "$1")

commands=$("$reprise" --help | grep -oP '^  \K(?!reprise )[a-z]+')
for command in $commands; do
  # help2man needs two spaces after an option, and keeps a line whole only after a prompt.
  printf '\n*reprise %s*\n' "$command"
  "$reprise" "$command" --help | sed -E '
    s/^(usage: | +)(reprise )/  $ \2/
    s/^( {2,6}(-\w, )?--[a-z-]+( [A-Z]+)?) ([a-z])/\1  \4/
    /^Example/,$ s/^  ([^ $])/  $ \1/
    /^Example/ G'
done
