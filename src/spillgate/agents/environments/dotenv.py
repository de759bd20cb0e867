"""Dotenv files and their templates, which become one by being copied."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.environments.compose import services_beside
from spillgate.agents.environments.effects import in_container, under_variables
from spillgate.agents.environments.unclosed import note_lost_urls
from spillgate.agents.launch import Launch


def destinations(launch: Launch) -> Iterator[Destination]:
    note_lost_urls(launch, "dotenv")
    path = launch.at.path
    neighbours = services_beside(launch, re.sub(r"[._-](example|sample|template|dist)$", "", path))
    found = under_variables(launch, launch.dotenv([path]))
    return in_container(found, neighbours) if neighbours else found
