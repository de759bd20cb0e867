"""Which conversations must stay local, and which state the remote issued. Only hashes are kept."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from spillgate.state.folder import open_private, state_folder

MAX_REMOTE_STATE = 100_000
_NAME = "conversations.sqlite3"
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS kept_local (digest BLOB PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS remote_state (digest BLOB UNIQUE);
"""
_FAILURES = (sqlite3.Error, OSError)


class Conversations:
    """On disk, so memory stays flat and a mark outlives the router. A failure keeps requests local."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._lost_a_mark = False

    def keep_local(self, ids: Collection[str]) -> None:
        """For good: a summary can carry a secret in a form that no pattern matches."""
        if not ids:
            return
        try:
            with self._transaction() as database:
                database.executemany("INSERT OR IGNORE INTO kept_local VALUES (?)", _rows(ids))
        except _FAILURES:
            self._lost_a_mark = True

    def is_kept_local(self, ids: Collection[str]) -> bool:
        try:
            return bool(ids) and (self._lost_a_mark or any(self._look_up("kept_local", ids)))
        except _FAILURES:
            return True

    def note_remote_state(self, values: Collection[str]) -> None:
        try:
            with self._transaction() as database:
                database.executemany("INSERT OR REPLACE INTO remote_state VALUES (?)", _rows(values))
                database.execute(
                    "DELETE FROM remote_state WHERE rowid <= (SELECT max(rowid) FROM remote_state) - ?",
                    (MAX_REMOTE_STATE,),
                )
        except _FAILURES:
            # State that was not noted counts as local.
            return

    def is_remote_state(self, values: Collection[str]) -> bool:
        try:
            return all(self._look_up("remote_state", values))
        except _FAILURES:
            return False

    def close(self) -> None:
        with self._lock:
            if self._database:
                self._database.close()
                self._database = None

    def _look_up(self, table: str, values: Collection[str]) -> list[bool]:
        query = f"SELECT 1 FROM {table} WHERE digest = ?"
        with self._transaction() as database:
            return [bool(database.execute(query, row).fetchall()) for row in _rows(values)]

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            self._database = self._database or self._open()
            with self._database:
                yield self._database

    def _open(self) -> sqlite3.Connection:
        path = state_folder(self._root) / _NAME
        # SQLite does not wait for another process while it turns its log on.
        with FileLock(path.with_suffix(".lock"), timeout=5, mode=0o600):
            os.close(open_private(path))
            database = sqlite3.connect(path, timeout=5, check_same_thread=False)
            database.executescript(_SCHEMA)
        return database


def _rows(values: Collection[str]) -> list[tuple[bytes]]:
    return [(hashlib.sha256(value.encode(errors="surrogatepass")).digest(),) for value in values]
