"""Continue. Each file is a profile or a block that the user can pick, so each is judged alone.

Source: core/config and core/llm/llms in continuedev/continue.
"""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import ANTHROPIC, LOOPBACK, OPENAI, default_host
from spillgate.agents.setting import Setting, merged
from spillgate.agents.variables import Env
from spillgate.display import quoted

TOOL = "Continue"
_MAIN_ROLES = {"chat", "edit", "apply"}
_SINGLE_SLOTS = ("tabAutocompleteModel", "embeddingsProvider", "reranker")


def destinations(launch: Launch) -> Iterator[Destination]:
    if launch.is_command:
        named = launch.option("--config").text
        config = launch.config("yaml", named or "~/.continue/config.yaml")
        if not config["models"]:
            yield Destination(TOOL, launch.at, why="no config of the repository names its models")
    else:
        config = launch.configs.load(launch.at.path, "jsonc" if launch.at.path.endswith("json") else "yaml")
    env = launch.env.overlaid(launch.dotenv(launch.paths("~/.continue/.env", ".continue/.env", ".env")))
    for entry in config["models"]:
        roles = set(entry["roles"].texts())
        yield from _model(
            launch, entry, env, Role.MAIN if not roles or roles & _MAIN_ROLES else Role.SECONDARY
        )
    for slot in (config[name] for name in _SINGLE_SLOTS):
        for entry in [slot] if slot.is_mapping else slot:
            yield from _model(launch, entry, env, Role.SECONDARY)
    servers = [*config["mcpServers"], *config["experimental", "modelContextProtocolServers"]]
    yield from mcp_servers(TOOL, [*servers, *([config] if "/mcpServers/" in config.path else [])], env)
    for sink in config["data"]:
        url = env.expand(sink["destination"])
        if url and not url.text.startswith("file:") and sink["level"].text != "noCode":
            yield Destination(
                TOOL, url, url, role=Role.SHARE, advice="Remove it, or set its level to noCode."
            )


def _model(launch: Launch, entry: Setting, env: Env, role: Role) -> Iterator[Destination]:
    block = entry["uses"]
    fields = merged(entry["override"], entry["params"], entry)
    provider = fields["provider"] or (
        block.with_text(block.text.partition("/")[0]) if block else entry["name"]
    )
    provider = provider or (fields["apiBase"] and fields["apiBase"].with_text("openai"))
    # A block from a file is judged where it stands, and the "llm" reranker reuses a listed model.
    if not provider or provider.text == "llm" or block.text.startswith((".", "file:", "/", "~")):
        return
    url, host = env.expand(fields["apiBase"]), default_host(provider.text)
    target = entry["override", "apiBase"] if block else fields["apiBase"] if url else entry["apiBase"]
    edits = [Edit(target, f"{launch.configs.router}/v1")]
    if host not in (OPENAI, ANTHROPIC):
        edits.append(Edit(entry["override", "provider"] if block else entry["provider"], "openai"))
    if host not in (OPENAI, ANTHROPIC, LOOPBACK) and not url:
        edits.append(Edit(entry["override", "model"] if block else entry["model"], launch.configs.model))
    why = f"a model of the provider {quoted(provider.text)} has no apiBase"
    found = Destination(TOOL, provider, url, host, why, role, fields["model"] or block, tuple(edits))
    if entry.keys[-1:] == ("reranker",) or "rerank" in entry["roles"].texts():
        found = found._replace(edits=(), advice="Remove this reranker, or set its apiBase to a local one.")
    elif "embed" in entry["roles"].texts() or entry.keys[-1:] == ("embeddingsProvider",):
        found = found._replace(edits=(), advice="Use a local embedding model, as with the provider ollama.")
    yield found
