name: greplica-git
description: Check a pull request against the repository's memory, and sum it up for reviewers.
inputs:
  fail-findings:
    description: Fail when `greplica check` has a finding that no commit accepts.
    default: "false"
  fail-undone:
    description: Fail only for the findings of a removed fix, or of reverted work that is back.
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
        FAIL_FINDINGS: ${{ inputs.fail-findings }}
        FAIL_UNDONE: ${{ inputs.fail-undone }}
      run: |
        if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
          echo "::error::The checkout has no history; give actions/checkout fetch-depth: 0."
          exit 2
        fi
        # actions/checkout does not tell git which branch is the default.
        if [ -f "${GITHUB_EVENT_PATH:-}" ]; then
          default=$(python3 -I -c 'import json, sys; print(json.load(sys.stdin.buffer).get("repository", {}).get("default_branch", ""))' <"$GITHUB_EVENT_PATH")
          [ -z "$default" ] || git remote set-head origin "$default"
        fi
        base=${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}
        greplica-git git ingest
        greplica-git report --md >>"$GITHUB_STEP_SUMMARY"
        status=0
        # The base counts too, so that a pull request cannot pass by deleting the memory.
        shared=$(for commit in HEAD $base; do git ls-tree "$commit" .greplica/ledger; done)
        if [ -n "$shared" ]; then
          greplica-git gate || status=$?
          greplica-git graph audit anchors --authored ${base:+--since "$base"} || status=$?
        else
          echo "::notice::No memory is shared, so only history was checked; \`greplica share repo\` adds the gate and the audit."
        fi
        if [ "$FAIL_FINDINGS" = true ]; then
          greplica-git check || status=$?
        elif [ "$FAIL_UNDONE" = true ]; then
          greplica-git git risk --fail-undone || status=$?
        fi
        exit $status
