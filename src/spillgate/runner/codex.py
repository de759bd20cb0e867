"""Pointing Codex at a router. It takes no base URL from a variable or from a repository's files."""

import json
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


def _settings(url: str, model: AgentModel) -> list[str]:
    settings = {
        "model_provider": "spillgate",
        "model_providers.spillgate.name": "spillgate",
        "model_providers.spillgate.base_url": f"{url}/v1",
        "model_providers.spillgate.env_key": "OPENAI_API_KEY",
        # It is on by default, and a tool that the provider runs would hold every request back.
        "web_search": "disabled",
        # Its own default does not work on a local runtime, and that lane must always work.
        "model": model.name or model.local_name,
        "model_context_window": model.context_tokens,
    }
    return [f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in settings.items() if value]
