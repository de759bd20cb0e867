"""Command-line agents whose model no file of a repository can choose."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.display import quoted


def destinations(launch: Launch) -> Iterator[Destination]:
    name = launch.at.text.partition("@")[0]
    yield Destination(f"The agent {quoted(name)}", launch.at, why="nothing here can redirect it")
