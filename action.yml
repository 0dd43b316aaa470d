name: reprise
description: Records a Node command, and uploads a failing run, without its secrets, to debug later

inputs:
  run:
    description: The command to record, as bash would run it in a step
    required: true
  working-directory:
    description: Where the command runs
    default: .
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
    description: The path of the redacted recording, if one was kept
    value: ${{ steps.redact.outputs.file }}
  link:
    description: The recording's link in the library, if it was pushed
    value: ${{ steps.push.outputs.link }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Look for reprise
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARTIFACT: ${{ inputs.name }}
      run: exec "$GITHUB_ACTION_PATH/action/prepare.sh"

    - id: restore
      if: steps.prepare.outputs.prefix
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}

    - id: build
      name: Build reprise
      if: steps.prepare.outputs.prefix && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        PREFIX: ${{ steps.prepare.outputs.prefix }}
      run: exec "$GITHUB_ACTION_PATH/dev" bundle "$PREFIX"

    # Saved now, because actions/cache saves only after a job that passed.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}

    # To cancel a step, the runner signals only its first process, so exec makes that reprise.
    - name: Record
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        REPRISE_ACTION_PROGRAM: ${{ steps.prepare.outputs.program }}
        REPRISE_ACTION_FOLDER: ${{ steps.prepare.outputs.folder }}
        REPRISE_ACTION_RUN: ${{ inputs.run }}
        REPRISE_ACTION_KEEP: ${{ inputs.keep }}
        REPRISE_ACTION_UNTIL_FAIL: ${{ inputs.until-fail }}
        REPRISE_ACTION_JOBS: ${{ inputs.jobs }}
        REPRISE_ACTION_CHAOS: ${{ inputs.chaos }}
        REPRISE_ACTION_TIMEOUT: ${{ inputs.timeout }}
        REPRISE_ACTION_MAX_SIZE: ${{ inputs.max-size }}
        REPRISE_ACTION_PACK: ${{ inputs.pack }}
      run: exec "$GITHUB_ACTION_PATH/action/record.sh"

    - id: redact
      name: Redact
      if: always() && steps.prepare.outputs.folder
      shell: bash
      env:
        PROGRAM: ${{ steps.prepare.outputs.program }}
        FOLDER: ${{ steps.prepare.outputs.folder }}
        ALSO_REDACT: ${{ inputs.secrets }}
        DO_NOT_REDACT: ${{ inputs.not-secrets }}
      run: exec "$GITHUB_ACTION_PATH/action/redact.sh"

    - id: upload
      if: always() && steps.redact.outputs.file
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.redact.outputs.file }}
        retention-days: ${{ inputs.retention-days }}
        if-no-files-found: error

    - id: push
      name: Push to the library
      if: always() && steps.redact.outputs.file && inputs.library
      shell: bash
      env:
        PROGRAM: ${{ steps.prepare.outputs.program }}
        FILE: ${{ steps.redact.outputs.file }}
        LIBRARY: ${{ inputs.library }}
        REPRISE_TOKEN: ${{ inputs.token }}
      run: exec "$GITHUB_ACTION_PATH/action/push.sh"

    - name: Say how to open the recording
      if: always() && steps.redact.outputs.file
      shell: bash
      env:
        ARTIFACT: ${{ steps.prepare.outputs.artifact }}
        ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
        LINK: ${{ steps.push.outputs.link }}
      run: exec "$GITHUB_ACTION_PATH/action/summarize.sh"
