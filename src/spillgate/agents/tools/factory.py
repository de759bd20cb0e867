"""Factory's Droid. Source: docs.factory.ai, "Settings" and "Custom Models (BYOK)"."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch

TOOL = "Droid"
_HOST = "api.factory.ai"
_FILES = (".factory/settings.local.json", ".factory/settings.json", ".factory/config.json")


def destinations(launch: Launch) -> Iterator[Destination]:
    config = launch.config("jsonc", *_FILES, "~/.factory/settings.json")
    custom = [*config["customModels"], *config["custom_models"]]
    model = launch.option("--model", "-m") or config["sessionDefaultSettings", "model"] or config["model"]
    advice = (
        f'Under customModels, keep only local ones, such as one with baseUrl "{launch.configs.router}/v1". '
        'Set model to its id, which starts with "custom:", and cloudSessionSync to false.'
    )
    hosted = Destination(TOOL, model or launch.origin(config), default=_HOST, advice=advice)
    if not (custom and model.text.startswith("custom:")):
        yield hosted._replace(why="no custom model is selected")
    elif not config["cloudSessionSync"].is_off:
        yield hosted._replace(why="cloudSessionSync is on by default", role=Role.SHARE)
    for entry in custom:
        if url := launch.env.expand(entry["baseUrl"] or entry["base_url"]):
            yield Destination(TOOL, url, url, model=entry["model"], advice=advice)
