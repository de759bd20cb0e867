"""Makefiles. Source: the GNU make manual, "Writing Recipes in Rules" and "How to Use Variables"."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import follow_task
from spillgate.agents.tasks.lines import logical_lines, recipes, variable
from spillgate.agents.variables import Env, unknown

_ASSIGNMENT = (
    r"(?s)(?:(?P<target>[^=#\t]+?): *)?(?P<export>export +)?(?P<name>[\w-]+) *[:?]*=\s*(?P<value>[^#]*)"
)
_LONGEST_VALUE = 10_000


def destinations(launch: Launch) -> Iterator[Destination]:
    lines = list(logical_lines(launch.configs, launch.at.path))
    variables, exported = Env(), set()
    for line in lines:
        if assignment := re.match(_ASSIGNMENT, line.text):
            name, value = assignment["name"], _expanded(assignment["value"], variables)
            variables[name] = variable(line, name, value.replace("\\\n", " ").strip()[:_LONGEST_VALUE])
            exported.update([name] if assignment["export"] else [])
        elif re.match(r"export\b|\.EXPORT_ALL_VARIABLES", line.text):
            exported.update(line.text.split()[1:] or ["*"])
    own = Env((name, value) for name, value in variables.items() if {name, "*"} & exported)
    yield from under_variables(launch, own)
    env = launch.env.overlaid(own)
    # A fragment is included by another Makefile, most often the root's.
    folder = "" if launch.at.path.endswith(".mk") else launch.folder
    # Each line of a recipe has a shell of its own, unless the file says otherwise.
    is_one_shell = any(line.text.startswith(".ONESHELL") for line in lines)
    for script in recipes(lines, r"\t[@+\s-]*", lambda _: is_one_shell):
        text = _expanded(script.text, variables)
        yield from follow_task(launch.configs, script.with_text(text), env, folder)


def _expanded(text: str, variables: Env) -> str:
    def value(reference: re.Match[str]) -> str:
        if name := reference[1]:
            return variables[name].text if name in variables else unknown(name)
        return "$" if reference[0] == "$$" else "$("

    return re.sub(r"\$\$|\$[({]([\w-]+)[)}]|\$\(shell ", value, text)
