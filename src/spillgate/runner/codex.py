"""Pointing Codex at a router. It takes no base URL from a variable or from a repository's files."""

import json
import os
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from spillgate.runner.agent_model import AgentModel


def options(url: str, model: AgentModel) -> list[str]:
    return [word for line in _settings(url, model) for word in ("-c", line)]


def variables(url: str, model: AgentModel, scratch: Path) -> dict[str, str]:
    """A home that has the same settings, for where options cannot reach."""
    home = scratch / "codex"
    home.mkdir()
    (home / "config.toml").write_text(
        "".join(f"{line}\n" for line in _settings(url, model)), encoding="utf-8"
    )
    return {"CODEX_HOME": str(home)}


def wrapper(url: str, model: AgentModel, environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
    """A `codex` first on PATH, which adds the options and so can give the user their own home back.

    That keeps their settings and sessions. Codex also cannot start its sandbox under bubblewrap 0.8 from
    a home in the temporary folder.
    """
    path = os.pathsep.join(os.get_exec_path(environment))
    program = shutil.which("codex", path=path)
    if program is None:
        return {}
    home = environment.get("CODEX_HOME")
    restore = f"CODEX_HOME={shlex.quote(home)}" if home else "unset CODEX_HOME"
    line = shlex.join([os.path.abspath(program), *options(url, model)])
    script = scratch / "bin" / "codex"
    script.parent.mkdir()
    script.write_bytes(os.fsencode(f'#!/bin/sh\n{restore}\nexec {line} "$@"\n'))
    script.chmod(0o700)
    return {"PATH": f"{script.parent}{os.pathsep}{path}"}


def _settings(url: str, model: AgentModel) -> list[str]:
    settings = {
        "model_provider": "spillgate",
        "model_providers.spillgate.name": "spillgate",
        "model_providers.spillgate.base_url": f"{url}/v1",
        "model_providers.spillgate.env_key": "OPENAI_API_KEY",
        # It is on by default, and a tool that the provider runs would hold every request back.
        "web_search": "disabled",
        # Its own default does not suit a local runtime, and that is the lane that must always work.
        "model": model.name or model.local_name,
        "model_context_window": model.context_tokens,
    }
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value]
