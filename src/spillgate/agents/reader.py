"""A row of the registry."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple

NEVER = "(?!)"
YAML_FILE = r"[^/]+\.ya?ml"


class Service(NamedTuple):
    """A hosted tool that no file of a repository can redirect."""

    name: str
    host: str | None
    source: str
    """Where its files, switches and commands are stated."""
    off: tuple[str, ...] = ()
    """Each way in which its file turns it off, as words of the form `dotted.key=pattern`."""


class Reader(NamedTuple):
    """A module with `destinations(launch)`. The strings after `module` are regular expressions."""

    module: str
    files: str = NEVER
    """Paths below the folder that they configure."""
    marker: str = ""
    """What a file of a common name must hold in order to be parsed."""
    keys: str = ""
    """The top-level keys of its JSON config. A package manifest that shares its name has none of them."""
    home: tuple[str, ...] = ()
    """Paths below the home folder."""
    variables: str = NEVER
    """Variables that show the tool to be in use."""
    command: str = NEVER
    """The start of a command line. Where other programs share its name, the arguments tell them apart."""
    program: str = ""
    """The name of its command, if `command` asks for arguments as well."""
    package: str = NEVER
    """Its packages, container images and installers."""
    action: str = NEVER
    follows_run: bool = False
    """Whether `spillgate run` redirects it by more than the shared base-URL variables."""
    service: Service | None = None

    def load(self) -> ModuleType:
        return import_module(f"spillgate.agents.{self.module}")
