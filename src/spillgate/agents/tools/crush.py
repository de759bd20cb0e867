"""Crush. Source: internal/config/load.go and schema.json in charmbracelet/crush."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, LOOPBACK, OPENAI, default_host
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env
from spillgate.display import quoted

TOOL = "Crush"
_FILES = (
    ".crush/crush.json", ".crushrc", "crushrc", ".crush.json", "crush.json",
    "~/.local/share/crush/crush.json", "~/.config/crush/crushrc", "~/.config/crush/crush.json",
)  # fmt: skip
_SPOKEN_TYPES = ("", "openai", "openai-compat", "anthropic")
_SLOTS = {"large": Role.MAIN, "small": Role.SECONDARY}


def destinations(launch: Launch) -> Iterator[Destination]:
    config = merged(*(_layer(launch, path) for path in launch.paths(*_FILES, parents=True)))
    env = launch.dotenv(launch.paths(".env")).overlaid(launch.env)
    env = env.overlaid(env.define(config["env"].entries()))
    providers = {
        name: entry for name, entry in config["providers"].entries().items() if not entry["disable"].is_on
    }
    for slot, role in _SLOTS.items():
        selection = config["models", slot]
        if chosen := selection["provider"]:
            found = _provider(launch, config, chosen, env)
            yield found._replace(role=role, model=selection["model"])
    for name, provider in providers.items():
        found = _provider(launch, config, provider.with_text(name), env)
        yield found
        yield from (found._replace(model=model["id"]) for model in provider["models"])
    if not (
        config["options", "disable_default_providers"].is_on or env["CRUSH_DISABLE_DEFAULT_PROVIDERS"].is_on
    ):
        yield from _built_in_fallback(launch, config, providers)
    yield from mcp_servers(TOOL, config["mcp"], env)


def _layer(launch: Launch, path: str) -> Setting:
    if path.endswith(".json") or path not in launch.configs.paths:
        return launch.configs.load(path, "jsonc")
    from spillgate.agents.tools.crushrc import crushrc_config

    return crushrc_config(launch, path)


def _provider(launch: Launch, config: Setting, name: Setting, env: Env) -> Destination:
    provider = config["providers", name.text]
    url, host = env.expand(provider["base_url"]), default_host(name.text)
    if default_host(provider["type"].text) == LOOPBACK:
        host = LOOPBACK
    why = f"the provider {quoted(name.text)} has no base_url"
    found = Destination(TOOL, name, url, host, why, cause=(name.text,))
    if provider["type"].text in _SPOKEN_TYPES and (url or host in (OPENAI, ANTHROPIC)):
        path = "" if provider["type"].text == "anthropic" or host == ANTHROPIC else "/v1"
        return found._replace(edits=(Edit(provider["base_url"], launch.configs.router + path),))
    advice = f'Replace it with a provider of type "openai-compat" and base_url "{launch.configs.router}/v1".'
    return found._replace(advice=advice)


def _built_in_fallback(
    launch: Launch, config: Setting, providers: dict[str, Setting]
) -> Iterator[Destination]:
    """A slot that is empty, or names a model that its provider does not list, goes to a hosted provider."""
    edits = [Edit(config["options", "disable_default_providers"], True)]
    if not any(provider["models"] for provider in providers.values()):
        model, router = launch.configs.model, f"{launch.configs.router}/v1"
        entry = {"type": "openai-compat", "base_url": router, "models": [{"id": model, "name": model}]}
        edits.append(Edit(config["providers", "spillgate"], {**entry}))
    for slot, role in _SLOTS.items():
        selection = config["models", slot]
        provider = config["providers", selection["provider"].text]
        is_own = provider["base_url"] or default_host(provider["type"].text) == LOOPBACK
        if selection["provider"] and not is_own:
            return
        listed = [model["id"].text for model in provider["models"]]
        if selection["provider"] and (not listed or selection["model"].text in listed):
            continue
        at = selection["model"] or config["models", "large"] or launch.origin(config)
        fault = "names a model that is not listed" if selection else "is not set"
        why = f"models.{slot} {fault}, so it takes the first built-in provider that has a key"
        yield Destination(TOOL, at, why=why, role=role, edits=tuple(edits), cause=("default providers",))
        return
