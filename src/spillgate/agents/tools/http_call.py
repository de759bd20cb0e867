"""A command such as curl that calls a model's API itself."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.registry import MODEL_PATHS


def destinations(launch: Launch) -> Iterator[Destination]:
    advice = f"Call the router instead, at {launch.configs.router}/v1."
    for argument in launch.args:
        url = argument.with_text(argument.text.removeprefix("--url="))
        if re.match(rf"(?=https?://|\$\{{|api\.)\S*({MODEL_PATHS})", url.text):
            yield Destination(launch.at.text, launch.at, url, advice=advice)
