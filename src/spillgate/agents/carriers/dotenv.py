"""Dotenv files and their templates, which become one by being copied."""

import re
from collections.abc import Iterator

from spillgate.agents.carriers.carried import carried, in_container
from spillgate.agents.carriers.compose import services_beside
from spillgate.agents.carriers.swallowed import note_swallowed_urls
from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch


def destinations(launch: Launch) -> Iterator[Destination]:
    note_swallowed_urls(launch, "dotenv")
    path = launch.at.path
    neighbours = services_beside(launch, re.sub(r"[._-](example|sample|template|dist)$", "", path))
    found = carried(launch, launch.dotenv([path]))
    return in_container(found, neighbours) if neighbours else found
