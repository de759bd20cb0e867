# File names are passed only so that the hook can tell `run` from `run --all-files`; it asks git the rest.
- id: spillgate
  name: spillgate
  description: Check the policy, the secrets and the agent configs, in one process.
  entry: spillgate hook
  language: python
  always_run: true
  require_serial: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: spillgate-policy
  name: spillgate policy
  description: Check that turn_deadline.json is valid.
  entry: spillgate hook --only=policy
  language: python
  always_run: true
  require_serial: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: spillgate-secrets
  name: spillgate secrets
  description: Check that no credential or secret file is committed.
  entry: spillgate hook --only=secrets
  language: python
  always_run: true
  require_serial: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
- id: spillgate-agents
  name: spillgate agents
  description: Check that no agent config bypasses the router.
  entry: spillgate hook --only=agents
  language: python
  always_run: true
  require_serial: true
  types: []
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
