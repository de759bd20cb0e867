"""What a folder stands for in a payload."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property

from spillgate.repo import STATE_FOLDER, Repo
from spillgate.secrets.names import SecretFiles, ignored_files


class Listing:
    """One look at a repository: the files that git does not ignore, and the ignored secret ones."""

    def __init__(self, repo: Repo, secret_files: SecretFiles) -> None:
        self._repo = repo
        self._secret_files = secret_files

    @cached_property
    def names(self) -> list[str]:
        return sorted(set(self._list(self._repo, "")))

    def under(self, folder: str) -> list[str]:
        # "0" is the character after "/".
        start, end = (bisect_left(self.names, folder + edge) for edge in "/0")
        names = self.names[start:end] if folder else self.names
        return [name for name in names if os.path.lexists(f"{self._repo.root}/{name}")]

    def _list(self, repo: Repo, prefix: str) -> Iterator[str]:
        for name in repo.files():
            if os.path.lexists(f"{repo.root}/{name}/.git"):
                yield from self._list(Repo(repo.root / name), f"{prefix}{name}/")
            elif not name.startswith(f"{STATE_FOLDER}/"):
                yield prefix + name
        yield from filter(self._secret_files.is_secret, (prefix + name for name in ignored_files(repo)))
