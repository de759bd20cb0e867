# Many jobs: hosted runners for those that may leave, the self-hosted one for the rest.
name: fan-out
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions: {}

jobs:
  decide:
    runs-on: self-hosted # where the local queue can be seen
    permissions:
      contents: read
    outputs:
      remote-matrix: ${{ steps.gate.outputs.remote-matrix }}
      local-matrix: ${{ steps.gate.outputs.local-matrix }}
      has-remote: ${{ steps.gate.outputs.has-remote }}
      has-local: ${{ steps.gate.outputs.has-local }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: gate
        uses: your-org/spillgate@v0.2.0
        with:
          command: route
          jobs: jobs.yaml
      - if: ${{ !cancelled() && steps.gate.outputs.has-remote == 'true' }}
        uses: actions/upload-artifact@v4
        with:
          name: bundles
          path: ${{ steps.gate.outputs.bundle }}

  remote:
    needs: decide
    # An empty matrix is an error. With !cancelled(), one refused job does not stop the others.
    if: ${{ !cancelled() && needs.decide.outputs.has-remote == 'true' }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.decide.outputs.remote-matrix) }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: bundles
          path: ${{ runner.temp }}/bundles
      - run: npm install --global @anthropic-ai/claude-code
      - name: Run the hosted agent on the bundle alone
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          JOB: ${{ matrix.job.name }}
          TOOLS: ${{ matrix.job.allowed-tools }}
        run: |
          tar -xzf "$RUNNER_TEMP/bundles/$JOB.tar.gz"
          cd files
          claude -p --tools "$TOOLS" --allowedTools "$TOOLS" < ../prompt.txt

  local:
    needs: decide
    if: ${{ !cancelled() && needs.decide.outputs.has-local == 'true' }}
    runs-on: self-hosted # with spillgate[router] and the agent installed
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        job: ${{ fromJSON(needs.decide.outputs.local-matrix) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Run the agent on the local model
        env:
          JOB: ${{ matrix.job.name }}
          SURFACE: ${{ matrix.job.surface }}
        run: spillgate run . --surface "$SURFACE" --offline -- claude -p < "prompts/$JOB.md"
