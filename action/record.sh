# shellcheck shell=bash disable=SC2154 # runner.sh sets state
# `record COMMAND...` becomes `reprise record`, with the inputs in REPRISE_ACTION_* as its options.
# Where that cannot be, it runs the command all the same.

# run_unrecorded REASON COMMAND...
run_unrecorded() {
  local text="the command runs unrecorded, because $1"
  shift
  if [[ $REPRISE_ACTION_STRICT == true ]]; then
    annotate error "$text"
    (become "$@") || true
    exit 125
  fi
  annotate warning "$text"
  become "$@"
}

# Leaves what redacting needs beside the recording, since another use of the action may do it.
prepare_folder() {
  local folder=$REPRISE_ACTION_FOLDER
  [[ -n $folder ]] &&
    echo "$1" >"$folder/program" &&
    printf %s "$REPRISE_ACTION_ALSO_REDACT" >"$folder/also-redact" &&
    printf %s "$REPRISE_ACTION_DO_NOT_REDACT" >"$folder/do-not-redact" &&
    mkdir "$folder/unredacted"
}

pass_on() { [[ -z $2 ]] || argv+=("--$1=$2"); }

record() {
  local program argv reason unwritable="the action cannot write in $RUNNER_TEMP"
  is_supported_runner ||
    run_unrecorded "reprise needs x86-64 Linux, and this runner is $(uname -sm)" "$@"
  [[ -n $REPRISE_ACTION_FOLDER ]] || run_unrecorded "$unwritable" "$@"
  if ! program=$(find_program "$PWD") &&
    ! { program=$(cat "$state/program" 2>/dev/null) && starts "$program"; }; then
    reason=$(cat "$state/no-program" 2>/dev/null) || true
    run_unrecorded "${reason:-there is no reprise that starts on this runner}" "$@"
  fi
  prepare_folder "$program" 2>/dev/null || run_unrecorded "$unwritable" "$@"

  argv=("$program" record -o "$REPRISE_ACTION_FOLDER/unredacted/run.reprise")
  pass_on keep "$REPRISE_ACTION_KEEP"
  pass_on until-fail "$REPRISE_ACTION_UNTIL_FAIL"
  pass_on jobs "$REPRISE_ACTION_JOBS"
  pass_on timeout "$REPRISE_ACTION_TIMEOUT"
  pass_on max-size "$REPRISE_ACTION_MAX_SIZE"
  case $REPRISE_ACTION_CHAOS in
    true) argv+=(--chaos) ;;
    false) ;;
    *) pass_on chaos "$REPRISE_ACTION_CHAOS" ;;
  esac
  [[ $REPRISE_ACTION_PACK != true ]] || argv+=(--pack)
  [[ $REPRISE_ACTION_STRICT != true ]] || argv+=(--strict)
  export REPRISE_SHOWN_AS=run.reprise # as the artifact has it
  become "${argv[@]}" -- "$@"
}
