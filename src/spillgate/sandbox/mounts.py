"""The sandbox's file system, as bubblewrap's options. It is empty apart from what is added here."""

import os
from pathlib import Path
from typing import NamedTuple


class _Entry(NamedTuple):
    options: tuple[str | Path, ...]
    """All but the last one, which is the path inside."""
    is_real: bool = False
    """It shows the machine's own files, so something in it may need hiding."""


class MountTable:
    def __init__(self, scratch: Path) -> None:
        self._empty_file = scratch / "empty"
        self._empty_file.touch()
        self._placed: dict[Path, _Entry] = {}
        self._shown: set[Path] = set()
        self._hidden: set[Path] = set()
        self._links: dict[Path, str] = {}

    def show(self, path: Path) -> None:
        """Read-only at its own path, with the links that lead to it."""
        if os.path.exists(path):
            self._shown.add(self.keep_links(path))

    def reveal(self, path: Path) -> None:
        """Like `show`, and it undoes an earlier `hide` of this very path."""
        self.show(path)
        self._hidden.discard(Path(os.path.realpath(path)))

    def keep_links(self, path: Path) -> Path:
        """Where an existing path leads. The links on the way will be in the sandbox too."""
        reached = Path("/")
        for part in path.parts[1:]:
            step = reached.parent if part == ".." else reached / part
            if step.is_symlink():
                self._links[step] = os.readlink(step)
                step = self.keep_links(reached / self._links[step])
            reached = step
        return reached

    def hide(self, path: Path) -> None:
        """Empty, even if it or a folder above it is shown."""
        if os.path.exists(path) and not os.path.islink(path):
            self._hidden.add(Path(os.path.realpath(path)))

    def place(self, source: Path, path: Path, *, writable: bool, is_real: bool = False) -> None:
        self._placed[path] = _Entry(("--bind" if writable else "--ro-bind", source), is_real)

    def make_empty(self, folder: Path) -> None:
        self._placed[folder] = _Entry(("--tmpfs",))

    def real_paths(self) -> list[Path]:
        """Where the machine's own files can be seen."""
        return [*self._shown, *(path for path, entry in self._placed.items() if entry.is_real)]

    def options(self) -> list[str]:
        entries = {Path("/proc"): _Entry(("--proc",)), Path("/dev"): _Entry(("--dev",))}
        for path in sorted({*self._placed, *self._shown, *self._hidden, *self._links}):
            above = next((entries[each] for each in path.parents if each in entries), None)
            if entry := self._entry(path, above):
                entries[path] = entry
        return [os.fspath(word) for path, entry in entries.items() for word in (*entry.options, path)]

    def _entry(self, path: Path, above: _Entry | None) -> _Entry | None:
        is_visible = above is not None and above.is_real
        placed = self._placed.get(path)
        if path in self._hidden and (placed is None or placed.is_real):
            empty = ("--tmpfs",) if path.is_dir() else ("--ro-bind", self._empty_file)
            return _Entry(empty) if is_visible else None
        if placed or is_visible:
            return placed
        if path in self._shown:
            return _Entry(("--ro-bind", path), is_real=True)
        # A link may only be made where the sandbox has a folder of its own.
        is_own = above is None or above.options == ("--tmpfs",)
        return _Entry(("--symlink", self._links[path])) if is_own else None
