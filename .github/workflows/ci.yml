name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions: {}

jobs:
  full:
    name: Lint, and every test with llama-server, act and real agents
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0 # The upgrade test runs the released version.
      - uses: ./ # zizmor: ignore[self-repository] actionlint and act reject $/
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
      - name: Allow the namespaces that the sandbox, act and the agents run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: PATH="$PATH:$RUNNER_TEMP/mamba/bin" .ci/run

  portable:
    name: Python ${{ matrix.python }} on ${{ matrix.os }}
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.os }}
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
          fetch-depth: 0
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: ${{ matrix.python }}
      - run: make test PYTHON=python
        shell: bash
