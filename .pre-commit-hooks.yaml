- id: greplica-gate
  name: no silent decision waits for review
  entry: greplica-git gate
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: greplica-anchors
  name: written claims still match the code
  entry: greplica-git graph audit anchors --authored --since HEAD
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: greplica-check
  name: the change breaks nothing
  entry: greplica-git check
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
- id: greplica-check-message
  name: the change breaks nothing that its message does not accept
  entry: greplica-git check --message-file
  language: python
  always_run: true
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
