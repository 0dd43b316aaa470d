# shellcheck shell=bash
# How the action's scripts talk to GitHub's runner.

set_output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

# annotate LEVEL TEXT. A line break in the text would let what follows it be read as a command.
annotate() {
  local text=${2//%/%25}
  text=${text//$'\r'/%0D}
  printf '::%s title=reprise::%s\n' "$1" "${text//$'\n'/%0A}"
}

fail() {
  annotate error "$1"
  exit 125
}
