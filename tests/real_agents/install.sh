#!/usr/bin/env bash
# Installs the agents that these tests drive into FOLDER, with their commands in FOLDER/bin.
# Needs npm, and Python 3.10 to 3.12 for Aider: set AIDER_PYTHON if python3 is newer.
set -euo pipefail

NPM_PACKAGES=(@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4 opencode-ai@1.19.5)
AIDER=aider-chat==0.86.2

mkdir -p "${1:?usage: install.sh FOLDER}/bin"
cd "$1"

# Each stamp is written last, so an install that was cut short is done again.
if [ "$(cat npm/installed 2>/dev/null)" != "${NPM_PACKAGES[*]}" ]; then
  rm -rf npm
  npm install --prefix npm --no-package-lock --no-audit --no-fund --loglevel error "${NPM_PACKAGES[@]}"
  echo "${NPM_PACKAGES[*]}" >npm/installed
fi
if [ "$(cat aider/installed 2>/dev/null)" != "$AIDER" ]; then
  "${AIDER_PYTHON:-python3}" -m venv --clear aider
  aider/bin/python -m pip install --quiet --disable-pip-version-check "$AIDER"
  echo "$AIDER" >aider/installed
fi

ln -sf ../npm/node_modules/.bin/{claude,codex,opencode} ../aider/bin/aider bin/
