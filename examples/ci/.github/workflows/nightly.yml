# An agent in the sandbox. It sees only the cleared files, reaches only the router, and hands back a patch.
name: nightly
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  nightly:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
      - run: npm install --global @anthropic-ai/claude-code
      - id: agent
        uses: your-org/spillgate@v0.2.0
        env:
          SPILLGATE_REMOTE_API_KEY: ${{ secrets.SPILLGATE_REMOTE_API_KEY }}
        with:
          command: run
          surface: nightly
          no-local: true
          run: claude -p --permission-mode acceptEdits "Fix the typos in the docs"
      - if: steps.agent.outputs.patch != ''
        uses: actions/upload-artifact@v4
        with:
          name: patch
          path: ${{ steps.agent.outputs.patch }}
