"""Listing one folder, and the folders whose names say that they hold no work of the project's own."""

import os
from collections.abc import Callable
from typing import NamedTuple

from spillgate.repo.git import STATE_FOLDER

DEPENDENCY_FOLDERS = frozenset(
    """
    node_modules bower_components jspm_packages .pnpm-store .yarn .npm .venv venv site-packages
    __pycache__ __pypackages__ .tox .nox .eggs .mypy_cache .pytest_cache .ruff_cache .hypothesis
    vendor .gradle .m2 .turbo .parcel-cache .cache Pods Carthage DerivedData .dart_tool .stack-work
    """.split()  # noqa: SIM905
)
BUILD_FOLDERS = frozenset(
    """
    build _build .build dist out target obj deps coverage htmlcov .next .nuxt .output .svelte-kit .angular
    .docusaurus _site .terraform .zig-cache zig-out cmake-build-debug cmake-build-release
    """.split()  # noqa: SIM905
)


class Folder(NamedTuple):
    """The names in a folder, by kind. git's and spillgate's own folders are left out."""

    files: list[str]
    folders: list[str]
    links: list[str]
    special: list[str]
    """Pipes, sockets and devices."""
    has_git: bool


Lister = Callable[[str], Folder]


def list_folder(path: str) -> Folder:
    """One that is gone is empty. Raises `OSError` for one that cannot be listed."""
    try:
        entries = list(os.scandir(path))
    except (FileNotFoundError, NotADirectoryError):
        entries = []
    files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
    folders: list[str] = []
    links: list[str] = []
    special: list[str] = []
    for entry in entries if len(files) < len(entries) else ():
        if not entry.is_file(follow_symlinks=False):
            kind = links if entry.is_symlink() else folders if entry.is_dir() else special
            kind.append(entry.name)
    with_git = [names for names in (files, folders, links) if ".git" in names]
    for names in with_git:
        names.remove(".git")
    if STATE_FOLDER in folders:
        folders.remove(STATE_FOLDER)
    return Folder(files, folders, links, special, bool(with_git))


def is_internal(name: str) -> bool:
    """Whether a root-relative name belongs to git or to spillgate, and so to no payload."""
    folded = f"/{name.lower()}/"
    return "/.git/" in folded or f"/{STATE_FOLDER}/" in folded
