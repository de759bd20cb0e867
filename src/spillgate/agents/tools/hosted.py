"""The hosted tools of `services.py`."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch


def destinations(launch: Launch) -> Iterator[Destination]:
    service = launch.service
    assert service
    if launch.is_command:
        advice = "Use an agent that takes a base URL, or add an allow entry if this one may see the code."
        yield Destination(service.name, launch.at, default=service.host, why="it is hosted", advice=advice)
        return
    # A file that cannot be parsed turns nothing off.
    config = launch.configs.peek(launch.at.path, "yaml" if launch.at.path.endswith("ml") else "jsonc")
    for way in service.off:
        switches = (word.split("=") for word in way.split())
        if all(re.fullmatch(value, config[tuple(key.split("."))].text) for key, value in switches):
            return
    step = f"Set {service.off[0].replace('=', ' to ')}" if service.off else "Delete this file"
    advice = (
        f"{step}, and take away {service.name}'s access to the repository. If it may see the code, "
        "add an allow entry instead."
    )
    why = "this file sets it up, and it cannot be redirected"
    yield Destination(service.name, launch.at, default=service.host, why=why, advice=advice)
