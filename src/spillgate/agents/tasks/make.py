"""Makefiles. Source: the GNU make manual, "Writing Recipes in Rules" and "How to Use Variables"."""

import re
from collections.abc import Iterator

from spillgate.agents.destination import Destination
from spillgate.agents.environments.effects import under_variables
from spillgate.agents.launch import Launch
from spillgate.agents.scripts.keyed import follow_task
from spillgate.agents.setting import Setting
from spillgate.agents.tasks.lines import logical_lines, recipes, variable
from spillgate.agents.variables import Env, unknown

_ASSIGNMENT = (
    r"(?s)(?:(?P<target>[^=#\t]+?): *)?(?P<export>export +)?"
    r"(?P<name>[\w-]+) *(?P<sign>[:?+]*)=\s*(?P<value>[^#]*)"
)
_REFERENCE = r"\$\$|\$[({]([\w-]+)[)}]"
_LONGEST_VALUE = 10_000
_LEVELS = 4


def destinations(launch: Launch) -> Iterator[Destination]:
    lines = list(logical_lines(launch.configs, launch.at.path))
    variables, exported = Env(), set()
    for line in lines:
        if assignment := re.match(_ASSIGNMENT, line.text):
            name, value = assignment["name"], assignment["value"]
            if assignment["sign"] == "+":
                value = f"{variables[name].text} {value}"
            elif ":" in assignment["sign"]:
                value = _expanded(value, variables)
            variables[name] = variable(line, name, value.replace("\\\n", " ").strip()[:_LONGEST_VALUE])
            exported.update([name] if assignment["export"] else [])
        elif re.match(r"export\b|\.EXPORT_ALL_VARIABLES", line.text):
            exported.update(line.text.split()[1:] or ["*"])
    own = Env((name, _final(value, variables)) for name, value in variables.items() if {name, "*"} & exported)
    yield from under_variables(launch, own)
    env = launch.env.overlaid(own)
    # A fragment is included by another Makefile, most often the root's.
    folder = "" if launch.at.path.endswith(".mk") else launch.folder
    # Each line of a recipe has a shell of its own, unless the file says otherwise.
    is_one_shell = any(line.text.startswith(".ONESHELL") for line in lines)
    for script in recipes(list(_as_recipes(lines)), r"\t[@+\s-]*", lambda _: is_one_shell):
        yield from follow_task(launch.configs, _final(script, variables), env, folder)


def _as_recipes(lines: list[Setting]) -> Iterator[Setting]:
    """Indents the commands that need no tab: those after a rule's `;`, and the lines of a `define`."""
    in_define = False
    for line in lines:
        in_define &= not line.text.startswith("endef")
        rule = re.match(r"[^\t#=:][^#=:]*:[^#=;]*;", line.text)
        yield line.with_text(f"\t{line.text[rule.end() if rule else 0 :]}") if rule or in_define else line
        # Help texts are written in this way too.
        in_define |= bool(re.match(r"define (?!(?i:.*(help|usage|prompt|text)))", line.text))


def _expanded(text: str, variables: Env) -> str:
    """With the references to the variables that are set by now replaced, and the others kept."""

    def value(reference: re.Match[str]) -> str:
        return variables[reference[1]].text if reference[1] in variables else reference[0]

    limit = len(text) + 10 * _LONGEST_VALUE
    for _ in range(_LEVELS):
        text = re.sub(_REFERENCE, value, text)[:limit]
    return text


def _final(value: Setting, variables: Env) -> Setting:
    """As the shell gets it."""

    def for_shell(reference: re.Match[str]) -> str:
        return unknown(reference[1]) if reference[1] else "$" if reference[0] == "$$" else "$("

    return value.with_text(re.sub(rf"{_REFERENCE}|\$\(shell ", for_shell, _expanded(value.text, variables)))
