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
