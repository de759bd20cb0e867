"""The hook and the workflows that `init` offers."""

from spillgate.policy.model import REMOTE_KEY_VARIABLE
from spillgate.setup.install_source import InstallSource

EXAMPLE_COMMAND = 'claude -p --permission-mode acceptEdits "Fix the typos in the docs"'


def hook(source: InstallSource) -> str:
    return f"""\
repos:
  - repo: {source.url}
    rev: {source.revision}
    hooks:
      - id: spillgate"""


def check_workflow(source: InstallSource) -> str:
    return f"""\
on: pull_request
permissions:
  contents: read
jobs:
  spillgate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: {source.action}"""


def nightly_workflow(source: InstallSource) -> str:
    return f"""\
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
      - uses: actions/checkout@v4
      - run: npm install --global @anthropic-ai/claude-code
      - id: agent
        uses: {source.action}
        env:
          {REMOTE_KEY_VARIABLE}: ${{{{ secrets.{REMOTE_KEY_VARIABLE} }}}}
        with:
          command: run
          surface: nightly
          no-local: true
          run: {EXAMPLE_COMMAND}
      - if: steps.agent.outputs.patch != ''
        uses: actions/upload-artifact@v4
        with:
          name: patch
          path: ${{{{ steps.agent.outputs.patch }}}}"""
