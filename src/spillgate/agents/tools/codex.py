"""Codex CLI. It takes its provider from the user's file and its options, never from a project's file.

Source: codex-rs/config/src/loader and codex-rs/model-provider-info in openai/codex.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import BEDROCK, LOOPBACK, OPENAI
from spillgate.agents.setting import UNSET, Setting, merged

TOOL = "Codex"
_BUILT_IN = {"openai": OPENAI, "amazon-bedrock": BEDROCK, "ollama": LOOPBACK, "lmstudio": LOOPBACK}


def destinations(launch: Launch) -> Iterator[Destination]:
    overrides = [_override(launch, value) for value in reversed(launch.options("-c", "--config"))]
    user = merged(*overrides, _user_file(launch))
    project = launch.config("toml", ".codex/config.toml", parents=True)
    config = merged(*overrides, project, user)
    found = _endpoint(launch, user, launch.option("--model", "-m") or config["model"])
    if not found.at:
        found = _default(launch, found, project, config)
    yield found
    for model in filter(None, (config["review_model"], config["agents", "default_subagent_model"])):
        yield found._replace(model=model)
    yield from mcp_servers(TOOL, config["mcp_servers"], launch.env)
    if user["otel", "log_user_prompt"].is_on:
        for url in filter(None, (exporter["endpoint"] for exporter in user["otel", "exporter"])):
            yield Destination(TOOL, url, url, role=Role.SHARE, advice="Set otel.log_user_prompt to false.")


def _user_file(launch: Launch) -> Setting:
    """CODEX_HOME can make a file of the repository the user's own."""
    home = re.sub(r"^\$\{(PWD|\w*(?i:workspace)|CI_PROJECT_DIR)\}/", "", launch.env["CODEX_HOME"].text)
    named = [f"{home}/config.toml"] if home else []
    return launch.config("toml", *named, "~/.codex/config.toml", parents=True)


def _override(launch: Launch, option: Setting) -> Setting:
    """`-c key=value` takes TOML, and failing that, text."""
    key, _, value = option.text.partition("=")
    return launch.inline(option, "toml") or launch.inline(option.with_text(f"{key}='{value}'"), "toml")


def _endpoint(launch: Launch, config: Setting, model: Setting) -> Destination:
    profile = config["profiles", (launch.option("--profile", "-p") or config["profile"]).text]
    oss = launch.flag("--oss")
    provider = oss.with_text("ollama") if oss else profile["model_provider"] or config["model_provider"]
    default = _BUILT_IN.get(provider.text, OPENAI)
    if default == LOOPBACK:
        url = launch.env["CODEX_OSS_BASE_URL"]
    elif provider.text in ("", "openai"):
        url = config["openai_base_url"]
    else:
        url = config["model_providers", provider.text, "base_url"]
    advice = (
        "A repository cannot redirect Codex. Start it with `spillgate run -- codex`, or in "
        '~/.codex/config.toml set model_provider = "local" and add [model_providers.local] with '
        f'name = "local" and base_url = "{launch.configs.user_level_url}".'
    )
    return Destination(TOOL, provider or url, url, default, model=profile["model"] or model, advice=advice)


def _default(launch: Launch, found: Destination, project: Setting, config: Setting) -> Destination:
    found = found._replace(cause=("provider",))
    meant = _endpoint(replace(launch, args=()), project, UNSET)
    defined = (provider["base_url"] for provider in project["model_providers"])
    local = next((url for url in defined if launch.configs.is_local(url.text)), UNSET)
    why = "it does not take a provider from a project's file"
    if launch.configs.is_local(meant.url.text or meant.default or "") or (local and not meant.at):
        return found._replace(ignored=meant.at or local, why=why)
    if meant.at and (meant.url or meant.at.text != "openai"):
        return found._replace(at=meant.at, why=why)
    return found._replace(at=found.model or launch.origin(config), why="that is its default provider")
