"""Dockerfiles. Source: docs.docker.com/reference/dockerfile."""

import re
from collections.abc import Iterator
from dataclasses import replace

from spillgate.agents.configs import join
from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import in_container, under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.registry import reader_of_package
from spillgate.agents.scripts.keyed import follow_task
from spillgate.agents.setting import Setting
from spillgate.agents.tasks.lines import logical_lines, variable
from spillgate.agents.variables import Env

_HERE_DOCUMENT = r"""(?:RUN|COPY)(?: +--\S+)* +(?P<command>[^<\n]*)<<-?["']?(?P<end>\w+)"""
_PAIR = r"""(?<![\w.])([\w.]+)=(?:"([^"]*)"|'([^']*)'|([^\s\\]*))"""


def destinations(launch: Launch) -> Iterator[Destination]:
    return in_container(_image(replace(launch, env=Env())))


def _image(launch: Launch) -> Iterator[Destination]:
    arguments, env, stages = Env(), Env(), dict[str, Env]()
    start: dict[str, Setting] = {}
    for line in _instructions(list(logical_lines(launch.configs, launch.at.path))):
        keyword, *words = line.text.replace("\\\n", " ").split() or [""]
        keyword = keyword.upper()
        if keyword == "FROM" and words:
            yield from _container(launch, env, start)
            image = line.with_text(next((word for word in words if word[0] != "-"), ""))
            start = {"ENTRYPOINT": image} if reader_of_package(image.text) else {}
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
    yield from _container(launch, env, start)


def _instructions(lines: list[Setting]) -> Iterator[Setting]:
    """A here-document belongs to its instruction. With no command before it, it is the script itself."""
    texts, index = [line.text.strip() for line in lines], 0
    while index < len(lines):
        opening, end = re.match(_HERE_DOCUMENT, texts[index]), index
        if opening and opening["end"] in texts[index:]:
            end = texts.index(opening["end"], index)
        parts = [line.text for line in lines[index : end + 1]]
        is_script = opening and not opening["command"]
        yield lines[index].with_text(
            "\n".join([texts[index].split()[0], *parts[1:-1]] if is_script else parts)
        )
        index = end + 1


def _container(launch: Launch, env: Env, start: dict[str, Setting]) -> Iterator[Destination]:
    """What a stage does when it is run."""
    yield from under_variables(launch, env)
    if parts := [start[keyword] for keyword in ("ENTRYPOINT", "CMD") if keyword in start]:
        text = " ".join(part.text for part in parts)
        # An entry script sets things up and then starts its arguments.
        handed_on = re.sub(
            r"^\s*(\S*(entry[\w.-]*|\.sh)\W?|\W?(gosu|su-exec)\W?\s+\S+)\s+(?=\W?\w)", "", text
        )
        script = join(launch.folder or "", text.strip().partition(" ")[0].strip("\"'").rpartition("/")[2])
        if script.endswith(".sh") and script in launch.configs.paths:
            yield from follow_task(launch.configs, parts[0].with_text(f"sh {script}"), env, "")
        command = parts[-1 if handed_on != text else 0].with_text(handed_on)
        yield from follow_task(launch.configs, command, env, launch.folder)


def _command(line: Setting) -> Setting:
    """Without its keyword and options. The list form's strings read as a shell's quoted words."""
    text = re.sub(r"^\s*\w+(\s+--\S+)*", lambda lead: " " * len(lead[0]), line.text)
    if re.match(r'\s*\[\s*"', text):
        text = re.sub(r'("(?:\\.|[^"\\])*")|[\[\],]', lambda token: token[1] or " ", text)
    return line.with_text(text)
