"""A base URL that a parser lost to an open quote or bracket must not pass as absent."""

import re

from spillgate.agents.launch import Launch
from spillgate.agents.markers import URL_VARIABLES
from spillgate.documents.syntax import Syntax
from spillgate.errors import Unreadable

_ASSIGNMENT = rf"(?m)^(?:export +)?(?P<name>{URL_VARIABLES})=\S"


def note_lost_urls(launch: Launch, syntax: Syntax) -> None:
    configs, path = launch.configs, launch.at.path
    parsed = configs.load(path, syntax)
    # What follows may be a here-document, which assigns nothing.
    text = configs.text(path).partition("<<")[0]
    for found in re.finditer(_ASSIGNMENT, text):
        if not parsed[found["name"]].exists:
            cause = f"{found['name']} is lost in a quote or bracket that is not closed"
            configs.unreadable.setdefault(path, Unreadable(cause, text.count("\n", 0, found.start()) + 1))
            return
