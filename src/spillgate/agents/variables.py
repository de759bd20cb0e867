"""Environment variables and their expansion. What has no visible value is kept as `${NAME}`."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from spillgate.agents.setting import UNSET, Setting

_LONGEST_VALUE = 65_536
_MARKS = ".:-"
_REFERENCE = re.compile(
    r"""(?P<escape>\$\$)
    | \$\{\{\s*(?:secrets|env)\.(?P<secret>\w+)\s*\}\}                    # Continue
    | \$?\{(?:env|localEnv|containerEnv):(?P<editor>\w+)(?::(?P<otherwise>[^{}]*))?\}
    | \$\{(?P<braced>\w+)(?:(?P<operator>:?[-=?+])(?P<operand>(?:[^{}]|\{[^{}]*\})*+))?\}
    | \$(?P<bare>[A-Za-z_]\w*)
    | ^os\.environ/(?P<litellm>\w+)$
    | (?P<opaque>\$\{\{[^{}]*\}\}|\$\([^()]*\)|\$?\{(?:file|input|config|command):[^{}]*\})
    """,
    re.VERBOSE,
)


class Env(dict[str, Setting]):
    """Variables by name. One that is not set reads as a false `Setting`."""

    def __missing__(self, name: str) -> Setting:
        return UNSET

    def first(self, *names: str) -> Setting:
        return next((self[name] for name in names if self[name]), UNSET)

    def overlaid(self, *stronger: Mapping[str, Setting]) -> "Env":
        return Env({name: value for layer in (self, *stronger) for name, value in layer.items()})

    def expand(self, setting: Setting) -> Setting:
        return setting.with_text(self._expanded(setting.text)) if setting.text else setting

    def define(self, variables: Mapping[str, Setting]) -> "Env":
        """`variables` expanded in order, each seeing these and the ones before it."""
        scope, defined = Env(self), Env()
        for name, value in variables.items():
            scope[name] = defined[name] = scope.expand(value)
        return defined

    def _expanded(self, text: str) -> str:
        # Cut short, so that variables defined by doubling each other cannot fill the memory.
        return _REFERENCE.sub(self._value, text[:_LONGEST_VALUE])[:_LONGEST_VALUE]

    def _value(self, reference: re.Match[str]) -> str:
        if reference["escape"]:
            return "$"
        if opaque := reference["opaque"]:
            # No more than a name is kept, since a command could hold a password.
            return unknown("command" if opaque[1] == "(" else re.split(r"[^\w.:-]", opaque.strip("${ "))[0])
        name = next(filter(None, reference.group("secret", "editor", "braced", "bare", "litellm")))
        operator = reference["operator"] or (":-" if reference["otherwise"] is not None else "")
        operand = self._expanded(reference["operand"] or reference["otherwise"] or "")
        is_set = bool(self[name]) if operator.startswith(":") else name in self
        if operator.endswith("+"):
            return operand if is_set else ""
        # A value that cannot be seen may be empty, and then a URL that is given as the default applies.
        if is_set and not (operand.startswith("https://") and self[name].text.startswith("${")):
            return self[name].text
        return operand if operator.endswith(("-", "=")) else unknown(name)


def unknown(source: str) -> str:
    """What stands for a value that cannot be seen. It must read as one variable to a shell."""
    name = re.sub(r"[.:-]", lambda mark: f"__{_MARKS.index(mark[0])}", source)
    return "${" + re.sub(r"\W+", "_", name).ljust(1, "_") + "}"


def as_written(text: str) -> str:
    """With each stand-in of `unknown` spelt as in its file."""

    def spelt(reference: re.Match[str]) -> str:
        name = re.sub(r"__([012])", lambda mark: _MARKS[int(mark[1])], reference[1])
        return "$(...)" if name == "command" else f"${{{{ {name} }}}}" if "." in name else f"${{{name}}}"

    return re.sub(r"\$\{(\w+)\}", spelt, text)


def is_unknown(text: str) -> bool:
    return "${" in text


def assignment(item: Setting) -> tuple[str, Setting]:
    """The name and value of `NAME=value`. A bare `NAME` hands on a value that cannot be seen."""
    name, equals, value = item.text.partition("=")
    trail = (*item.trail[:-1], name)
    return name, replace(
        item, text=value.strip() if equals else unknown(name), prefix=f"{name}=", trail=trail
    )


def assignments(items: Iterable[Setting]) -> Env:
    return Env(assignment(item) for item in items if item.text)


def variables_in(block: Setting) -> Env:
    """A mapping of variables, or a list of `NAME=value`."""
    return Env(block.entries()) if block.is_mapping else assignments(block)
