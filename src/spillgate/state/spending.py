"""How many tokens the remote has been used for today, by every router of a repository and its worktrees."""

import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from spillgate.repo.git import Repo
from spillgate.state.folder import open_private, private_folder, shared_folder
from spillgate.state.records import timestamp


class Spending:
    """A file for each day in UTC, with a line for each reply. Appending needs no lock."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._unwritten = 0

    def add(self, tokens: int) -> None:
        """What cannot be written is written with the next reply, and counts until then."""
        self._unwritten += tokens
        with suppress(OSError):
            with open(self._open(), "ab") as file:
                file.write(b"\n%d" % self._unwritten)
            self._unwritten = 0

    def today(self) -> int | None:
        """None if the count cannot be read."""
        try:
            with open(self._open(), "rb") as file:
                return sum(map(int, file.read().split())) + self._unwritten
        except (OSError, ValueError):
            return None

    @cached_property
    def _folder(self) -> Path:
        return shared_folder(self._repo)

    def _open(self) -> int:
        path = self._folder / f"tokens-{timestamp()[:10]}"
        if not path.exists():
            for earlier in private_folder(self._folder).glob("tokens-*"):
                if earlier.name < path.name:
                    earlier.unlink(missing_ok=True)
        return open_private(path, os.O_APPEND)
