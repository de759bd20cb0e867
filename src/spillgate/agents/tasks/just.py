"""justfiles. Source: the manual in casey/just's README."""

import re
from bisect import bisect
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import filled, follow_task
from spillgate.agents.tasks.lines import logical_lines, recipes, variable
from spillgate.agents.variables import Env, unknown

_ASSIGNMENT = r"(export +)?([\w-]+) *:= *(.*)"
# A plain string, a program in require("name"), or the default in env("NAME", "default").
_VALUE = r"""(?:env\w*\([^,]*, *|require\(|which\()?(["'])(.*?)\1\)?\s*(#.*)?"""
_PARAMETER = r"""([\w-]+)=["']([^"']*)"""


def destinations(launch: Launch) -> Iterator[Destination]:
    configs, path = launch.configs, launch.at.path
    lines = list(logical_lines(configs, path))
    variables, own = Env(), Env()
    for line in lines:
        if assignment := re.match(_ASSIGNMENT, line.text):
            is_exported, name, expression = assignment.groups()
            text = re.fullmatch(_VALUE, expression)
            variables[name] = variable(line, name, text[2] if text else unknown(name))
            if is_exported or configs.mentions(path, r"(?m)^set export(?! *:= *false)"):
                own[name] = variables[name]
    yield from under_variables(launch, own)
    loads_dotenv = configs.mentions(path, r"(?m)^set dotenv-load(?! *:= *false)")
    env = launch.dotenv(launch.paths(".env") if loads_dotenv else ()).overlaid(launch.env, own)
    headers = [line for line in lines if re.match(r"@?[\w-]+.*:(?!=)", line.text)]
    for script in recipes(lines, r"[ \t]+[@-]*", lambda first: first.startswith("#!")):
        header = headers[max(bisect(headers, script.line, key=lambda line: line.line) - 1, 0) :][:1]
        defaults = {
            name: script.with_text(text)
            for line in header
            for name, text in re.findall(_PARAMETER, line.text)
        }
        yield from follow_task(configs, filled(script, variables.overlaid(defaults)), env, launch.folder)
