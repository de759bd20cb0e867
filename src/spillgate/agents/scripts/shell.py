"""Following a shell script on paper: its variables, and the commands that it would start with them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from spillgate.agents.configs import Configs, join, upward
from spillgate.agents.markers import COMMAND_MARKER, VARIABLE_MARKER
from spillgate.agents.setting import Setting
from spillgate.agents.variables import Env, assignment, unknown
from spillgate.documents.node import Node
from spillgate.documents.shell import Command, Script, parse_shell

_DOTENV = ("dotenv", "dotenv_if_exists")
_SOURCE = ("source", ".", "source_env", "source_env_if_exists")
_ROOT = r"^\$\{(PWD|GITHUB_WORKSPACE|github__0workspace|CI_PROJECT_DIR)\}"


class Invocation(NamedTuple):
    words: tuple[Setting, ...]
    env: Env
    folder: str | None
    after: "tuple[Invocation, ...]"
    """The calls that must have succeeded for this one to be made."""
    is_certain: bool
    """Whether it stands outside every conditional part."""
    command: Command
    """As it is written."""


class Shell:
    def __init__(self, configs: Configs, env: Env, folder: str | None) -> None:
        self.configs = configs
        self.folder = folder
        self.variables = Env(env)
        self.conditional: list[tuple[str, Setting]] = []
        """The values that only some branches export."""
        self.succeeded: tuple[Invocation, ...] = ()
        """The calls that must have succeeded if the last script reached its end."""
        self.may_quit_well = False
        """Whether a script so far can exit with 0 before its end."""
        self._choices: dict[tuple[str, str], Setting] = {}
        """By name and text: the agents and model URLs that some branches give a variable."""
        self._exported = set(env)
        self._exports_all = False

    @property
    def exported(self) -> Env:
        return Env({name: value for name, value in self.variables.items() if name in self._exported})

    def path(self, name: str) -> str:
        """The root-relative path that a word names."""
        rooted, count = re.subn(_ROOT, ".", name)
        return join("" if count and "PWD" not in name else self.folder or "", rooted)

    def script_named(self, word: Setting) -> str | None:
        """The file that a word names. A variable at its start may be the root or the script's own folder."""
        rest = re.sub(r"^\$\{\w+\}(/\.\.)*/", "", word.text)
        guesses = [join(folder, rest) for folder in ("", word.path.rpartition("/")[0]) if rest != word.text]
        return next(filter(self.configs.may_be_code, (self.path(word.text), *guesses)), None)

    def run_file(self, path: str, after: tuple[Invocation, ...] = ()) -> list[Invocation]:
        configs = self.configs
        # A script with nothing about agents in it is no finding, however it is saved.
        is_relevant = configs.mentions(path, VARIABLE_MARKER) or configs.mentions(path, COMMAND_MARKER)
        text = configs.text(path) if is_relevant else configs.glance(path)
        configs.syntaxes.setdefault(path, "shell")
        with configs.following(path) as may_follow, configs.reading(path):
            return self.run(parse_shell(text), Setting(path).with_node, after) if may_follow else []
        return []

    def run(
        self, script: Script, place: Callable[[Node], Setting], after: tuple[Invocation, ...] = ()
    ) -> list[Invocation]:
        """`place` says where in the repository a word of the script stands."""
        calls: list[Invocation] = []
        made: dict[Command, Invocation] = {}
        branches: dict[str, tuple[int, ...]] = {}
        for command in script.commands:
            self._leave_branches(branches, command.branch)
            before = Env(self.variables)
            words = [self.variables.expand(_array_as_text(place(word))) for word in command.words]
            needed = (*after, *(made[earlier] for earlier in command.after if earlier in made))
            count = next(
                (n for n, word in enumerate(words) if not re.match(r"[\w.]+=", word.text)), len(words)
            )
            if words[0].text == "for":
                self._assign(
                    Env({name.text: name.with_text(unknown(name.text)) for name in words[1:2]}), False
                )
            elif rest := tuple(words[count:]):
                env = self.exported.overlaid(dict(map(_variable, words[:count])))
                made[command] = Invocation(rest, env, self.folder, needed, not command.branch, command)
                calls += [made[command], *self._variants(made[command]), *self._built_in(made[command])]
            else:
                self._assign(Env(map(_variable, words)), self._exports_all)
            if command.branch:
                changed = (name for name, value in self.variables.items() if value is not before[name])
                branches |= dict.fromkeys(changed, command.branch)
        self._leave_branches(branches, ())
        self.succeeded = tuple(made[command] for command in script.before_end if command in made)
        self.may_quit_well |= script.may_quit_well
        return calls

    def _leave_branches(self, branches: dict[str, tuple[int, ...]], now: tuple[int, ...]) -> None:
        """After a branch, nobody can tell whether the variables that it sets were set."""
        for name in [name for name, branch in branches.items() if now[: len(branch)] != branch]:
            del branches[name]
            if value := self.variables[name]:
                self.conditional += [(name, value)] if name in self._exported else []
                if re.match(COMMAND_MARKER, value.text):
                    self._choices[name, value.text] = value
                self.variables[name] = value.with_text(unknown(name))

    def _variants(self, call: Invocation) -> Iterator[Invocation]:
        """The call as it is after each branch that chose its agent or its URL."""
        for (name, _), value in self._choices.items():
            if any(unknown(name) in word.text for word in call.words):
                yield call._replace(words=tuple(map(Env({name: value}).expand, call.words)))

    def _built_in(self, call: Invocation) -> list[Invocation]:
        name, *arguments = (word.text for word in call.words)
        if name in ("export", "declare", "typeset", "local", "readonly"):
            export = name == "export" or "-x" in arguments
            self._exported.update(arguments if export else ())
            self._assign(Env(_variable(word) for word in call.words[1:] if "=" in word.text), export)
        elif name == "unset":
            self._exported.difference_update(arguments)
        elif name == "set" and {"-a", "+a", "allexport"} & set(arguments):
            self._exports_all = arguments[0].startswith("-")
        elif name == "cd" and arguments and self.folder is not None:
            self.folder = self.path(arguments[-1])
        elif name in _DOTENV:
            document = self.configs.load_if(self.path((arguments or [".env"])[0]), "dotenv", VARIABLE_MARKER)
            self._assign(self.variables.define(document.entries()), export=True)
        elif name in _SOURCE and arguments:
            path = self.path(arguments[0])
            return self._source([path, join(path, ".envrc")], call)
        elif name.startswith("source_up"):
            return self._source([join(above, ".envrc") for above in upward(self.folder or "")[1:]], call)
        return []

    def _source(self, candidates: list[str], call: Invocation) -> list[Invocation]:
        path = next((path for path in candidates if path in self.configs.paths), None)
        return self.run_file(path, call.after) if path else []

    def _assign(self, variables: Env, export: bool) -> None:
        self.variables.update(variables)
        self._exported.update(variables if export else ())


def _variable(word: Setting) -> tuple[str, Setting]:
    name, value = assignment(word)
    return name, replace(value, keys=(name,), prefix="")


def _array_as_text(word: Setting) -> Setting:
    """An array that holds a command line is followed like a string that holds it."""
    return word.with_text(re.sub(r"(?s)^(\w+=)\((.*)\)$|(\$\{\w+)\[[@*]\]", r"\1\2\3", word.text))
