"""Gemini CLI, and what Qwen Code inherits from it.

Source: settings.ts, contentGenerator.ts and docs/reference/configuration.md in google-gemini/gemini-cli.
"""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import GEMINI, VERTEX
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.variables import Env

TOOL = "Gemini CLI"
_CODE_ASSIST = ("CODE_ASSIST_ENDPOINT", "cloudcode-pa.googleapis.com")
_API_KEY = ("GOOGLE_GEMINI_BASE_URL", GEMINI)
_BY_AUTH_TYPE = {
    "": _API_KEY,
    "gemini-api-key": _API_KEY,
    "gateway": _API_KEY,
    "vertex-ai": ("GOOGLE_VERTEX_BASE_URL", VERTEX),
}
_AUTH_SWITCHES = {"GOOGLE_GENAI_USE_GCA": "oauth-personal", "GOOGLE_GENAI_USE_VERTEXAI": "vertex-ai"}
_ADVICE = (
    "The router does not speak the Gemini API. Use an agent that it serves, such as Qwen Code, or set "
    'security.auth.selectedType to "gemini-api-key" and, in .gemini/.env, GOOGLE_GEMINI_BASE_URL to a '
    "local gateway that does."
)


def destinations(launch: Launch) -> Iterator[Destination]:
    settings, env = settings_and_env(launch, ".gemini")
    switches = (env[name].with_text(kind) for name, kind in _AUTH_SWITCHES.items() if env[name].is_on)
    auth = auth_type(settings) or next(switches, UNSET)
    variable, host = _BY_AUTH_TYPE.get(auth.text, _CODE_ASSIST)
    model = launch.option("--model", "-m") or env["GEMINI_MODEL"] or model_name(settings)
    at, why = model or auth or launch.origin(settings), f"{variable} is not set"
    found = Destination(TOOL, at, env[variable], host, why, model=model, advice=_ADVICE, cause=("endpoint",))
    if not found.url and launch.configs.is_local(env[_API_KEY[0]].text):
        found = found._replace(
            ignored=env[_API_KEY[0]], why=f"{auth.name} selects a sign-in that bypasses it"
        )
    yield found
    yield from other_egress(TOOL, settings, env)


def settings_and_env(launch: Launch, folder: str) -> tuple[Setting, Env]:
    """Only the nearest env file is loaded, and it never overrides the shell."""
    files = launch.config("jsonc", f"{folder}/settings.json", f"~/{folder}/settings.json")
    settings = merged(launch.inline(launch.option("--settings")), files)
    plain = () if settings["advanced", "ignoreLocalEnv"].is_on else (".env",)
    candidates = launch.paths(f"{folder}/.env", *plain, f"~/{folder}/.env", "~/.env", parents=True)
    nearest = [path for path in candidates if path in launch.configs.paths][:1]
    return settings, launch.dotenv(nearest).overlaid(launch.env)


def auth_type(settings: Setting) -> Setting:
    return settings["security", "auth", "selectedType"] or settings["selectedAuthType"]


def model_name(settings: Setting) -> Setting:
    return settings["model", "name"] if settings["model"].is_mapping else settings["model"]


def other_egress(tool: str, settings: Setting, env: Env) -> Iterator[Destination]:
    excluded = settings["mcp", "excluded"].texts()
    servers = settings["mcpServers"].entries()
    yield from mcp_servers(tool, (server for name, server in servers.items() if name not in excluded), env)
    telemetry = settings["telemetry"]
    if telemetry["enabled"].is_on and not telemetry["logPrompts"].is_off and not telemetry["outfile"]:
        url, advice = env.expand(telemetry["otlpEndpoint"]), "Set telemetry.logPrompts to false."
        if telemetry["target"].text == "gcp" and not telemetry["useCollector"].is_on:
            host, why = "logging.googleapis.com", "its telemetry includes prompts"
            yield Destination(tool, telemetry["target"], UNSET, host, why, Role.SHARE, advice=advice)
        elif url:
            yield Destination(tool, url, url, role=Role.SHARE, advice=advice)
