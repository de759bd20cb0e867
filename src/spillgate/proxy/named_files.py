"""A tool call that names a secret file counts as that file."""

import os
from pathlib import Path

from spillgate.proxy.call_arguments import mentions
from spillgate.proxy.settings import Settings
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.verdict import SecretClass

MAX_PATHS = 20_000
_REMEMBERED_CALLS = 20_000

Holds = dict[str, SecretClass]


class NamedFiles:
    def __init__(self, repo: Repo, secret_files: SecretFiles, settings: Settings) -> None:
        self._workspace = Repo(settings.copy, is_git=False) if settings.copy else repo
        self._root = os.path.join(self._workspace.root, "")
        self._start = os.fspath(settings.folder or self._root)
        self._secret_files = secret_files
        home = os.path.expanduser("~")
        # The repository too, for an agent in a scratch copy: it was cleared to read only the copy.
        self._private = tuple(os.path.join(each, "") for each in (home, os.path.realpath(home), repo.root))
        self._seen: dict[int, Holds] = {}

    def holds(self, calls: list[object]) -> Holds:
        """By rule. An agent sends its whole history each time, so answers are remembered."""
        if len(self._seen) > _REMEMBERED_CALLS:
            self._seen = {}
        seen = self._seen
        holds: Holds = {}
        for place, arguments in enumerate(calls, 1):
            key = hash((place, arguments if isinstance(arguments, str) else repr(arguments)))
            # The newest call has only just run, on files and links that may have changed.
            if key not in seen or place == len(calls):
                seen[key] = seen.get(key, {}) | self._judge_call(arguments)
            holds |= seen[key]
        return holds

    def _judge_call(self, arguments: object) -> Holds:
        names, if_present, entered = mentions(arguments)
        if (len(names) + len(if_present) + len(entered)) * (2 * len(entered) + 1) > MAX_PATHS:
            return {"tool-call-too-long": "unknown"}
        folders, current = {self._start}, self._start
        for folder in entered:
            current = _joined(current, folder)
            folders |= {current, _joined(self._start, folder)}
        paths: set[str] = set()
        for name in names | if_present:
            readings = {_joined(folder, name) for folder in folders}
            present = set(filter(os.path.lexists, readings))
            paths.update(map(os.path.realpath, present))
            paths.update(map(os.path.normpath, present or (readings if name in names else ())))
        return dict(filter(None, map(self._judge_path, paths)))

    def _judge_path(self, path: str) -> tuple[str, SecretClass] | None:
        folder = os.path.join(path, "")
        is_inside = folder.startswith(self._root)
        name = path[len(self._root) :].replace(os.sep, "/") if is_inside else self._workspace.relative(path)
        spelt = Path(path).as_posix().lstrip("/") if name is None else name
        # The second spelling stands for the files of a folder.
        if spelt and any(map(self._secret_files.is_secret, (spelt, f"{spelt}/*"))):
            return "tool-names-secret-file", "secret"
        is_private = folder.startswith(self._private) if name is None else name.startswith(f"{STATE_FOLDER}/")
        return ("tool-names-private-file", "unknown") if is_private else None


def _joined(folder: str, name: str) -> str:
    return os.path.join(folder, os.path.expanduser(name))
