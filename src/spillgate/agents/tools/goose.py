"""Goose: its variables, a config file, or a recipe. Source: guides/config-files.md in its documentation."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, OPENAI, default_host
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env
from spillgate.display import quoted

TOOL = "Goose"
_OWN_KEYS = r"(?m)^(GOOSE_PROVIDER| +goose_provider):|^[ -]+type: \W?(streamable_http|sse)\b"


def destinations(launch: Launch) -> Iterator[Destination]:
    if not launch.at.exists and not launch.configs.mentions(launch.at.path, _OWN_KEYS):
        return
    named = launch.option("--recipe").text
    own = launch.config("yaml", named) if named else launch.own_file("yaml")
    config = merged(own, launch.config("yaml", "~/.config/goose/config.yaml"))
    env = Env(config.entries()).overlaid(launch.env)
    provider = launch.option("--provider") or config["settings", "goose_provider"] or env["GOOSE_PROVIDER"]
    model = launch.option("--model") or config["settings", "goose_model"] or env["GOOSE_MODEL"]
    if provider:
        yield _provider(launch, env, provider, model, Role.MAIN)
    elif launch.is_command:
        yield Destination(TOOL, launch.at, why="GOOSE_PROVIDER is not set")
    for slot in ("LEAD", "PLANNER", "SUBAGENT"):
        other, other_model = env[f"GOOSE_{slot}_PROVIDER"], env[f"GOOSE_{slot}_MODEL"]
        if other or (provider and other_model):
            yield _provider(launch, env, other or provider, other_model, Role.SECONDARY)
    yield from mcp_servers(TOOL, config["extensions"], env)


def _provider(launch: Launch, env: Env, provider: Setting, model: Setting, role: Role) -> Destination:
    variable, host = f"{provider.text.upper()}_HOST", default_host(provider.text)
    url, router = env[variable], launch.configs.router
    if "${" in provider.text or "{{" in provider.text:
        url = provider.with_text("${provider}")
    why = f"the provider {quoted(provider.text)} is hosted by default"
    found = Destination(TOOL, provider, url, host, why, role, model)
    if url and host in (OPENAI, ANTHROPIC):
        return found._replace(edits=(Edit(url, router),))
    return found._replace(advice=f"In its environment, set GOOSE_PROVIDER=openai and OPENAI_HOST={router}.")
