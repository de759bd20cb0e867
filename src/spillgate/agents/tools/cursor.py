"""Cursor's command and cloud agents. Every request passes through its vendor's servers."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch

_ADVICE = (
    "Cursor cannot be redirected. Use an agent that takes a base URL, such as Continue, or add an allow "
    "entry if Cursor may see this repository."
)


def destinations(launch: Launch) -> Iterator[Destination]:
    why = "it is a hosted service" if launch.is_command else "this file sets up its cloud agents"
    yield Destination("Cursor", launch.at, default="api2.cursor.sh", why=why, advice=_ADVICE)
