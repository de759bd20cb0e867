"""GitHub Copilot, as a command and as a VS Code extension."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination, Role
from spillgate.agents.launch import Launch
from spillgate.agents.models import default_host
from spillgate.agents.setting import Setting

TOOL = "Copilot"
_SWITCHES = ("enable", "editor.enableAutoCompletions", "nextEditSuggestions.enabled")
_HOST = default_host("copilot")
_ADVICE = (
    'A repository cannot redirect Copilot. Turn it off with "chat.disableAIFeatures": true, and use an '
    "agent that takes a base URL, such as Continue."
)


def destinations(launch: Launch) -> Iterator[Destination]:
    url = launch.env["COPILOT_PROVIDER_BASE_URL"]
    yield Destination(
        TOOL, launch.at, url, _HOST, "it is a hosted service", model=launch.env["COPILOT_MODEL"]
    )


def copilot_settings(launch: Launch, settings: Setting) -> Iterator[Destination]:
    if settings["chat.disableAIFeatures"].is_on:
        return
    chat, advanced = "github.copilot.chat", "github.copilot.advanced"
    custom = [*settings[f"{chat}.customOAIModels"], *settings[f"{chat}.byok.customOAIModels"]]
    urls = [settings[f"{chat}.byok.ollamaEndpoint"], *(model["url"] for model in custom)]
    for key in ("debug.overrideProxyUrl", "debug.overrideCapiUrl"):
        urls += [settings[f"{advanced}.{key}"], settings[advanced, key]]
    hosted = Destination(TOOL, settings, default=_HOST, advice=_ADVICE, cause=("hosted",))
    for url in filter(None, urls):
        if launch.configs.is_local(url.text):
            yield hosted._replace(ignored=url, why="no workspace setting takes it off its hosted models")
        else:
            yield hosted._replace(at=url, url=launch.env.expand(url))
    switches = (switch for key in _SWITCHES for switch in settings[f"github.copilot.{key}"])
    for switch in (switch for switch in switches if switch.is_on):
        yield hosted._replace(at=switch, why=f"{switch.name} turns it on")
    collector = settings[f"{chat}.otel.otlpEndpoint"]
    if (
        collector
        and settings[f"{chat}.otel.captureContent"].is_on
        and not settings[f"{chat}.otel.enabled"].is_off
    ):
        advice = f"Set {chat}.otel.captureContent to false."
        yield Destination(TOOL, collector, collector, role=Role.SHARE, advice=advice)
