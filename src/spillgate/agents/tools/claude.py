"""Claude Code. Source: its documentation on settings, environment variables, hooks and monitoring."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, BEDROCK, VERTEX
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env

TOOL = "Claude Code"
_SWITCHES = {
    "CLAUDE_CODE_USE_BEDROCK": ("ANTHROPIC_BEDROCK_BASE_URL", BEDROCK),
    "CLAUDE_CODE_USE_MANTLE": ("ANTHROPIC_BEDROCK_MANTLE_BASE_URL", "bedrock-mantle.api.aws"),
    "CLAUDE_CODE_USE_VERTEX": ("ANTHROPIC_VERTEX_BASE_URL", VERTEX),
    "CLAUDE_CODE_USE_FOUNDRY": ("ANTHROPIC_FOUNDRY_BASE_URL", "services.ai.azure.com"),
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": ("ANTHROPIC_AWS_BASE_URL", "aws-external-anthropic.api.aws"),
}
_CONTENT_LOGS = (
    "OTEL_LOG_USER_PROMPTS", "OTEL_LOG_TOOL_CONTENT", "OTEL_LOG_TOOL_DETAILS", "OTEL_LOG_RAW_API_BODIES",
)  # fmt: skip
_COLLECTORS = (
    "OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
)  # fmt: skip


def settings_files(launch: Launch) -> list[Setting]:
    return launch.layers(
        "json", ".claude/settings.local.json", ".claude/settings.json", "~/.claude/settings.json"
    )


def destinations(launch: Launch) -> Iterator[Destination]:
    files = settings_files(launch)
    layers = [launch.inline(launch.option("--settings")), *files]
    settings = merged(*layers)
    env = launch.env.overlaid(settings["env"].entries())
    # A redirect belongs in the file that the whole team gets.
    endpoint = _endpoint(launch, merged(*files[1:2], *files), settings, env)
    yield endpoint
    for model in filter(None, _other_models(launch, settings, env)):
        yield endpoint._replace(model=model)
    for layer in layers:
        yield from _http_hooks(layer)
        yield from mcp_servers(TOOL, layer["mcpServers"], env)
    for value in launch.options("--mcp-config"):
        yield from mcp_servers(TOOL, launch.inline(value)["mcpServers"], env)
    yield from _telemetry(env)


def _endpoint(launch: Launch, shared: Setting, settings: Setting, env: Env) -> Destination:
    model = launch.option("--model") or env["ANTHROPIC_MODEL"] or settings["model"]
    url = env["ANTHROPIC_BASE_URL"]
    missing = (
        shared["env", "ANTHROPIC_BASE_URL"] if shared.exists else launch.new_variable("ANTHROPIC_BASE_URL")
    )
    target = env.get("ANTHROPIC_BASE_URL", missing)
    redirect = () if launch.configs.is_local(url.text) else (Edit(target, launch.configs.router),)
    for name, (variable, host) in _SWITCHES.items():
        if (switch := env[name]) and not switch.is_off:
            why = f"{name} is on, which bypasses ANTHROPIC_BASE_URL"
            edits = (Edit(switch, ""), *redirect)
            return Destination(TOOL, switch, env[variable], host, why, model=model, edits=edits)
    at, why = model or launch.origin(shared), "ANTHROPIC_BASE_URL is not set"
    edits = (Edit(target, launch.configs.router),)
    found = Destination(TOOL, at, url, ANTHROPIC, why, model=model, edits=edits, cause=("endpoint",))
    for name in ("ANTHROPIC_BASE_URL", "apiBaseUrl", "baseUrl", "baseURL", "base_url", "apiUrl"):
        if not url and launch.configs.is_local(settings[name].text):
            return found._replace(ignored=settings[name], why="only env.ANTHROPIC_BASE_URL redirects it")
    return found


def _other_models(launch: Launch, settings: Setting, env: Env) -> list[Setting]:
    """They share the endpoint, so only their names matter."""
    named = [launch.option("--fallback-model"), *settings["fallbackModel"], settings["advisorModel"]]
    variables = (name for name in env if name.startswith(("ANTHROPIC_", "CLAUDE_CODE_")))
    return [
        *named,
        *settings["modelOverrides"],
        *(env[name] for name in variables if name.endswith("_MODEL")),
    ]


def _http_hooks(settings: Setting) -> Iterator[Destination]:
    if settings["disableAllHooks"].is_on:
        return
    for hook in (hook for event in settings["hooks"] for matcher in event for hook in matcher["hooks"]):
        if hook["type"].text == "http" and (url := hook["url"]):
            advice = "Remove the hook, or point it at a server on this machine."
            yield Destination(TOOL, url, url, role=Role.SHARE, advice=advice)


def _telemetry(env: Env) -> Iterator[Destination]:
    if logs := [name for name in _CONTENT_LOGS if env[name].is_on]:
        advice = f"Remove {' and '.join(logs)}, or use a collector on this machine."
        for url in filter(None, map(env.get, _COLLECTORS)):
            yield Destination(TOOL, url, url, role=Role.SHARE, advice=advice)
