#!/usr/bin/env bash
# Installs the agents that these tests drive into FOLDER, with their commands in FOLDER/bin.
# Needs npm, and Python 3.10 to 3.12 for Aider: set AIDER_PYTHON if python3 is newer.
set -euo pipefail

mkdir -p "${1:?usage: install.sh FOLDER}/bin"
cd "$1"

from_npm() {
  npm install --prefix "$1" --no-package-lock --no-audit --no-fund --loglevel error "$2"
  ln -sf "../$1/node_modules/.bin/$1" bin/
}

from_pypi() {
  "${AIDER_PYTHON:-python3}" -m venv "$1"
  "$1/bin/python" -m pip install --quiet --quiet --disable-pip-version-check "$2"
  ln -sf "../$1/bin/$1" bin/
}

# The stamp is written last, so an install that was cut short is done again.
provide() {
  local command=$1 installer=$2 package=$3
  [ "$(cat "$command/installed" 2>/dev/null)" = "$package" ] && return
  rm -rf "$command"
  "$installer" "$command" "$package"
  echo "$package" >"$command/installed"
}

provide claude from_npm @anthropic-ai/claude-code@2.1.358
provide codex from_npm @openai/codex@0.177.4
provide opencode from_npm opencode-ai@1.19.5
provide opencode2 from_npm @opencode/cli@2.2.5
provide aider from_pypi aider-chat==0.86.2
