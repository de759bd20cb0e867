"""What a tool call reads, as far as its arguments tell."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

Folders = tuple[str, ...]
"""Each folder that a command may be running in, the likeliest first."""

_MOST_FOLDERS = 8
_LONGEST_PATH = 1024
MOST_NAMES = 20_000
_HOME = re.compile(r"^(?:\$HOME\b|\$\{HOME\}|%USERPROFILE%|\$env:USERPROFILE)")


class TooManyNames(Exception):
    """More than could be looked up in good time."""


class Use(Enum):
    OPENS = auto()
    """The name is certainly a path."""
    MAY_OPEN = auto()
    """It is a word that some program is given."""
    RUNS = auto()
    """It is not shown: a program, the value of a variable, or the target of a link."""
    LISTS = auto()
    """Only names are shown."""
    SEARCHES = auto()
    """Lines that match are shown, each after the name of its file."""
    SWEEPS = auto()
    """Text of the files under it may be shown, without their names."""
    SWEEPS_HISTORY = auto()
    """The same, for what git has of them."""
    TAKES = auto()
    """The files under it that have certain names are shown."""


class Access(NamedTuple):
    use: Use
    name: str
    folders: Folders
    is_glob: bool = False
    only: tuple[str, ...] = ()
    """Globs of the names that it sweeps or takes. Without any, it is all of them."""
    skip: tuple[str, ...] = ()

    def paths(self) -> list[str]:
        return list(dict.fromkeys(joined(folder, self.name) for folder in self.folders))


@dataclass
class Reads:
    folders: Folders
    """Where the call ends up."""
    accesses: dict[Access, None] = field(default_factory=dict)
    variables: list[str] = field(default_factory=list)
    """The variables with credentials that it shows."""
    echoed: set[str] = field(default_factory=set)
    """The lines that it prints by itself if its variables are empty."""
    fetches: bool = False
    """Whether it asks a program or a store for a credential."""
    keeps_output: bool = False
    """Whether it puts output in a file or a variable, so that an empty result proves nothing."""

    def add(self, access: Access) -> None:
        if len(self.accesses) >= MOST_NAMES:
            raise TooManyNames
        if 0 < len(access.name) <= _LONGEST_PATH and access.name.isprintable():
            self.accesses[access] = None


def joined(folder: str, name: str) -> str:
    name = name.replace("\\", "/")
    return os.path.join(folder, os.path.expanduser(_HOME.sub("~", name)) if name[:1] in "~$%" else name)


def entered(folders: Folders, name: str) -> Folders:
    """Where a `cd` leads. If no such folder is there, it may have failed or the folder may be gone."""
    targets = [os.path.normpath(joined(folder, name)) for folder in folders]
    present = list(filter(os.path.isdir, targets))
    # Every folder has a parent, so that is no sign of where the command ran. The first is the likeliest.
    return distinct((present[:1] if name.startswith("..") else present) or [*targets, *folders])


def distinct(folders: Iterable[str]) -> Folders:
    return tuple(dict.fromkeys(folders))[:_MOST_FOLDERS]
