"""Zed. A project's settings can name context servers and turn AI off, but cannot choose a model.

Source: crates/settings_content/src/project.rs in zed-industries/zed.
"""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.mcp import mcp_servers
from spillgate.agents.models import default_host
from spillgate.agents.setting import Setting
from spillgate.display import quoted

TOOL = "Zed"
_HOSTED_PREDICTIONS = {"zed": "zed.dev", "copilot": "copilot", "supermaven": "", "codestral": "codestral"}


def destinations(launch: Launch) -> Iterator[Destination]:
    settings = launch.configs.load(launch.at.path, "jsonc")
    if settings["disable_ai"].is_on:
        return
    yield from mcp_servers(TOOL, settings["context_servers"], launch.env)
    advice = (
        'A repository cannot redirect Zed. Set "disable_ai": true, or in the user settings use a provider '
        f'under language_models.openai_compatible with api_url "{launch.configs.user_level_url}".'
    )
    for found in _models(settings):
        is_project = launch.at.path.endswith(".zed/settings.json")
        if is_project and launch.configs.is_local(found.url.text or found.default or ""):
            why = "it takes models from the user's settings only"
            found = Destination(TOOL, found.at, why=why, ignored=found.url or found.at, cause=("models",))
        yield found._replace(advice=advice)


def _models(settings: Setting) -> Iterator[Destination]:
    providers = settings["language_models"].entries()
    providers |= settings["language_models", "openai_compatible"].entries()
    urls = {name: provider["api_url"] for name, provider in providers.items() if provider["api_url"]}
    for key, slot in (settings["agent"] or settings["assistant"]).entries().items():
        if key.endswith("_model") and (provider := slot["provider"]):
            role = Role.MAIN if key == "default_model" else Role.SECONDARY
            why = f"{provider.name} is {quoted(provider.text)}"
            url = urls.get(provider.text, slot["api_url"])
            yield Destination(TOOL, provider, url, default_host(provider.text), why, role, slot["model"])
    yield from (Destination(TOOL, url, url) for url in urls.values())
    predictions = settings["edit_predictions", "provider"] or settings["features", "edit_prediction_provider"]
    if predictions.text in _HOSTED_PREDICTIONS:
        host, why = default_host(_HOSTED_PREDICTIONS[predictions.text]), "its edit predictions are hosted"
        yield Destination(TOOL, predictions, default=host, why=why, role=Role.SECONDARY)
