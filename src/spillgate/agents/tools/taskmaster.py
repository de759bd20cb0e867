"""Taskmaster. Source: scripts/modules/config-manager.js and ai-services-unified.js in claude-task-master."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import default_host, provider_destination

TOOL = "Taskmaster"
_DEFAULT_PROVIDERS = {"main": "anthropic", "research": "perplexity", "fallback": "anthropic"}


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.own_config("json", ".taskmaster/config.json", ".taskmasterconfig")
    env = launch.dotenv(launch.paths(".env")).overlaid(launch.env)
    for name, default in _DEFAULT_PROVIDERS.items():
        slot, role = config["models", name], Role.MAIN if name == "main" else Role.SECONDARY
        provider = slot["provider"]
        url = slot["baseURL"] or env[f"{(provider.text or default).upper()}_BASE_URL"]
        if provider.text == "ollama":
            url = url or config["global", "ollamaBaseURL"]
        found = provider_destination(TOOL, provider, url, slot["modelId"], role)
        if not provider:
            why = f"models.{name} is not set, and defaults to {default}"
            found = found._replace(at=launch.origin(config), default=default_host(default), why=why)
        advice = (
            f'In models.{name}, set provider to "openai-compatible", modelId to "{launch.configs.model}" '
            f'and baseURL to "{launch.configs.router}/v1". Give OPENAI_COMPATIBLE_API_KEY any value.'
        )
        yield found._replace(advice=advice)
