"""Dockerfiles. Source: docs.docker.com/reference/dockerfile."""

import re
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import in_container, under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import follow_task
from spillgate.agents.setting import Setting
from spillgate.agents.tasks.lines import logical_lines, variable
from spillgate.agents.variables import Env

_PAIR = r"""(?<![\w.])([\w.]+)=(?:"([^"]*)"|'([^']*)'|([^\s\\]*))"""


def destinations(launch: Launch) -> Iterator[Destination]:
    for found in in_container(_image(replace(launch, env=Env()))):
        # An image has no spillgate in it to be told to use.
        yield found._replace(clearance=found.clearance and found.clearance._replace(can_be_routed=False))


def _image(launch: Launch) -> Iterator[Destination]:
    arguments, env, stages = Env(), Env(), dict[str, Env]()
    start: dict[str, Setting] = {}
    for line in logical_lines(launch.configs, launch.at.path):
        keyword, *words = line.text.replace("\\\n", " ").split() or [""]
        keyword = keyword.upper()
        if keyword == "FROM" and words:
            yield from under_variables(launch, env)
            env = stages[words[-1]] = Env(next((stages[word] for word in words if word in stages), {}))
        elif keyword in ("ARG", "ENV") and words:
            pairs = [(name, "".join(value)) for name, *value in re.findall(_PAIR, line.text)]
            if keyword == "ENV" and "=" not in words[0]:
                pairs = [(words[0], " ".join(words[1:]).strip("\"'"))]
            given = {name: variable(line, name, value) for name, value in pairs}
            (env if keyword == "ENV" else arguments).update(arguments.overlaid(env).define(given))
        elif keyword == "RUN":
            yield from follow_task(launch.configs, _command(line), arguments.overlaid(env), launch.folder)
        elif keyword in ("ENTRYPOINT", "CMD"):
            start[keyword] = _command(line)
    yield from under_variables(launch, env)
    if parts := [start[keyword] for keyword in ("ENTRYPOINT", "CMD") if keyword in start]:
        command = parts[0].with_text(" ".join(part.text for part in parts))
        yield from follow_task(launch.configs, command, env, launch.folder)


def _command(line: Setting) -> Setting:
    """Without its keyword and options. The list form's strings read as a shell's quoted words."""
    text = re.sub(r"^\s*\w+(\s+--\S+)*", lambda lead: " " * len(lead[0]), line.text)
    if re.match(r'\s*\[\s*"', text):
        text = re.sub(r'("(?:\\.|[^"\\])*")|[\[\],]', lambda token: token[1] or " ", text)
    return line.with_text(text)
