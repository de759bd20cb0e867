"""Which files a repository has: what is on disk, sorted by what git makes of it."""

import os
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from stat import S_ISDIR
from typing import NamedTuple

from spillgate.repo.folders import DEPENDENCY_FOLDERS, Lister, is_internal, list_folder
from spillgate.repo.git import Repo, split_names

_NOT_IGNORED = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--deduplicate")


class Inventory(NamedTuple):
    """Root-relative names, each list in order."""

    files: list[str]
    """What is on disk and not ignored. Links, pipes and folders that cannot be listed are among them."""
    ignored: list[str]
    """Ignored files and links outside dependency folders."""
    dependency_folders: list[str]
    """The ignored ones, such as `.venv` or `vendor/bundle`. They were not entered."""
    links: list[str]
    """Those of `files` and `ignored` that are symbolic links."""
    submodules: list[str]
    """The roots of submodules and of other repositories that are nested in this one and not ignored."""


def take_inventory(
    repo: Repo,
    with_submodules: bool = True,
    lister: Lister = list_folder,
    meanwhile: Callable[[], object] = tuple,
) -> Inventory:
    """`meanwhile` is called while git walks the tree, before we do. Raises `GitError`."""
    if not repo.is_git:
        meanwhile()
        found, unreadable = _walk(repo, lister, lambda _: True)
        return _in_order(found._replace(files=found.files + unreadable))
    with repo.running(*_NOT_IGNORED) as output:
        meanwhile()
        listed = cache(lambda: sorted(split_names(output().replace(b"/\0", b"\0"))))
        found, unreadable = _walk(repo, lister, lambda folder: bool(names_under(listed(), folder)))
        whole, ignored_roots = _sorted_by_git(repo, found, listed())
    # git passes over pipes and the folders that it cannot open, which must not pass as clean.
    whole.files.extend(set(repo.not_ignored(unreadable)).difference(whole.files) if unreadable else ())
    for root in whole.submodules + ignored_roots if with_submodules else ():
        inner = take_inventory(Repo.other(repo.root / root), lister=lister)
        if root in ignored_roots:
            inner = inner._replace(files=[], ignored=inner.files + inner.ignored, submodules=[])
        for names, added in zip(whole, inner, strict=True):
            names += [f"{root}/{name}" for name in added]
    return _in_order(whole)


def names_under(names: list[str], folder: str) -> list[str]:
    """Of `names`, which are in order."""
    # "0" is the character after "/".
    return names[bisect_left(names, f"{folder}/") : bisect_left(names, f"{folder}0")] if folder else names


def _walk(repo: Repo, lister: Lister, has_listed_files: Callable[[str], bool]) -> tuple[Inventory, list[str]]:
    """All that is on disk as `files`, ignored or not, and apart from them what cannot be read."""
    found = Inventory([], [], [], [], [])
    unreadable: list[str] = []
    pending = [("", False)]
    while pending:
        name, is_dependency = pending.pop()
        if is_dependency and not has_listed_files(name):
            found.dependency_folders.append(name)
            continue
        prefix = name and f"{name}/"
        try:
            folder = lister(f"{repo.root}/{prefix}")
        except OSError:
            unreadable.append(name or ".")
            continue
        if folder.has_git and name and repo.is_git and not has_listed_files(name):
            found.submodules.append(name)
            continue
        if name and "pyvenv.cfg" in folder.files and not has_listed_files(name):
            found.dependency_folders.append(name)
            continue
        found.files.extend([] if is_dependency and repo.is_git else [prefix + each for each in folder.files])
        found.files.extend(prefix + each for each in folder.links)
        found.links.extend(prefix + each for each in folder.links)
        unreadable += [prefix + each for each in folder.special]
        pending += [(prefix + each, is_dependency or each in DEPENDENCY_FOLDERS) for each in folder.folders]
    return found, unreadable


def _sorted_by_git(repo: Repo, found: Inventory, listed: list[str]) -> tuple[Inventory, list[str]]:
    """The inventory without what is in other repositories, and the roots of those that git ignores."""
    known, on_disk = set(listed), set(found.files)
    # Where git and the file system spell a name differently, as on macOS, only a look can tell.
    absent = {name for name in known - on_disk if not _is_file(repo, name)}
    # git lists a submodule as one name, even one that has lost its git folder.
    submodules = [
        name for name in absent if os.path.isdir(repo.root / name) and not names_under(listed, name)
    ]
    inside = tuple(f"{root}/" for root in submodules)
    ignored, dependency_folders, links, ignored_roots = (
        [name for name in names if not f"{name}/".startswith(inside)]
        for names in (on_disk - known, found.dependency_folders, found.links, found.submodules)
    )
    files = [name for name in listed if name not in absent]
    return Inventory(files, ignored, dependency_folders, links, submodules), ignored_roots


def _is_file(repo: Repo, name: str) -> bool:
    """Anything but a folder. What cannot be looked at counts, so that it is found to be unreadable."""
    try:
        return not S_ISDIR(os.lstat(f"{repo.root}/{name}").st_mode)
    except OSError as error:
        return not isinstance(error, FileNotFoundError | NotADirectoryError)


def _in_order(inventory: Inventory) -> Inventory:
    files = inventory.files
    if is_internal("/".join(files)):
        files = [name for name in files if not is_internal(name)]
    return Inventory(*map(sorted, inventory._replace(files=files)))
