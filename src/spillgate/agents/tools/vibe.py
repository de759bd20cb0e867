"""Mistral Vibe. Source: vibe/core/config/_settings.py in mistralai/mistral-vibe."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import provider_destination

TOOL = "Vibe"


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.config("toml", ".vibe/config.toml", "~/.vibe/config.toml")
    active = launch.env["VIBE_ACTIVE_MODEL"] or config["active_model"]
    models = {(entry["alias"] or entry["name"]).text: entry for entry in config["models"]}
    urls = {entry["name"].text: entry["api_base"] for entry in config["providers"]}
    model = models.get(active.text, config["models", "absent"])
    # Of its built-in models, only the one called "local" is not Mistral's.
    built_in = "llamacpp" if active.text == "local" else "mistral"
    provider = model["provider"] or (active or launch.origin(config)).with_text(built_in)
    url = urls.get(provider.text, model["api_base"])
    advice = (
        f'Add [[providers]] with name "spillgate" and api_base "{launch.configs.router}/v1", and [[models]] '
        f'with that provider and the name "{launch.configs.model}". Make that the active_model.'
    )
    yield provider_destination(TOOL, provider, url, model["name"], Role.MAIN)._replace(advice=advice)
    yield from mcp_servers(TOOL, config["mcp_servers"], launch.env)
