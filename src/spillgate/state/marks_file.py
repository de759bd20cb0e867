"""The SQLite file that holds the marks: where it is, how it is made, and what to say when it fails."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from spillgate.display import printable
from spillgate.errors import SpillgateError
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.state.folder import open_private, private_folder, shared_folder

_NAME = "marks.sqlite3"
_VERSION = 1
_SCHEMA = f"""
    CREATE TABLE marks (digest BLOB PRIMARY KEY, cause TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE remote_state (digest BLOB UNIQUE);
    PRAGMA user_version = {_VERSION};
    PRAGMA journal_mode = WAL;
"""
# Version 0.1 kept one of these in each worktree.
_EARLIER_FILE = f"{STATE_FOLDER}/conversations.sqlite3"
_UNWRITTEN = "unwritten-"
_WAIT_S = 5


class MarksUnavailable(SpillgateError):
    """Nobody can tell which conversations are held, so every request stays local."""

    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(printable(f"{problem}, so every request stays local. {remedy}"))


class MarksFile:
    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._folder = shared_folder(repo)
        self._path = self._folder / _NAME
        self._lock_path = self._folder / "marks.lock"
        self._flag = self._folder / f"{_UNWRITTEN}{os.urandom(4).hex()}"

    def connect(self) -> sqlite3.Connection:
        """Makes the file if need be, and moves into it what version 0.1 stored."""
        private_folder(self._folder)
        with FileLock(self._lock_path, timeout=_WAIT_S, mode=0o600):
            if not os.path.lexists(self._path):
                self._create()
            database = _open(self._path)
            try:
                self._require_known_version(database)
                database.execute("PRAGMA synchronous = NORMAL")
                for earlier in self._earlier_files():
                    _import(earlier, database)
            except BaseException:
                database.close()
                raise
        return database

    def inode(self) -> int:
        try:
            return self._path.stat().st_ino
        except FileNotFoundError:
            return 0

    def check(self) -> None:
        """Reads every page. Raises `MarksUnavailable`."""
        for path in filter(os.path.lexists, (self._path, *self._earlier_files())):
            try:
                with closing(_open(path)) as database:
                    if path == self._path:
                        self._require_known_version(database)
                    else:
                        database.execute("SELECT 1 FROM kept_local, remote_state LIMIT 1")
                    if database.execute("PRAGMA quick_check(1)").fetchall() != [("ok",)]:
                        raise sqlite3.DatabaseError
            except (sqlite3.Error, OSError) as error:
                raise _failure(path, error) from None
        if self._folder.is_dir():
            self.require_none_lost()

    def note_unwritten(self) -> None:
        """Leaves a flag for other routers, and for the next one. An empty file fits on a full disk."""
        try:
            self._flag.touch()
        except OSError:
            # There is no inode left either, and a new name needs none.
            with suppress(OSError):
                self._lock_path.rename(self._flag)

    def note_written(self) -> None:
        self._flag.unlink(missing_ok=True)

    def require_none_lost(self) -> None:
        if any(name.startswith(_UNWRITTEN) for name in os.listdir(self._folder)):
            raise MarksUnavailable(
                f"a router could not write a conversation's mark to {self._path}",
                "Free some disk space. If that router has stopped, end the agent sessions that used it, "
                f"then delete {self._folder / _UNWRITTEN}*",
            )

    def failure(self, error: Exception) -> MarksUnavailable:
        return _failure(self._path, error)

    def _create(self) -> None:
        """Whole or not at all, so that an empty file is always a damaged one."""
        draft = self._path.with_suffix(".new")
        _delete(draft)
        _delete(self._path)
        os.close(open_private(draft))
        with closing(sqlite3.connect(draft)) as database:
            database.executescript(_SCHEMA)
        draft.rename(self._path)

    def _require_known_version(self, database: sqlite3.Connection) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > _VERSION:
            raise MarksUnavailable(f"a newer spillgate wrote {self._path}", "Upgrade spillgate")
        if version < _VERSION:
            raise sqlite3.DatabaseError

    def _earlier_files(self) -> list[Path]:
        files = (root / _EARLIER_FILE for root in {self._repo.root, *self._repo.worktrees()})
        # A repository could commit a link here, to have its neighbour's file deleted.
        return [file for file in files if file.is_file() and not file.parent.is_symlink()]


def _open(path: Path) -> sqlite3.Connection:
    # Not with open_private: closing any descriptor of a file drops this process's SQLite locks on it.
    if path.is_symlink() or not path.is_file():
        raise sqlite3.DatabaseError
    return sqlite3.connect(path, timeout=_WAIT_S, check_same_thread=False)


def _import(earlier: Path, database: sqlite3.Connection) -> None:
    try:
        with closing(_open(earlier)) as source:
            marks = source.execute("SELECT digest FROM kept_local").fetchall()
            state = source.execute("SELECT digest FROM remote_state ORDER BY rowid").fetchall()
    except sqlite3.Error as error:
        raise _failure(earlier, error) from None
    with database:
        database.executemany("INSERT OR IGNORE INTO marks VALUES (?, '')", marks)
        database.executemany("INSERT OR IGNORE INTO remote_state VALUES (?)", state)
    _delete(earlier)


def _delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _failure(path: Path, error: Exception) -> MarksUnavailable:
    # SQLITE_ERROR is its answer to a missing table.
    is_damaged = type(error) is sqlite3.DatabaseError or getattr(error, "sqlite_errorcode", 0) == 1
    if is_damaged:
        return MarksUnavailable(
            f"{path}, which says which conversations are held, is damaged",
            "End the agent sessions that began before now and do not resume them, then delete that file",
        )
    cause = error.strerror if isinstance(error, OSError) else error
    return MarksUnavailable(
        f"{path} cannot be used ({cause or 'another process holds its lock'})",
        "Free some disk space, or make its folder writable",
    )
