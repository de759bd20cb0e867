"""Dotenv files and their templates, which become one by being copied."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.environments.unclosed import note_lost_urls
from spillgate.agents.launch import Launch


def destinations(launch: Launch) -> Iterator[Destination]:
    note_lost_urls(launch, "dotenv")
    return under_variables(launch, launch.dotenv([launch.at.path]))
