"""VS Code settings: its extensions, its MCP servers and the environment of its terminal."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import default_host
from spillgate.agents.setting import UNSET, Setting
from spillgate.agents.tools.copilot import copilot_settings
from spillgate.agents.variables import Env

_ENDPOINTS = {
    "tabby.endpoint": "Tabby",
    "twinny.ollamaHostname": "Twinny",
    "twinny.apiHostname": "Twinny",
    "cody.serverEndpoint": "Cody",
    "cody.autocomplete.advanced.serverEndpoint": "Cody",
    "llama-vscode.endpoint": "llama.vscode",
    "llama-vscode.endpoint_chat": "llama.vscode",
}
# These keep their provider in per-user storage, and declare no setting for it.
_UNCONFIGURABLE = {"cline": "Cline", "roo-cline": "Roo Code", "kilo-code": "Kilo Code"}


def destinations(launch: Launch) -> Iterator[Destination]:
    document = launch.configs.load(launch.at.path, "jsonc")
    yield from editor_settings(launch, document["settings"] or document)


def editor_settings(launch: Launch, settings: Setting) -> Iterator[Destination]:
    yield from mcp_servers("VS Code", [*settings["mcp", "servers"], *settings["mcp.servers"]], launch.env)
    yield from copilot_settings(launch, settings)
    endpoints = [(tool, settings[key]) for key, tool in _ENDPOINTS.items()]
    endpoints += [("Cody", model["apiEndpoint"]) for model in settings["cody.dev.models"]]
    endpoints.append(("Cody", settings["cody.autocomplete.experimental.ollamaOptions", "url"]))
    for tool, url in endpoints:
        if url:
            advice = f"Set {url.name} to a server on this machine, or remove the extension."
            yield Destination(tool, url, launch.env.expand(url), advice=advice)
    for prefix, tool in _UNCONFIGURABLE.items():
        yield from _without_effect(launch, settings, prefix, tool)
    blocks = [
        settings[f"terminal.integrated.env.{system}"].entries() for system in ("linux", "osx", "windows")
    ]
    blocks.append({item["name"].text: item["value"] for item in settings["claudeCode.environmentVariables"]})
    for block in blocks:
        yield from under_variables(launch, Env().define(block))


def _without_effect(launch: Launch, settings: Setting, prefix: str, tool: str) -> Iterator[Destination]:
    own = [value for key, value in settings.entries().items() if key.startswith(f"{prefix}.") and value]
    url = next((value for value in own if value.name.lower().endswith("baseurl")), UNSET)
    provider = settings[f"{prefix}.apiProvider"]
    if not (url or provider):
        return
    advice = (
        f"A repository cannot redirect {tool}. Remove this, and in its own settings panel choose the "
        f"provider OpenAI Compatible with the base URL {launch.configs.user_level_url}."
    )
    why = "it keeps its provider in per-user storage"
    found = Destination(tool, provider or url, why=why, role=Role.MAIN, advice=advice)
    if launch.configs.is_local(url.text or default_host(provider.text) or ""):
        yield found._replace(ignored=url or provider)
    else:
        yield found._replace(url=url, default=default_host(provider.text))
