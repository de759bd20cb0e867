"""One way in which a tool gets started: in a folder, with an environment and arguments."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from spillgate.agents.configs import HOME, Configs, join, upward
from spillgate.agents.destination import Destination
from spillgate.agents.markers import VARIABLE_MARKER
from spillgate.agents.reader import Reader, Service
from spillgate.agents.setting import UNSET, Setting, merged
from spillgate.agents.variables import Env
from spillgate.documents.syntax import Syntax, parse
from spillgate.errors import Unreadable


@dataclass(frozen=True)
class Launch:
    configs: Configs
    at: Setting
    """What shows that the tool is in use: a config file, a variable or a CI step."""
    folder: str | None
    """None where the repository's files are out of the tool's reach."""
    env: Env
    args: tuple[Setting, ...] = ()
    is_command: bool = False
    written: Mapping[str, Setting] = field(default_factory=dict)
    """The files that a script has written before it starts the tool, by path."""
    service: Service | None = None

    def destinations(self, reader: Reader) -> Iterator[Destination]:
        yield from reader.load().destinations(replace(self, service=reader.service))

    def paths(self, *names: str, parents: bool = False) -> list[str]:
        """Where the tool looks for `names`, strongest first. Names under `~/` count on a machine only."""
        folders = [] if self.folder is None else upward(self.folder) if parents else [self.folder]
        home = [name for name in names if name.startswith(f"{HOME}/")]
        project = [join(folder, name) for folder in folders for name in names if name not in home]
        return project + (home if self.configs.is_machine else [])

    def layers(self, syntax: Syntax, *names: str, parents: bool = False) -> list[Setting]:
        written = (self.inline(self.written[name], syntax) for name in names if name in self.written)
        return [*written, *(self.configs.load(path, syntax) for path in self.paths(*names, parents=parents))]

    def config(self, syntax: Syntax, *names: str, parents: bool = False) -> Setting:
        """The files merged. If there is none, the place where the strongest would be."""
        return merged(*self.layers(syntax, *names, parents=parents))

    def own_file(self, syntax: Syntax) -> Setting:
        """The config that shows the tool to be in use, unless a command or a variable does."""
        return UNSET if self.at.exists else self.configs.load(self.at.path, syntax)

    def own_config(self, syntax: Syntax, *names: str) -> Setting:
        """For a tool that reads one file: the one in hand, or for a command, those that it would find."""
        return self.config(syntax, *names) if self.at.exists else self.own_file(syntax)

    def origin(self, config: Setting) -> Setting:
        """Where to report a setting that is missing from `config`."""
        return Setting(config.path, config.line, config.column) if config.exists else self.at

    def new_variable(self, name: str) -> Setting:
        """Where to set a variable for a tool that has no config: beside the one that gave it away."""
        return Setting(self.at.path, keys=(name,)) if len(self.at.keys) == 1 else UNSET

    def dotenv(self, paths: Iterable[str]) -> Env:
        """The variables of dotenv files, given strongest first."""
        variables = Env()
        for path in reversed(list(paths)):
            document = self.configs.load_if(path, "dotenv", VARIABLE_MARKER)
            variables.update(self.env.overlaid(variables).define(document.entries()))
        return variables

    def options(self, *flags: str) -> list[Setting]:
        """The values given to a command-line option, in order."""
        values = []
        for argument, following in zip(self.args, (*self.args[1:], UNSET), strict=False):
            flag, equals, value = argument.text.partition("=")
            if flag in flags:
                values.append(replace(argument.with_text(value) if equals else following, keys=(flag,)))
        return values

    def option(self, *flags: str) -> Setting:
        return (self.options(*flags) or [UNSET])[-1]

    def flag(self, *flags: str) -> Setting:
        return next((argument for argument in self.args if argument.text in flags), UNSET)

    def inline(self, value: Setting, syntax: Syntax = "jsonc") -> Setting:
        """Config that is given as text within a value, or as the name of a file."""
        if not value.text.startswith(("{", "[")) and "\n" not in value.text and "=" not in value.text:
            return self.config(syntax, value.text) if value.text else UNSET
        try:
            root = parse(value.text, syntax)
        except Unreadable:
            return UNSET
        for node in root.walk():
            node.line, node.column, node.key = value.line, value.column, None
        return Setting(value.path, trail=value.trail).with_node(root)
