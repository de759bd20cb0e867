"""Hermes Agent. Source: "Fallback Providers" in the user guide of NousResearch/hermes-agent."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import provider_destination
from spillgate.agents.setting import Setting, merged

TOOL = "Hermes"
_SAME_AS_MAIN = ("", "auto", "main")


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.own_config("yaml", ".hermes/config.yaml", "~/.hermes/config.yaml")
    env = launch.env.overlaid(launch.dotenv(launch.paths(".hermes/.env", "~/.hermes/.env")))
    defined = {entry["name"].text.lower(): entry for entry in config["custom_providers"]}
    defined |= config["providers"].entries()
    advice = f'Give it provider "custom" and base_url "{launch.configs.router}/v1", or remove it.'

    def slot(entry: Setting, provider: Setting, role: Role) -> Destination:
        fields = merged(entry, defined.get(provider.text.lower().removeprefix("custom:"), entry))
        url = entry["base_url"] or fields["base_url"] or fields["api"] or fields["url"]
        if provider.text == "custom":
            url = url or config["model", "base_url"] or env["OPENAI_BASE_URL"]
        found = provider_destination(
            TOOL, provider, env.expand(url), entry["default"] or entry["model"], role
        )
        return found._replace(advice=advice)

    chosen = launch.option("--provider")
    main = slot(config["absent" if chosen else "model"], chosen or config["model", "provider"], Role.MAIN)
    if main.at.text in _SAME_AS_MAIN:
        why = "no provider is set, so it takes a hosted one by the keys that it finds"
        main = main._replace(at=main.at or config["model"] or launch.origin(config), why=why)
    yield main
    tasks = [*config["auxiliary"], config["delegation"]]
    spares = [*config["fallback_providers"], config["fallback_model"]]
    for entry in (*tasks, *spares, *(spare for task in tasks for spare in task["fallback_chain"])):
        if entry["provider"].text not in _SAME_AS_MAIN or entry["base_url"]:
            yield slot(entry, entry["provider"], Role.SECONDARY)
    yield from (found for entry in defined.values() if (found := slot(entry, entry["name"], Role.MAIN)).url)
    yield from mcp_servers(TOOL, config["mcp_servers"], env)
