"""OpenClaw. Source: docs/concepts/models.md in openclaw/openclaw."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import LOOPBACK, host_of_model, provider_destination
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env

TOOL = "OpenClaw"
_FILES = ("openclaw.json", ".openclaw/openclaw.json", "~/.openclaw/openclaw.json")


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.own_config("json5", *_FILES)
    env = Env(config["env"].entries()).overlaid(config["env", "vars"].entries(), launch.env)
    advice = (
        f'Under models.providers, keep only local ones, such as "local" with api "openai-completions" and '
        f'baseUrl "{launch.configs.router}/v1". Name each model as "local/{launch.configs.model}".'
    )
    yield from (found._replace(advice=advice) for found in _models(launch, config, env))
    yield from mcp_servers(TOOL, config["mcp", "servers"], env)


def _models(launch: Launch, config: Setting, env: Env) -> Iterator[Destination]:
    providers, defaults = config["models", "providers"], config["agents", "defaults"] or config["agent"]
    aliases = {entry["alias"].text: name for name, entry in defaults["models"].entries().items()}

    def slot(model: Setting, role: Role) -> Destination:
        model = env.expand(model.with_text(aliases.get(model.text, model.text)))
        name = model.text.partition("/")[0]
        url = model if name.startswith("${") else env.expand(providers[name, "baseUrl"])
        found = provider_destination(TOOL, model.with_text(name), url, model, role)
        return found._replace(default=found.default or host_of_model(model.text), cause=(name,))

    if not defaults["model"]:
        yield Destination(TOOL, launch.origin(config), why="no model is set, and its default is hosted")
    for agent in (defaults, *config["agents", "list"]):
        choices = [agent[key] for key in ("model", "imageModel", "pdfModel")]
        choices += [agent[task, "model"] for task in ("subagents", "heartbeat", "compaction")]
        for choice in choices:
            primary = choice["primary"] if choice.is_mapping else choice
            if primary:
                yield slot(primary, Role.MAIN if choice.keys == (*agent.keys, "model") else Role.SECONDARY)
            yield from (slot(spare, Role.SECONDARY) for spare in choice["fallbacks"])
        memory = agent["memorySearch"]
        if memory["provider"].text not in ("", "auto", "none") and not memory["enabled"].is_off:
            url = env.expand(memory["remote", "baseUrl"])
            yield provider_destination(TOOL, memory["provider"], url, memory["model"], Role.SECONDARY)
    for provider in providers:
        url = env.expand(provider["baseUrl"])
        for model in [entry["id"] for entry in provider["models"]] or [provider["id"]]:
            yield Destination(TOOL, url, url, LOOPBACK, model=model)
