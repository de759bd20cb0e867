"""Ollama's own command. It is local, unless OLLAMA_HOST or a cloud model says otherwise."""

from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.launch import Launch
from spillgate.agents.models import LOOPBACK


def destinations(launch: Launch) -> Iterator[Destination]:
    named = (word for word in launch.args[1:] if not word.text.startswith("-"))
    if model := launch.option("--model") or next(named, None):
        advice = "Remove OLLAMA_HOST, or point it at this machine."
        yield Destination(
            "Ollama", launch.at, launch.env["OLLAMA_HOST"], LOOPBACK, model=model, advice=advice
        )
