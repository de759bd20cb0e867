default:
  image: python:3.13
  before_script:
    - pip install "spillgate[router] @ git+https://github.com/your-org/spillgate@v0.2.0"

check:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  script:
    - spillgate check --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --format gitlab > code-quality.json
  artifacts:
    when: always
    reports:
      codequality: code-quality.json

proofread:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  # SPILLGATE_REMOTE_API_KEY is a masked project variable.
  script:
    - apt-get update && apt-get install --yes npm && npm install --global @anthropic-ai/claude-code
    - spillgate run docs --surface nightly --no-local -- claude -p < prompts/proofread.md
  allow_failure:
    exit_codes: 75 # not started: the job has to stay local, and this runner has no model
