"""The config of a tool that is not in the registry. It can only be searched."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.markers import UNKNOWN_TOOL_MARKER
from spillgate.agents.models import LOOPBACK, default_host, host_of_model, model_apis_in
from spillgate.agents.setting import Setting
from spillgate.display import quoted
from spillgate.policy.hosts import host_of

_PROVIDER = (
    r"""(?i)provider["']?\s*[:=]\s*["']?(openai|anthropic|openrouter|gemini|deepseek|groq|mistral|xai)\b"""
)
_COMMENT = r"(?m)^[ \t]*(#|//).*"


def destinations(launch: Launch) -> Iterator[Destination]:
    text = re.sub(_COMMENT, "", launch.configs.glance(launch.at.path))
    if url := next(iter(model_apis_in(text)), None):
        offset, name, host = text.index(url), host_of(url) or "", host_of(url)
    elif model := re.search(rf"{UNKNOWN_TOOL_MARKER}[\w.-]*", text):
        name = text[model.start("model") : model.end()]
        offset, host = model.start("model"), host_of_model(name)
    elif provider := re.search(_PROVIDER, text):
        offset, name, host = provider.start(1), provider[1], default_host(provider[1])
    else:
        return
    if host != LOOPBACK:
        at = Setting(launch.at.path, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))
        yield Destination("An unknown tool", at, default=host, why=f"it names {quoted(name)}", is_guess=True)
