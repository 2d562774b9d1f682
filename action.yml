name: greplica-git
description: Check a pull request against the repository's memory, and sum it up for reviewers.
inputs:
  fail-undone:
    description: Fail when the pull request removes a fix, or brings back reverted work.
    default: "false"
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      run: pipx install --force "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
      env:
        FAIL_UNDONE: ${{ inputs.fail-undone }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::The checkout has no history; give actions/checkout fetch-depth: 0."
          exit 2
        fi
        greplica-git git ingest
        greplica-git report --md >>"$GITHUB_STEP_SUMMARY"
        status=0
        greplica-git gate || status=$?
        greplica-git graph audit anchors --authored ${GITHUB_BASE_REF:+--since "origin/$GITHUB_BASE_REF"} || status=$?
        if [ "$FAIL_UNDONE" = true ]; then
          greplica-git git risk --fail-undone || status=$?
        fi
        exit $status
