"""Which source a piece of a request has. Nothing here looks at whether its text resembles a secret."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from spillgate.decision.gate import Gate
from spillgate.proxy.provenance import credentials, results
from spillgate.proxy.provenance.places import Place, Places
from spillgate.proxy.provenance.reads import (
    MOST_NAMES,
    Access,
    Folders,
    Reads,
    TooManyNames,
    Use,
    distinct,
    joined,
)
from spillgate.proxy.provenance.sweeps import swept
from spillgate.proxy.settings import Settings

_MOST_MATCHES = 2000
# More likely `event.key` or `process.env` than a file, unless there is such a file.
_ATTRIBUTE = re.compile(r"[\w$?!.]*[\w?!]\.(key|env)")
_SEARCHES = (Use.SEARCHES, Use.SWEEPS)


class Source(NamedTuple):
    """One that keeps a request local."""

    rule: str
    name: str | None = None


class Sources:
    def __init__(self, gate: Gate, settings: Settings) -> None:
        self.places = Places(gate, settings)
        self._serves_any_agent = not settings.one_job and settings.copy is None
        self._passed_variables = gate.policy.sandbox.env if settings.sandboxed else None

    def of_call(self, reads: Reads, result: str | None, beside: str = "") -> Iterator[Source]:
        """`result` is None if the request does not set it apart. It may then be in the text `beside`."""
        shown = result or beside
        may_have_output = result is None or reads.keeps_output or not results.is_empty(result, reads.echoed)
        if may_have_output:
            yield from self._credentials(reads)
        found_nothing = result is not None and results.is_not_found(result, reads.echoed)
        for access in reads.accesses:
            paths = _paths(access, present_only=found_nothing)
            if access.use is Use.LISTS:
                yield from self._listed(paths, shown)
                continue
            yield from self._opened(access, paths)
            if access.use in _SEARCHES and any(self.places.shows_home(at, shown) for at in paths):
                yield Source("tool-names-private-file", "~")
            if _is_too_wide(access, paths):
                above = [os.path.dirname(re.split(r"[*?\[]", os.path.normpath(p))[0]) for p in access.paths()]
                taken = access._replace(use=Use.TAKES, only=(os.path.basename(access.name),))
                yield from self._swept(taken, above, "")
            elif may_have_output and access.use in (Use.SWEEPS, Use.SWEEPS_HISTORY, Use.TAKES):
                yield from self._swept(access, paths, shown)

    def of_names(self, names: set[str], folders: Folders) -> Iterator[Source]:
        """For the files that a text says its lines are from."""
        # git gives names from the root, wherever it runs.
        folders = distinct((*folders, self.places.root))
        if len(names) > MOST_NAMES:
            raise TooManyNames
        for name in sorted(filter(str.isprintable, names), key=len):
            for path in (os.path.normpath(joined(folder, name)) for folder in folders):
                is_path = "/" in name or _looks_like_path(name) or os.path.isfile(path)
                if is_path and self.places.of(path) is Place.SECRET:
                    yield Source("text-from-secret-file", self.places.shown(path))
                    return

    def of_codex_folders(self, folders: list[str]) -> Iterator[Source]:
        """Codex has one setting for all repositories, so it comes here from those with other policies too."""
        for folder in folders if self._serves_any_agent else ():
            if os.path.isdir(folder) and not self.places.is_in_checkout(os.path.realpath(folder)):
                yield Source("other-repository", self.places.shown(folder))

    def file_read(self, reads: Reads) -> str | None:
        """The file that a call's result is most likely from."""
        for access in reads.accesses:
            for path in _paths(access, False) if access.use not in (Use.LISTS, Use.RUNS) else ():
                if os.path.isfile(path) or (access.use is Use.OPENS and not os.path.exists(path)):
                    return self.places.shown(path)
        return None

    def _credentials(self, reads: Reads) -> Iterator[Source]:
        passed = self._passed_variables
        for name in reads.variables:
            if passed is None or name in passed:
                yield Source("tool-fetches-credential", f"${name}")
        # A sandbox has no network, and no store of credentials.
        if reads.fetches and passed is None:
            yield Source("tool-fetches-credential")

    def _opened(self, access: Access, paths: list[str]) -> Iterator[Source]:
        places = {path: self.places.of(path) for path in paths}
        secret = [path for path in paths if places[path] is Place.SECRET]
        # A search of several files names each one that matches, so its result will tell.
        if secret and (access.use not in _SEARCHES or len(secret) == len(paths)):
            yield Source("tool-names-secret-file", self.places.shown(secret[0]))
            return
        # Every folder has a parent, so only the likeliest reading of `..` counts against the call.
        likely = paths[:1] if not access.name.strip("./") else paths
        for path in likely if access.use is not Use.RUNS else ():
            is_credential = self.places.is_reachable(path) and credentials.is_credential_file(path)
            if is_credential and (access.use is Use.OPENS or os.path.isfile(path)):
                yield Source("tool-fetches-credential", self.places.shown(path))
            elif places[path] is Place.PRIVATE:
                yield Source("tool-names-private-file", self.places.shown(path))

    def _listed(self, paths: list[str], result: str) -> Iterator[Source]:
        """Names are no secret, but those in a private folder are private."""
        for path in filter(os.path.isdir, filter(self.places.is_private, paths)):
            # Agents look in the folders above their work. That is private only if it went down elsewhere.
            if self.places.is_above_checkout(path):
                shown = (line.removesuffix(":") for line in result.split("\n", _MOST_MATCHES) if "/" in line)
                found = (
                    os.path.normpath(joined(at, name)) for name in shown for at in (path, self.places.start)
                )
                if not any(self._is_private_and_deep(each) for each in found if each.isprintable()):
                    continue
            yield Source("tool-names-private-file", self.places.shown(path))

    def _is_private_and_deep(self, path: str) -> bool:
        is_deep = not self.places.is_above_checkout(os.path.dirname(path))
        return is_deep and self.places.is_private(path) and os.path.lexists(path)

    def _swept(self, access: Access, folders: list[str], result: str) -> Iterator[Source]:
        for file in islice(swept(self.places, access, folders, result), 1):
            yield Source("text-from-secret-file", self.places.shown(file))


def _paths(access: Access, present_only: bool) -> list[str]:
    """Those that are there, or else those that the name would stand for."""
    readings = access.paths()
    present = list(filter(os.path.lexists, readings))
    if access.is_glob:
        patterns = (joined(glob.escape(folder), access.name) for folder in access.folders)
        matches = (path for pattern in patterns for path in glob.iglob(pattern))
        # `cat` and its like show nothing of a folder.
        present += islice(
            filter(os.path.isfile, matches) if access.use is Use.OPENS else matches, _MOST_MATCHES
        )
    if present or present_only:
        return list(dict.fromkeys(map(_normalised, present)))
    if access.use in (Use.OPENS, Use.SEARCHES) or _looks_like_path(access.name):
        return [os.path.normpath(reading.rstrip("*?")) for reading in readings]
    return []


def _normalised(path: str) -> str:
    # The system resolves link/.. by where the link leads, not by its spelling.
    return os.path.realpath(path) if ".." in path else os.path.normpath(path)


def _looks_like_path(name: str) -> bool:
    return ("/" in name or "." in name) and " " not in name and not _ATTRIBUTE.fullmatch(name)


def _is_too_wide(access: Access, paths: list[str]) -> bool:
    """Whether a glob may stand for more files than `paths`."""
    is_opened = access.use in (Use.OPENS, Use.MAY_OPEN)
    return is_opened and access.is_glob and ("**" in access.name or len(paths) >= _MOST_MATCHES)
