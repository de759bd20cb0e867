"""Command-line options for the agents that variables alone do not point at a router."""

import os
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from spillgate.runner.environment import base_urls, codex_home, codex_settings

_LAUNCHERS = ("npx", "bunx", "pnpx", "uvx", "pipx")
_PACKAGES = {"aider-chat": "aider"}


def pointed_at(url: str, command: Sequence[str]) -> list[str]:
    """The command with its options, if it is such an agent or a package runner that starts one."""
    names = [Path(word).stem.lower().partition("@")[0] for word in command]
    for index, name in enumerate(names if names[0] in _LAUNCHERS else names[:1]):
        if options := _options(url).get(_PACKAGES.get(name, name)):
            return [*command[: index + 1], *options, *command[index + 1 :]]
    return list(command)


def script_variables(url: str, command: list[str], scratch: Path) -> dict[str, str]:
    """For a command that may be a script which starts such an agent."""
    if pointed_at(url, command) != command:
        return {}
    wrappers = scratch / "bin"
    wrappers.mkdir()
    for name in _options(url):
        if program := shutil.which(name):
            line = shlex.join(pointed_at(url, [os.path.abspath(program)]))
            (wrappers / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {line} "$@"\n'))
            (wrappers / name).chmod(0o700)
    path = {"PATH": os.pathsep.join((str(wrappers), *os.get_exec_path()))}
    # Someone who has set Codex up keeps their settings and sessions.
    has_codex_home = os.path.exists(os.environ.get("CODEX_HOME") or os.path.expanduser("~/.codex"))
    return path if has_codex_home else path | codex_home(url, scratch)


def _options(url: str) -> dict[str, list[str]]:
    return {
        "codex": [word for key, value in codex_settings(url).items() for word in ("-c", f"{key}={value}")],
        # Aider lets a .env file overwrite its environment.
        "aider": [
            f"--openai-api-base={url}/v1",
            *(f"--set-env={name}={value}" for name, value in base_urls(url).items()),
        ],
    }
