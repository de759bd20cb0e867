"""Command-line agents whose model no file of a repository can choose."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.display import quoted


def destinations(launch: Launch) -> Iterator[Destination]:
    yield Destination(f"The agent {quoted(launch.at.text)}", launch.at, why="nothing here can redirect it")
