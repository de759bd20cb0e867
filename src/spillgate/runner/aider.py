"""Pointing Aider at a router, whatever a `.env` file says.

Aider lets each `.env` overwrite its environment. Only its options, and the one file that AIDER_ENV_FILE
names, come later (`load_dotenv_files` in its main.py).
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from spillgate.providers import VARIABLE_PREFIXES
from spillgate.runner.agent_model import AgentModel
from spillgate.runner.environment import base_urls, keys, no_proxy


def variables(url: str, model: AgentModel, environment: Mapping[str, str], scratch: Path) -> dict[str, str]:
    told = _overrides(url, environment)
    told |= {
        f"AIDER_{name.upper().replace('-', '_')}": value for name, value in _settings(url, model).items()
    }
    if model.name:
        # It would stop to ask about a model that it has not heard of.
        told["AIDER_SHOW_MODEL_WARNINGS"] = "false"
    file = scratch / "aider-settings"
    lines = (f"{name}={json.dumps(value, ensure_ascii=False)}\n" for name, value in told.items())
    file.write_text("".join(lines), encoding="utf-8")
    return {"AIDER_ENV_FILE": str(file)}


def options(url: str, model: AgentModel, environment: Mapping[str, str], command: Sequence[str]) -> list[str]:
    """The same again, for a command whose own --env-file takes the place of ours."""
    if not any(word.startswith("--env") for word in command):
        return []
    return [
        *(f"--{name}={value}" for name, value in _settings(url, model).items()),
        *(f"--set-env={name}={value}" for name, value in _overrides(url, environment).items()),
    ]


def _settings(url: str, model: AgentModel) -> dict[str, str]:
    roles = ("model", "weak-model", "editor-model") if model.name else ()
    return {
        "openai-api-base": f"{url}/v1",
        # This replaces a list from its other files, which would be applied last of all.
        "set-env": f"OPENAI_BASE_URL={url}/v1",
        **dict.fromkeys(roles, f"openai/{model.name}"),
    }


def _overrides(url: str, environment: Mapping[str, str]) -> dict[str, str]:
    """Every vendor's address is the router's, since a vendor is sent the prompt even with no key."""
    vendors = {f"{prefix}_API_BASE": f"{url}/v1" for prefix in VARIABLE_PREFIXES}
    return keys() | vendors | base_urls(url) | no_proxy(environment)
