"""What a set of variables does to any agent that is started under them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from spillgate.agents.destination import Destination, Edit
from spillgate.agents.launch import Launch
from spillgate.agents.markers import URL_VARIABLES
from spillgate.agents.models import LOOPBACK
from spillgate.agents.registry import TOOLS
from spillgate.agents.variables import Env

TOOL = "An agent"
_ROUTER_PATHS = {
    "OPENAI_BASE_URL": "/v1",
    "OPENAI_API_BASE": "/v1",
    "OPENAI_HOST": "",
    "ANTHROPIC_BASE_URL": "",
    "ANTHROPIC_API_BASE": "",
    "ANTHROPIC_HOST": "",
}
_IN_A_CONTAINER = (
    "Point it at a model server that is a service beside it, or at host.docker.internal. The router "
    "listens on loopback only, which a container does not share."
)


def under_variables(launch: Launch, variables: Env) -> Iterator[Destination]:
    """First each tool that one of the variables belongs to, then the variables that many tools read."""
    env = launch.env.overlaid(variables)
    for reader in TOOLS:
        own = (value for name, value in variables.items() if re.fullmatch(reader.variables, name))
        if sign := next((value for value in own if value and not value.is_off), None):
            yield from replace(launch, at=sign, env=env).destinations(reader)
    yield from shared_variables(launch, variables)


def shared_variables(launch: Launch, variables: Env) -> Iterator[Destination]:
    for name, value in variables.items():
        # A template's "your-url-here" names no host.
        if re.fullmatch(URL_VARIABLES, name) and re.search(r"://|\$\{|^[\w.-]+[.:]\w+(/|$)", value.text):
            found = Destination(TOOL, value, value, advice="Remove it, or point it at a local runtime.")
            if name in _ROUTER_PATHS:
                edit = Edit(value, launch.configs.router + _ROUTER_PATHS[name])
                found = found._replace(edits=(edit,), advice="")
            yield found
        elif "MODEL" in name:
            yield Destination(TOOL, value, default=LOOPBACK, model=value)


def in_container(
    found: Iterable[Destination], neighbours: frozenset[str] = frozenset()
) -> Iterator[Destination]:
    for destination in found:
        advice = _IN_A_CONTAINER if destination.is_model else destination.advice
        # A container has no spillgate in it to be told to use.
        clearance = destination.clearance and destination.clearance._replace(can_be_routed=False)
        yield destination._replace(neighbours=neighbours, edits=(), advice=advice, clearance=clearance)
