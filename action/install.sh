#!/usr/bin/env bash
# Installs the Action into an environment of its own, once per job. PATH and the caller's Python stay as they are.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

extra=""
case "${SPILLGATE_INPUT_COMMAND:-}" in run | serve) extra="[router]" ;; esac
venv="$RUNNER_TEMP/spillgate-$(printf %s "$GITHUB_ACTION_PATH$extra" | cksum | cut -d' ' -f1)"
python="$venv/bin/python"
if [ "${RUNNER_OS:-}" = Windows ]; then python="$venv/Scripts/python.exe"; fi

find_python() {
  for candidate in python3 python python3.14 python3.13 python3.12 python3.11; do
    if "$candidate" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "::error title=spillgate::Python 3.11 or later is needed, with its venv module; add actions/setup-python before this step" >&2
  return 1
}

if [ ! -e "$venv/installed" ]; then
  host="$(find_python)"
  "$host" -I -m venv --clear "$venv"
  install=("$python" -I -m pip install --quiet --disable-pip-version-check --no-compile --constraint action/pins.txt)
  # The build backend goes in first, because an isolated build would not be held to the pins.
  "${install[@]}" hatchling
  "${install[@]}" --no-build-isolation ".$extra"
  touch "$venv/installed"
fi
echo "python=$python" >>"$GITHUB_OUTPUT"
