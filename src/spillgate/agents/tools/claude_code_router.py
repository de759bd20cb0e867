"""claude-code-router, a gateway on localhost that forwards to the providers of its config.

Source: musistudio/claude-code-router. Its newer releases import this file into a database.
"""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.models import LOOPBACK

TOOL = "claude-code-router"


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.own_config("json5", "~/.claude-code-router/config.json")
    providers = config["Providers"] or config["providers"]
    advice = f'Remove the provider, or set its api_base_url to "{launch.configs.router}/v1/chat/completions".'
    for provider in providers:
        url = launch.env.expand(provider["api_base_url"] or provider["baseUrl"])
        for model in [*provider["models"]] or [provider["model"]]:
            yield Destination(TOOL, url, url, LOOPBACK, model=model, advice=advice)
    if launch.is_command and not providers:
        yield Destination(TOOL, launch.at, why="it forwards what it gets, and its config cannot be seen")
