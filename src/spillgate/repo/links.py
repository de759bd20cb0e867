"""Where a repository's names lead."""

import os

from spillgate.repo.git import Repo


class Links:
    """It remembers the folders that have no link on their way, as resolving is slow. Use it for one look."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._root = f"{repo.root}/"
        self._is_direct = {"": True}

    def target(self, name: str) -> str | None:
        """The root-relative name of the file itself, or None if that is outside the repository."""
        if name.startswith("/"):
            return None
        if self._leads_directly(name):
            return name
        return self._repo.relative(os.path.realpath(os.path.join(self._root, name)))

    def _leads_directly(self, name: str) -> bool:
        folder, _, last = name.rpartition("/")
        if folder not in self._is_direct:
            self._is_direct[folder] = self._leads_directly(folder)
        # Windows has junctions and short names too.
        if not self._is_direct[folder] or last in ("", ".", "..") or os.name == "nt":
            return False
        return not os.path.islink(self._root + name)
