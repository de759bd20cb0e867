"""gitignore globs, matched as `git check-ignore` matches them."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import accumulate, groupby
from operator import attrgetter
from typing import NamedTuple

_NEVER = "(?!)"
_TOKEN = r"(?s)\\.|\[[!^]?+\]?+(?:\[:\w*:\]|\\.|[^\]\\])*+\]|\*+|."
_BRACKET_MEMBER = r"(?s)\[:(\w*):\]|(\\.|.)(?:-(\\.|.))?"
_CLASSES = {
    "alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "blank": " \t", "cntrl": "\0-\x1f\x7f", "digit": "0-9",
    "graph": "!-~", "lower": "a-z", "print": " -~", "punct": r"!-/:-@\[-`{-~", "space": " \t\n\r",
    "upper": "A-Z", "xdigit": "0-9a-fA-F",
}  # fmt: skip

_Joined = list[tuple[re.Pattern[str], bool]]


class _Glob(NamedTuple):
    regex: str
    negated: bool
    folders_only: bool


class GlobSet:
    """A list of globs, matched without regard to case or Unicode form."""

    def __init__(self, patterns: Iterable[str]) -> None:
        globs = [_translate(pattern) for pattern in patterns][::-1]
        self._folder = _joined(globs)
        files = [glob for glob in globs if not glob.folders_only]
        self._file = _joined(files) if len(files) < len(globs) else self._folder
        self._covered_folders = {"": False}

    def matches(self, path: str) -> bool:
        return self.verdict(path) is True

    def verdict(self, path: str) -> bool | None:
        """True if a glob covers the file, False if a `!` glob takes it out, None if none speaks of it."""
        path = unicodedata.normalize("NFC", path)
        return self.covers_folder(path.rpartition("/")[0]) or _last_match(self._file, path)

    def covers_folder(self, folder: str) -> bool:
        """As in git, no `!` glob reaches a file under a covered folder."""
        known = self._covered_folders.get(folder)
        if known is None:
            if len(self._covered_folders) > 100_000:
                self._covered_folders = {"": False}
            steps = _ancestry(unicodedata.normalize("NFC", folder))
            known = self._covered_folders[folder] = any(_last_match(self._folder, step) for step in steps)
        return known


class Allowlist:
    """Globs that let files out, so each doubt goes the other way than in a `GlobSet`.

    A glob admits only its exact case, and a `!` glob always holds back what it names, even under
    a folder that an earlier glob admits.
    """

    def __init__(self, patterns: Iterable[str]) -> None:
        self._globs = [
            (re.compile(glob.regex, re.DOTALL | (re.IGNORECASE if glob.negated else 0)), glob)
            for glob in map(_translate, patterns)
        ][::-1]

    def admits(self, path: str) -> bool:
        steps = _ancestry(unicodedata.normalize("NFC", path))
        for regex, glob in self._globs:
            if any(map(regex.fullmatch, steps[:-1] if glob.folders_only else steps)):
                return not glob.negated
        return False


def literal_glob(path: str) -> str:
    """The glob that matches just this root-relative path."""
    escaped = re.sub(r"[*?\[\\{}|^$+]|^[!#~ ]| $", r"\\\g<0>", path)
    return escaped if "/" in path else f"/{escaped}"


def can_match(pattern: str) -> bool:
    return _NEVER not in _translate(pattern).regex


def _ancestry(path: str) -> list[str]:
    return list(accumulate(path.split("/"), "{}/{}".format))


def _joined(globs: list[_Glob]) -> _Joined:
    """One expression for each run of globs of one sign. With a group for each glob, `re` is quadratic."""
    return [
        (re.compile("|".join(glob.regex for glob in run), re.DOTALL | re.IGNORECASE), not negated)
        for negated, run in groupby(globs, attrgetter("negated"))
    ]


def _last_match(globs: _Joined, path: str) -> bool | None:
    for expression, covers in globs:
        if expression.fullmatch(path):
            return covers
    return None


def _translate(pattern: str) -> _Glob:
    negated = pattern.startswith("!")
    tokens = re.findall(_TOKEN, unicodedata.normalize("NFC", pattern[negated:]))
    while tokens[-1:] == [" "]:
        tokens.pop()
    folders_only = tokens[-1:] == ["/"]
    tokens = tokens[: len(tokens) - folders_only]
    if not tokens or pattern.startswith("#"):
        return _Glob(_NEVER, negated, folders_only)
    regex = "" if any("/" in token for token in tokens) else "(?:.*/)?"
    segments: list[list[str]] = [[]]
    for token in tokens[tokens[0] == "/" :]:
        if token in ("/", "\\/"):
            segments.append([])
        else:
            segments[-1].append(token)
    for segment in segments:
        last = segment is segments[-1]
        if len(segment) == 1 and segment[0].startswith("**"):
            regex += ".+" if last else "(?:.*/)?"
        else:
            regex += _segment(segment) + ("" if last else "/")
    return _Glob(regex, negated, folders_only)


def _segment(tokens: list[str]) -> str:
    runs = [""]
    for token in tokens:
        if token.startswith("*"):
            runs.append("")
        else:
            runs[-1] += _one_character(token)
    if len(runs) == 1:
        return runs[0] or _NEVER
    # Atomic groups keep many stars from backtracking into each other.
    return runs[0] + "".join(f"(?>[^/]*?{run})" for run in runs[1:-1]) + "[^/]*" + runs[-1]


def _one_character(token: str) -> str:
    if token in ("[", "\\"):
        return _NEVER
    if token == "?":
        return "[^/]"
    if not token.startswith("["):
        return re.escape(token[-1])
    negated = token[1] in "!^"
    members = ""
    for name, low, high in re.findall(_BRACKET_MEMBER, token[1 + negated : -1]):
        if not low and name not in _CLASSES:
            return _NEVER
        members += _CLASSES[name] if name else re.escape(low[-1])
        if high and high[-1] > low[-1]:
            members += "-" + re.escape(high[-1])
    return f"(?!/)[{'^' * negated}{members}]"
