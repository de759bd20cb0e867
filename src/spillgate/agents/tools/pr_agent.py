"""PR-Agent. It keeps one base URL for all of its models.

Source: configuration.toml and litellm_ai_handler.py in The-PR-Agent/pr-agent.
"""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination, Edit, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import OPENAI, Route
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.variables import Env

TOOL = "PR-Agent"
_STRONGEST_BASE_FIRST = ("azure_ad.api_base", "ollama.api_base", "huggingface.api_base", "openai.api_base")


def destinations(launch: Launch) -> Iterator[Destination]:
    projects = (
        launch.configs.load_if(path, "toml", r"tool\.pr-agent") for path in launch.paths("pyproject.toml")
    )
    config = merged(launch.config("toml", ".pr_agent.toml"), *(file["tool", "pr-agent"] for file in projects))
    written = Env(
        (f"{section}.{key}".lower(), value)
        for section, table in config.entries().items()
        for key, value in table.entries().items()
    )
    given = Env((name.lower().replace("__", "."), value) for name, value in launch.env.items())
    # Releases differ in whether the file or the environment wins.
    for settings in (written.overlaid(given), given.overlaid(written)):
        yield from _models(launch, config, settings)


def _models(launch: Launch, config: Setting, settings: Env) -> Iterator[Destination]:
    url = settings.first(*_STRONGEST_BASE_FIRST)
    if key := settings["openrouter.key"]:
        url = settings["openrouter.api_base"] or key.with_text("https://openrouter.ai/api/v1")
    target = url or config["openai", "api_base"]
    model, fallbacks = settings["config.model"], settings["config.fallback_models"]
    named = [(model, Role.MAIN), *((name, Role.SECONDARY) for name in _listed(fallbacks))]
    named += [(settings[f"config.{slot}"], Role.SECONDARY) for slot in ("model_weak", "model_reasoning")]
    for name, role in (pair for pair in named if pair[0]):
        route = Route.of(name)
        found = route.destination(TOOL, launch.env, role, url)
        yield found._replace(edits=route.redirect(launch.configs, target), cause=(route.provider,))
    router = f"{launch.configs.router}/v1"
    default_url = url or launch.env.first(*Route(UNSET, "openai").variables)
    default = Destination(TOOL, model or launch.origin(config), default_url, OPENAI, cause=("openai",))
    if not model:
        yield default._replace(
            why="no model and no api_base are set", edits=(Edit(target, router),), cause=("model",)
        )
    elif not fallbacks.exists:
        edits = (Edit(config["config", "fallback_models"], []),)
        why = "fallback_models is not set, and defaults to an OpenAI model"
        yield default._replace(why=why, role=Role.SECONDARY, edits=edits)


def _listed(models: Setting) -> list[Setting]:
    """A variable holds the list as text."""
    if models.text:
        return [models.with_text(name) for name in re.findall(r"""[^\s,"'\[\]]+""", models.text)]
    return list(models)
