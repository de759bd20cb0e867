# A hosted agent that starts only once its files were cleared, sees nothing else, and is held to its tools.
name: gated-agent
on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
permissions: {}

jobs:
  decide:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      offload: ${{ steps.gate.outputs.offload }}
      allowed-tools: ${{ steps.gate.outputs.allowed-tools }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: gate
        uses: your-org/spillgate@v0.2.0
        with:
          command: route
          surface: nightly
          paths: docs
          prompt-file: prompts/proofread.md
          tools: Read, Edit
          no-local: true
      - if: steps.gate.outputs.offload == 'true'
        uses: actions/upload-artifact@v4
        with:
          name: bundle
          path: ${{ steps.gate.outputs.bundle }}

  agent:
    needs: decide
    if: needs.decide.outputs.offload == 'true'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundle
      - run: npm install --global @anthropic-ai/claude-code
      - name: Run the hosted agent on the bundle alone
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TOOLS: ${{ needs.decide.outputs.allowed-tools }}
        run: |
          tar -xzf bundle.tar.gz
          cd files
          claude -p --tools "$TOOLS" --allowedTools "$TOOLS" < ../prompt.txt
