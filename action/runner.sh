# shellcheck shell=bash
# What the action's scripts share. Until they have found a reprise that runs, they may be on any
# runner, so that part keeps to the bash 3.2 of macOS.

# The job may have variables with the names of ours, and its command must get its own values.
job_variables=$(unset "${!REPRISE_ACTION_@}" && export -p)
become() {
  unset "${!REPRISE_ACTION_@}"
  eval "$job_variables" 2>/dev/null || true
  exec "$@"
}

# Steps leave things for each other here, outside the checkout. The runner empties it after the job.
#   program      the path of the reprise that was found or built
#   no-program   why there is none
#   settings     the inputs of `mode: setup`
#   run-*/       a recorded step: unredacted/, and later redacted.reprise
#   batch-*/     one upload: copies/ for the artifact, the list of its runs, and its links
state=$RUNNER_TEMP/reprise-action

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

# Reports trouble with reprise, after which the script goes on. It ends with `exit "$status"`.
status=0
# shellcheck disable=SC2034 # the scripts read status
trouble() {
  if [[ $STRICT == true ]]; then
    annotate error "$1"
    status=125
  else
    annotate warning "$1"
  fi
}

is_supported_runner() { [[ $(uname -sm) == 'Linux x86_64' ]]; }

# A program can be there and not start, as when it needs a newer glibc.
starts() { "$1" --version >/dev/null 2>&1 </dev/null; }

# Prints the first reprise that starts, from the packages of the given folders or from PATH.
find_program() {
  local folder program
  for folder in "$@" "$GITHUB_WORKSPACE"; do
    program=$folder/node_modules/.bin/reprise
    if starts "$program"; then echo "$program" && return; fi
  done
  program=$(type -P reprise) && starts "$program" && echo "$program"
}

# Prints a new folder, which only this user can read. Such names sort by their age.
new_folder() {
  mkdir -p "$state" 2>/dev/null && mktemp -d "$state/$1-$(date +%s%N)-XXXXXX" 2>/dev/null
}

has_recipients() { [[ $RECIPIENTS == *[![:space:]]* || -n $RECIPIENTS_FILE ]]; }

# Prints a file, encrypted for the recipients in the inputs. They go to age as a list, because it
# would repeat a wrong argument, which may be a private key.
encrypt() {
  local options=()
  [[ -z $RECIPIENTS_FILE ]] || options+=("--recipients-file=$RECIPIENTS_FILE")
  [[ $RECIPIENTS != *[![:space:]]* ]] || options+=(--recipients-file=-)
  age --encrypt "${options[@]}" -- "$1" <<<"$RECIPIENTS"
}
