# An agent behind the embedded router: each request is judged, tool output included.
name: run
on: workflow_dispatch
permissions:
  contents: read

jobs:
  command:
    runs-on: self-hosted # with spillgate[router] and the agent installed
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - env:
          SPILLGATE_REMOTE_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: spillgate run docs --surface nightly -- claude -p < prompts/proofread.md

  # The same for an agent that spillgate cannot start itself, such as a uses: step.
  later-steps:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: your-org/spillgate@v0.2.0
        env:
          SPILLGATE_REMOTE_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: serve
          surface: nightly
          paths: docs
      - run: claude -p < prompts/proofread.md
