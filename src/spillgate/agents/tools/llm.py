"""The `llm` command. Source: docs/usage.md in simonw/llm. Local models come from plugins, under any name."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.models import LOOPBACK, OPENAI, default_host, host_of_model
from spillgate.agents.variables import is_unknown
from spillgate.display import quoted

_OPENAI_ALIASES = r"(4o|[345](\.\d)?|o[134]|gpt4|chatgpt)(-(mini|nano|turbo))?"


def destinations(launch: Launch) -> Iterator[Destination]:
    model = launch.option("-m", "--model") or launch.env["LLM_MODEL"]
    gateway = default_host(model.text.partition("/")[0]) if "/" in model.text else None
    is_default = not model or re.fullmatch(_OPENAI_ALIASES, model.text)
    host = OPENAI if is_default else host_of_model(model.text) or gateway or LOOPBACK
    why = f"{quoted(model.text)} is a hosted model" if model else "its default model is hosted"
    url = model if is_unknown(model.text) else launch.env["OPENAI_BASE_URL" if host == OPENAI else ""]
    yield Destination("llm", launch.at, url, host, why, model=model, advice="Name a local model with -m.")
