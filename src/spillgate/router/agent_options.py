"""Command-line options for the agents that variables alone do not point at a router."""

import os
import shlex
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from spillgate.router.environment import base_urls

_LAUNCHERS = ("npx", "bunx", "pnpx", "uvx", "pipx")
_PACKAGES = {"aider-chat": "aider"}


def pointed_at(url: str, command: Sequence[str]) -> list[str]:
    """The command with its options, if it is such an agent or a package runner that starts one."""
    names = [Path(word).stem.lower().partition("@")[0] for word in command]
    for index, name in enumerate(names if names[0] in _LAUNCHERS else names[:1]):
        if options := _options(url).get(_PACKAGES.get(name, name)):
            return [*command[: index + 1], *options, *command[index + 1 :]]
    return list(command)


def wrap_agents(url: str, folder: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """A PATH on which such an agent gets its options even when a script starts it."""
    folder.mkdir()
    for name in _options(url):
        if program := shutil.which(name):
            command = shlex.join(pointed_at(url, [os.path.abspath(program)]))
            (folder / name).write_bytes(os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
            (folder / name).chmod(0o700)
    return {"PATH": os.pathsep.join((str(folder), environment.get("PATH", os.defpath)))}


def _options(url: str) -> dict[str, list[str]]:
    codex = {
        "model_provider": "spillgate",
        "model_providers.spillgate.name": "spillgate",
        "model_providers.spillgate.base_url": f"{url}/v1",
        "model_providers.spillgate.env_key": "OPENAI_API_KEY",
        # It is on by default, and a tool that the provider runs would hold every request back.
        "web_search": "disabled",
    }
    return {
        "codex": [word for key, value in codex.items() for word in ("-c", f"{key}={value}")],
        # Aider lets a .env file overwrite its environment.
        "aider": [
            f"--openai-api-base={url}/v1",
            *(f"--set-env={name}={value}" for name, value in base_urls(url).items()),
        ],
    }
