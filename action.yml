name: reprise
description: Records a job's tests, and uploads a failing run, without its secrets, to debug later

inputs:
  mode:
    description: >-
      setup, before steps of your own that have `shell: bash reprise-record {0}`; upload, after
      them; or run, which does all of that for the command in the input run
    default: run
  run:
    description: The command to record, as bash would run it in a step
  working-directory:
    description: Where that command runs, and where to look for node_modules/.bin/reprise
  strict:
    description: true to fail the step if the run cannot be recorded, redacted, uploaded or pushed
    default: 'false'
  keep:
    description: Which runs to upload, one of always, failed and flaky
    default: failed
  until-fail:
    description: Runs the command up to this many times, and keeps the first run that fails
  jobs:
    description: How many of the runs of until-fail go at once
  chaos:
    description: true or a seed, to vary the order and timing of events
    default: 'false'
  timeout:
    description: Ends a run that hangs and keeps it, such as 10m
  max-size:
    description: Stops recording at this size, such as 500MB
  pack:
    description: true to put node itself in the recording
    default: 'false'
  secrets:
    description: Names of environment variables to redact, besides those that reprise finds
  not-secrets:
    description: Names that reprise takes for secrets, but that may stay
  artifact:
    description: false to upload no artifact, as on GitHub Enterprise Server
    default: 'true'
  recipients:
    description: The age or SSH public keys to encrypt the artifact for, one on each line
  recipients-file:
    description: A file of such keys, by its path from the workspace
  unencrypted:
    description: true to upload an artifact that is not encrypted even in a public repository
    default: 'false'
  name:
    description: The artifact's name. By default it is the job's, with a random ending.
  retention-days:
    description: How long GitHub keeps the artifact
    default: '7'
  library:
    description: The URL of a `reprise serve` to push the recording to
  token:
    description: The library's token

outputs:
  file:
    description: The path of the redacted recording, if one was kept. With recipients it is encrypted.
    value: ${{ steps.redact.outputs.file }}
  link:
    description: The recording's link in the library, if it was pushed
    value: ${{ steps.push.outputs.link }}

