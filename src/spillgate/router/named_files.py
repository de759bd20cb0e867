"""The files that a tool call names. A call that names a secret file counts as that file."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from spillgate.repo import STATE_FOLDER, Repo
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.verdict import SecretClass

MAX_NAMES = 20_000
_REMEMBERED_CALLS = 20_000
_LONGEST_PATH = 1024
# Arguments that are written or shown, not opened. A name in one of them is a mere mention.
_PROSE = re.compile(
    r"(?i)contents?|(file_?)?text|(new|old)_?(str|string|text|source)|description|prompt|message|explanation"
    r"|justification|step|active_?form|plan|thought|summary|reason|question|title|subject"
)
_FOLDER_KEYS = ("workdir", "cwd", "working_directory", "directory")
_PATCH = re.compile(r"(?s)\*\*\* Begin Patch\n.*?(?:\n\*\*\* End Patch|\Z)")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* [\w ]+: (.+)")
_WORD = re.compile(r"""(?:\b[A-Za-z]:(?=[\\/]))?(?:\\ |[^\s"'`;|&<>(){}\[\]=,:@])+""")
_QUOTED = re.compile(r""""([^"\n]+)"|'([^'\n]+)'""")
_CHANGE_FOLDER = re.compile(r"""(?:\bcd|\bpushd|\s-C)\s+["']?([^\s"';|&)]+)""")
_HOME = re.compile(r"""\$HOME\b"?|\$\{HOME\}"?|%USERPROFILE%""")
# Code that is spelt like the name of a dotenv file.
_NOT_FILES = frozenset(("process.env", "import.meta.env"))

Holds = dict[str, SecretClass]


class NamedFiles:
    def __init__(self, repo: Repo, secret_files: SecretFiles, copy: Path | None = None) -> None:
        self._root = os.path.join(copy or repo.root, "")
        self._secret_files = secret_files
        self._repo = Repo(copy, is_git=False) if copy else repo
        # An agent in a scratch copy was not cleared to read the real repository.
        self._private = tuple(
            os.path.join(folder, "") for folder in (Path.home(), os.path.realpath(Path.home()), repo.root)
        )
        self._start = os.path.join(self._root, repo.relative(os.getcwd()) or "")
        self._seen: dict[int, Holds] = {}

    def holds(self, calls: list[object]) -> Holds:
        """By rule. An agent sends its whole history each time, so answers are remembered."""
        if len(self._seen) > _REMEMBERED_CALLS:
            self._seen = {}
        seen = self._seen
        holds: Holds = {}
        for arguments in calls:
            key = hash(arguments if isinstance(arguments, str) else repr(arguments))
            if key not in seen:
                seen[key] = self._judge_call(arguments)
            holds |= seen[key]
        return holds

    def _judge_call(self, arguments: object) -> Holds:
        if isinstance(arguments, str):
            with suppress(ValueError):
                arguments = json.loads(arguments)
        names, folders = set[str](), {self._root, self._start}
        for key, value in _strings(arguments):
            text = _HOME.sub("~", _PATCH.sub(_patched_files, value))
            names.update(_names_in(text))
            entered = [text] if key in _FOLDER_KEYS else _CHANGE_FOLDER.findall(text)
            for folder in entered:
                if len(folders) < MAX_NAMES:
                    folders |= {os.path.normpath(_joined(above, folder)) for above in folders}
        if len(names) * len(folders) > MAX_NAMES:
            return {"tool-call-too-long": "unknown"}
        paths = {_joined(folder, name) for folder in folders for name in names}
        targets = {os.path.realpath(path) for path in paths if os.path.lexists(path)}
        return dict(filter(None, map(self._judge_path, {*map(os.path.normpath, paths), *targets})))

    def _judge_path(self, path: str) -> tuple[str, SecretClass] | None:
        folder = os.path.join(path, "")
        is_inside = folder.startswith(self._root)
        name = path[len(self._root) :].replace(os.sep, "/") if is_inside else self._repo.relative(path)
        spelt = Path(path).as_posix().lstrip("/") if name is None else name
        # The second spelling stands for the files of a folder.
        if spelt and any(map(self._secret_files.is_secret, (spelt, f"{spelt}/*"))):
            return "tool-names-secret-file", "secret"
        is_private = folder.startswith(self._private) if name is None else name.startswith(f"{STATE_FOLDER}/")
        return ("tool-names-private-file", "unknown") if is_private else None


def _strings(node: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(node, dict):
        for inner_key, value in node.items():
            yield from _strings(value, inner_key)
    elif isinstance(node, list):
        for item in node:
            yield from _strings(item, key)
    elif isinstance(node, str) and not _PROSE.fullmatch(key):
        yield key, node


def _patched_files(patch: re.Match[str]) -> str:
    return " ".join(f'"{name}"' for name in _PATCHED_FILE.findall(patch[0]))


def _names_in(text: str) -> set[str]:
    """The text as one path, and each word or quoted part of it as a command."""
    parts = {text, *_WORD.findall(text), *map("".join, _QUOTED.findall(text))}
    names = {part.replace("\\ ", " ").replace("\\", "/") for part in parts if len(part) <= _LONGEST_PATH}
    names = {name for name in names if "\n" not in name and not name.endswith(tuple(_NOT_FILES))}
    return (names | {name.rstrip("*?") for name in names}) - {""}


def _joined(folder: str, name: str) -> str:
    return os.path.join(folder, os.path.expanduser(name))
