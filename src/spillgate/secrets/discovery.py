"""Finding a repository's secret files, ignored ones too, without judging each of its names in Python."""

import os
import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from spillgate.repo.git import STATE_FOLDER, Repo, is_special
from spillgate.repo.folders import DEPENDENCY_FOLDERS
from spillgate.secrets.engine import MAX_CANDIDATES, Matcher, literal_matcher
from spillgate.secrets.names import NAME_HINTS, SecretFiles

_MOST_PATHSPECS = 100
_FEW_NAMES = 300


class Discovered(NamedTuple):
    """What was there at the time `taken`."""

    taken: float
    secret: list[str]
    unlistable: list[str]
    special: list[str]


class Discovery:
    """Dependency folders count as far as git does not ignore them, unless a glob names them."""

    def __init__(self, repo: Repo, secret_files: SecretFiles) -> None:
        self._repo = repo
        self._secret_files = secret_files
        named = {part for glob in secret_files.patterns for part in glob.split("/")}
        self._skipped = DEPENDENCY_FOLDERS - named if repo.is_git else frozenset()
        self._hints = {hint.encode() for hint in (*NAME_HINTS, *map(_hint, secret_files.patterns))}
        self._latest: Discovered | None = None

    def recent(self, seconds: float) -> Discovered:
        latest = self._latest
        return latest if latest and time.monotonic() - latest.taken < seconds else self.run()

    def run(self, seen: list[str] | None = None) -> Discovered:
        """`seen` collects the name of every file on the way."""
        found = Discovered(time.monotonic(), [], [], [])
        skipped: list[str] = []
        matcher, judged = None, 0
        for folder, names in self._walk(skipped, found):
            judged += len(names)
            if seen is not None:
                seen += [folder + name for name in names]
            if judged > _FEW_NAMES and b"" not in self._hints:
                matcher = matcher or literal_matcher(sorted(self._hints))
                names = _hinted(matcher, folder, names)
            found.secret.extend(filter(self._secret_files.is_secret, (folder + name for name in names)))
        found.secret.extend(filter(self._secret_files.is_secret, self._not_ignored(skipped)))
        found.secret.sort()
        self._latest = found
        return found

    def _walk(self, skipped: list[str], found: Discovered) -> Iterator[tuple[str, list[str]]]:
        """Each folder, ending in `/`, with the names of its files."""
        pending = [""]
        while pending:
            folder = pending.pop()
            try:
                entries = list(os.scandir(f"{self._repo.root}/{folder}"))
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                found.unlistable.append(folder.rstrip("/") or ".")
                continue
            files = [entry.name for entry in entries if entry.is_file(follow_symlinks=False)]
            for entry in filter(_is_no_plain_file, entries) if len(files) < len(entries) else ():
                name = entry.name
                if not entry.is_dir(follow_symlinks=False):
                    files.append(name)
                    found.special.extend([folder + name] if is_special(entry) else [])
                elif name in self._skipped and not self._secret_files.covers_folder(folder + name):
                    skipped.append(folder + name)
                elif name not in (".git", STATE_FOLDER):
                    pending.append(f"{folder}{name}/")
            yield folder, files

    def _not_ignored(self, folders: list[str]) -> list[str]:
        folders = [folder for folder in folders if not folder.endswith("__pycache__")]
        if not folders:
            return []
        if len(folders) <= _MOST_PATHSPECS:
            pathspecs = {f":(literal){folder}" for folder in folders}
        else:
            pathspecs = {f":(glob)**/{folder.rpartition('/')[2]}/**" for folder in folders}
        return self._repo.names(
            "ls-files", "-z", "-co", "--exclude-standard", "--deduplicate", "--", *pathspecs
        )


def _hinted(hints: Matcher, folder: str, names: list[str]) -> list[str]:
    """The names whose paths hold a hint."""
    text = os.fsencode("\0".join([folder, *names]))
    found = hints.search(text)
    places, done = [0], 0
    for _, _, end in found:
        places.append(places[-1] + text.count(0, done, end))
        done = end
    if 0 in places[1:] or len(found) >= MAX_CANDIDATES:  # The folder has one, or the search stopped short.
        return names
    return [names[place - 1] for place in dict.fromkeys(places[1:])]


def _is_no_plain_file(entry: "os.DirEntry[str]") -> bool:
    return not entry.is_file(follow_symlinks=False)


def _hint(glob: str) -> str:
    """Text that every path under the glob holds; empty if there is none."""
    plain = re.sub(r"\[.*\]|\\.", "*", glob)
    runs = [re.findall(r"[A-Za-z0-9_.-]+", part) for part in plain.split("/")]
    return max(next(filter(None, reversed(runs)), [""]), key=len)
