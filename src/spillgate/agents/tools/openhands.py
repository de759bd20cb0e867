"""OpenHands: its variables, its config.toml and its per-user settings.

Source: the pages on environment variables and configuration options in OpenHands/docs.
"""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, Route
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env

TOOL = "OpenHands"
_ADVICE = (
    "Set its model to openai/NAME and its base URL to {router}/v1, or in a container to a runtime on "
    "host.docker.internal."
)
# Many programs have a config.toml with an [llm] table, but not with these beside it.
_OWN_TABLES = ("core", "sandbox", "agent", "security", "condenser")


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.own_file("toml" if launch.at.path.endswith(".toml") else "jsonc")
    llm, env = config["llm"], launch.env
    if config.exists and not _is_own(config):
        return
    if launch.is_command and launch.at.text == "openhands" and not launch.flag("--override-with-envs"):
        why = "it reads LLM_MODEL and LLM_BASE_URL only with --override-with-envs"
        yield Destination(TOOL, launch.at, why=why)
        return
    url = env["LLM_BASE_URL"] or llm["base_url"] or env.get("LLM_BASE_URL", llm["base_url"])
    if model := env["LLM_MODEL"] or llm["model"]:
        yield _model(launch, model, url, env["LLM_OLLAMA_BASE_URL"] or llm["ollama_base_url"], Role.MAIN)
    elif url or launch.is_command or config.exists:
        advice = _ADVICE.format(router=launch.configs.router)
        yield Destination(TOOL, launch.origin(llm), url, ANTHROPIC, "no model is set", advice=advice)
    for named in (table for table in llm if table["model"]):
        table = merged(named, llm)
        yield _model(launch, named["model"], table["base_url"], table["ollama_base_url"], Role.SECONDARY)
    listed = [*config["mcp", "sse_servers"], *config["mcp", "shttp_servers"]]
    yield from mcp_servers(TOOL, [*listed, *config["mcp", "stdio_servers"]], env)


def _is_own(config: Setting) -> bool:
    named = "openhands" in config.path.lower()
    return bool(config["llm"]) and (named or any(config[table].exists for table in _OWN_TABLES))


def _model(launch: Launch, model: Setting, url: Setting, ollama_url: Setting, role: Role) -> Destination:
    route = Route.of(model)
    env = launch.env.overlaid(Env(OLLAMA_API_BASE=ollama_url) if ollama_url else {})
    found = route.destination(TOOL, env, role, url)
    # Variables are mostly for its container, which cannot reach the router's loopback address.
    if url.path.endswith(".toml"):
        return found._replace(edits=route.redirect(launch.configs, url))
    return found._replace(advice=_ADVICE.format(router=launch.configs.router))
