# A job for .gitlab-ci.yml, in a project that has reprise's npm tarball among its dependencies.
# To push to a library too, set the CI/CD variables REPRISE_LIBRARY and REPRISE_TOKEN.
# To encrypt the artifact, add age to the image, and set REPRISE_RECIPIENTS to the team's public keys
# or REPRISE_RECIPIENTS_FILE to a file of them. A public project gets no artifact without that.
test:
  image: node:22-bookworm
  # GitLab keeps no artifact of a job that it times out, so the limits below add up to less.
  timeout: 35m
  variables:
    RUNNER_SCRIPT_TIMEOUT: 24m
    RUNNER_AFTER_SCRIPT_TIMEOUT: 8m
    REPRISE_OPTIONS: --keep flaky --timeout 20m
    REPRISE_PROGRAM: $CI_PROJECT_DIR/node_modules/.bin/reprise
    # The runner's own temporary folder, which is beside the checkout and lasts until after_script.
    REPRISE_FOLDER: $CI_PROJECT_DIR.tmp/reprise-$CI_JOB_ID
    # Your GitLab's maximum artifacts size. An artifact that it refuses would fail the job.
    REPRISE_ARTIFACT_MB: '100'
    # With 'true', even a public project gets an artifact that is not encrypted.
    REPRISE_UNENCRYPTED: 'false'
    # For trouble with reprise to fail the job, make the first 'true' and the second 'false'.
    REPRISE_STRICT: 'false'
    AFTER_SCRIPT_IGNORE_ERRORS: 'true'
  before_script:
    - npm ci
    - |
      record() (
        unset REPRISE_TOKEN
        [ "$REPRISE_STRICT" != true ] || REPRISE_OPTIONS="$REPRISE_OPTIONS --strict"
        if ! "$REPRISE_PROGRAM" --version >/dev/null 2>&1; then
          echo "reprise: warning: the command runs unrecorded, because $REPRISE_PROGRAM does not start" >&2
        elif ! mkdir -p -m 700 "$REPRISE_FOLDER" 2>/dev/null; then
          echo "reprise: warning: the command runs unrecorded, because $REPRISE_FOLDER cannot be made" >&2
        else
          export REPRISE_SHOWN_AS=run.reprise
          exec "$REPRISE_PROGRAM" record -o "$REPRISE_FOLDER/run.reprise" $REPRISE_OPTIONS -- "$@"
        fi
        [ "$REPRISE_STRICT" = true ] || exec "$@"
        "$@" || true
        exit 125
      )
  script:
    - record npm test
  # This also runs after a job that failed or was cancelled.
  after_script:
    - |
      trouble=
      warn() { echo "reprise: warning: $1" >&2; trouble=1; }
      encrypt() {
        printf '%s\n' "$REPRISE_RECIPIENTS" | age --encrypt ${REPRISE_RECIPIENTS:+-R -} \
          ${REPRISE_RECIPIENTS_FILE:+-R "$REPRISE_RECIPIENTS_FILE"} -- "$1"
      }
      # The artifact gets its name last, so that it is never half a file or one that is too large.
      keep() {
        if [ "$(wc -c <"$1")" -gt $((REPRISE_ARTIFACT_MB * 1000000)) ]; then
          warn "the recording is no artifact, because it is over $REPRISE_ARTIFACT_MB MB"
        else
          cp "$1" run.partial && mv run.partial run.reprise || warn 'the artifact cannot be written'
        fi
      }
      rm -f run.reprise
      newest=$(ls -t "$REPRISE_FOLDER" 2>/dev/null | grep -E -m 1 '[.](reprise|run-[0-9]+)$') || true
      copy=$REPRISE_FOLDER/redacted
      case $CI_PROJECT_VISIBILITY in private | internal) form=plain ;; *) form=public ;; esac
      [ "$REPRISE_UNENCRYPTED" != true ] || form=plain
      [ -z "$REPRISE_RECIPIENTS$REPRISE_RECIPIENTS_FILE" ] || form=encrypted
      if [ $form = encrypted ] && ! encrypt /dev/null >/dev/null; then
        form=none
        warn 'there will be no artifact, because age is missing or cannot use the recipients'
      elif [ $form = public ] && [ -n "$newest" ]; then
        form=none
        echo 'reprise: warning: the recording is no artifact, because this project may be public;' \
          'set REPRISE_RECIPIENTS to encrypt it, or REPRISE_UNENCRYPTED to true to let anyone read it' >&2
      fi
      if [ -n "$newest" ] && { [ $form != none ] || [ -n "$REPRISE_LIBRARY" ]; }; then
        # After status 1 there is a copy without secrets too, which replays only in part.
        "$REPRISE_PROGRAM" redact "$REPRISE_FOLDER/$newest" -o "$copy" || [ $? = 1 ] || rm -f "$copy"
        [ -f "$copy" ] || warn 'the recording was not kept, because it could not be redacted'
        rm -f "$REPRISE_FOLDER"/*.reprise*
      fi
      if [ -f "$copy" ]; then
        if [ $form = plain ]; then
          keep "$copy"
        elif [ $form = encrypted ]; then
          encrypt "$copy" >"$copy.age" && keep "$copy.age" || warn 'the recording was not encrypted'
        fi
        [ -z "$REPRISE_LIBRARY" ] || "$REPRISE_PROGRAM" push "$copy" "$REPRISE_LIBRARY" ||
          warn 'the recording was not pushed to the library'
      fi
      # This takes what jobs that were killed have left on this runner, too.
      rm -rf "$REPRISE_FOLDER" "$CI_PROJECT_DIR".tmp/reprise-* 2>/dev/null || true
      [ -z "$trouble" ] || [ "$REPRISE_STRICT" != true ]
  artifacts:
    when: always
    paths: [run.reprise]
    expire_in: 1 week
