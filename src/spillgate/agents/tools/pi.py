"""pi. Source: docs/settings.md and docs/models.md in badlogic/pi-mono's coding-agent package."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import provider_destination
from spillgate.agents.setting import Setting

TOOL = "pi"
_FOLDERS = (".pi", ".pi/agent", "~/.pi/agent")


def destinations(launch: Launch) -> Iterator[Destination]:
    settings = launch.config("jsonc", *(f"{folder}/settings.json" for folder in _FOLDERS))
    providers = launch.config("jsonc", *(f"{folder}/models.json" for folder in _FOLDERS))["providers"]
    advice = (
        f'In ~/.pi/agent/models.json, add the provider "local" with api "openai-completions" and baseUrl '
        f'"{launch.configs.user_level_url}". Make it the defaultProvider, and remove the hosted ones.'
    )
    for found in _models(launch, settings, providers):
        yield found._replace(advice=advice)


def _models(launch: Launch, settings: Setting, providers: Setting) -> Iterator[Destination]:
    def slot(provider: Setting, model: Setting, role: Role) -> Destination:
        url = launch.env.expand(providers[provider.text, "baseUrl"])
        return provider_destination(TOOL, provider, url, model, role)._replace(cause=(provider.text,))

    named = launch.option("--model")
    model = named or settings["defaultModel"]
    prefix = named.with_text(named.text.partition("/")[0] if "/" in named.text else "")
    if provider := launch.option("--provider") or prefix or settings["defaultProvider"]:
        yield slot(provider, model, Role.MAIN)
    elif launch.is_command or (settings.exists and not providers):
        why = "no defaultProvider is set, so it takes a hosted one by the keys that it finds"
        yield Destination(TOOL, model or launch.origin(settings), why=why)
    for pattern in settings["enabledModels"]:
        if listed := re.match(r"([\w.-]+)/", pattern.text):
            yield slot(pattern.with_text(listed[1]), pattern, Role.SECONDARY)
    for name, entry in providers.entries().items():
        for offered in entry["models"] if entry["models"] else [entry]:
            if url := launch.env.expand(offered["baseUrl"] or entry["baseUrl"]):
                yield provider_destination(TOOL, entry.with_text(name), url, offered["id"], Role.MAIN)