# Only a wrong input and the command itself may fail the action, unless it is strict.
runs:
  using: composite
  steps:
    - id: check
      name: Check the inputs
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        RUN: ${{ inputs.run }}
        STRICT: ${{ inputs.strict }}
        PACK: ${{ inputs.pack }}
        ARTIFACT: ${{ inputs.artifact }}
        UNENCRYPTED: ${{ inputs.unencrypted }}
        NAME: ${{ inputs.name }}
        HAS_RECORDING_INPUTS: >-
          ${{ inputs.keep != 'failed' || inputs.until-fail != '' || inputs.jobs != '' ||
          inputs.chaos != 'false' || inputs.timeout != '' || inputs.max-size != '' ||
          inputs.pack != 'false' }}
        HAS_UPLOAD_INPUTS: >-
          ${{ inputs.artifact != 'true' || inputs.name != '' || inputs.retention-days != '7' ||
          inputs.library != '' || inputs.token != '' || inputs.recipients != '' ||
          inputs.recipients-file != '' || inputs.unencrypted != 'false' }}
      run: exec "$GITHUB_ACTION_PATH/action/check.sh"

    # No variable of the runner has the visibility. Each event has the repository in which the
    # workflow runs, and calls an internal one private.
    - id: protect
      name: Decide whether to encrypt
      if: inputs.mode != 'setup'
      continue-on-error: true
      shell: bash
      env:
        IS_PRIVATE: ${{ github.event.repository.private }}
        ARTIFACT: ${{ inputs.artifact }}
        UNENCRYPTED: ${{ inputs.unencrypted }}
        RECIPIENTS: ${{ inputs.recipients }}
        RECIPIENTS_FILE: ${{ inputs.recipients-file }}
      run: exec "$GITHUB_ACTION_PATH/action/protect.sh"

    - id: prepare
      name: Look for reprise
      if: inputs.mode != 'upload'
      continue-on-error: true
      shell: bash
      env:
        MODE: ${{ inputs.mode }}
        DIRECTORY: ${{ inputs.working-directory }}
      run: exec "$GITHUB_ACTION_PATH/action/prepare.sh"

    - if: steps.prepare.outputs.prefix
      continue-on-error: true
      uses: actions/cache/restore@v5
      env:
        SEGMENT_DOWNLOAD_TIMEOUT_MINS: '1'
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}

    - id: build
      name: Build reprise, unless it was cached
      if: steps.prepare.outputs.prefix
      continue-on-error: true
      shell: bash
      env:
        PREFIX: ${{ steps.prepare.outputs.prefix }}
      run: exec "$GITHUB_ACTION_PATH/action/build.sh"

    # Saved now, because actions/cache saves only after a job that passed.
    - if: steps.build.outputs.built
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}

    # To cancel a step, the runner signals only its first process, so exec makes that reprise.
    - name: Record
      if: inputs.mode != 'upload'
      shell: bash
      working-directory: ${{ inputs.working-directory || '.' }}
      env:
        REPRISE_ACTION_MODE: ${{ inputs.mode }}
        REPRISE_ACTION_FOLDER: ${{ steps.prepare.outputs.folder }}
        REPRISE_ACTION_RUN: ${{ inputs.run }}
        REPRISE_ACTION_STRICT: ${{ inputs.strict }}
        REPRISE_ACTION_KEEP: ${{ inputs.keep }}
        REPRISE_ACTION_UNTIL_FAIL: ${{ inputs.until-fail }}
        REPRISE_ACTION_JOBS: ${{ inputs.jobs }}
        REPRISE_ACTION_CHAOS: ${{ inputs.chaos }}
        REPRISE_ACTION_TIMEOUT: ${{ inputs.timeout }}
        REPRISE_ACTION_MAX_SIZE: ${{ inputs.max-size }}
        REPRISE_ACTION_PACK: ${{ inputs.pack }}
        REPRISE_ACTION_ALSO_REDACT: ${{ inputs.secrets }}
        REPRISE_ACTION_DO_NOT_REDACT: ${{ inputs.not-secrets }}
      run: exec "$GITHUB_ACTION_PATH/action/start.sh"

    - id: redact
      name: Redact
      if: >-
        always() && steps.check.outcome == 'success' &&
        (inputs.mode == 'upload' || steps.prepare.outputs.folder)
      continue-on-error: ${{ inputs.strict != 'true' }}
      shell: bash
      env:
        FOLDER: ${{ steps.prepare.outputs.folder }}
        STRICT: ${{ inputs.strict }}
        NAME: ${{ inputs.name }}
        ALSO_REDACT: ${{ inputs.secrets }}
        DO_NOT_REDACT: ${{ inputs.not-secrets }}
        FORM: ${{ steps.protect.outputs.form }}
        RECIPIENTS: ${{ inputs.recipients }}
        RECIPIENTS_FILE: ${{ inputs.recipients-file }}
      run: exec "$GITHUB_ACTION_PATH/action/redact.sh"

    - id: upload
      if: >-
        always() && steps.redact.outputs.file && inputs.artifact != 'false' &&
        (steps.protect.outputs.form == 'plain' || steps.protect.outputs.form == 'encrypted')
      continue-on-error: true
      uses: actions/upload-artifact@v6
      with:
        name: ${{ steps.redact.outputs.artifact }}
        path: ${{ steps.redact.outputs.batch }}/copies
        retention-days: ${{ inputs.retention-days }}
        if-no-files-found: error

    - id: push
      name: Push to the library
      if: always() && steps.redact.outputs.batch && inputs.library
      continue-on-error: ${{ inputs.strict != 'true' }}
      shell: bash
      env:
        BATCH: ${{ steps.redact.outputs.batch }}
        STRICT: ${{ inputs.strict }}
        LIBRARY: ${{ inputs.library }}
        REPRISE_TOKEN: ${{ inputs.token }}
      run: exec "$GITHUB_ACTION_PATH/action/push.sh"

    - name: Say how to open the recording
      if: always() && steps.redact.outputs.batch
      continue-on-error: ${{ inputs.strict != 'true' }}
      shell: bash
      env:
        BATCH: ${{ steps.redact.outputs.batch }}
        STRICT: ${{ inputs.strict }}
        FORM: ${{ steps.protect.outputs.form }}
        UPLOAD: ${{ steps.upload.outcome }}
        ARTIFACT: ${{ steps.redact.outputs.artifact }}
        ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
      run: exec "$GITHUB_ACTION_PATH/action/summarize.sh"
