name: greplica-git
description: Check a pull request against the repository's memory, and sum it up for reviewers.
runs:
  using: composite
  steps:
    - name: Install
      shell: bash
      run: pipx install --force "$GITHUB_ACTION_PATH"
    - name: Check
      shell: bash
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
        exit $status
