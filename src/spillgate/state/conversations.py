"""Marks that keep conversations local, and the state that the remote issued. Only digests are kept."""

import hashlib
import sqlite3
import threading
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress

from spillgate.errors import SpillgateError
from spillgate.repo.git import Repo
from spillgate.state.marks_file import MarksFile, MarksUnavailable

MAX_REMOTE_STATE = 100_000
_VALUES_PER_QUERY = 900


class Conversations:
    """Thread-safe, and shared with other processes. It is on disk, so memory stays flat.

    A mark is on a key: a conversation's id, or a fingerprint of an answer. Its cause is the id of a decision.
    """

    def __init__(self, repo: Repo) -> None:
        self._file = MarksFile(repo)
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._inode = 0
        self._unwritten: dict[bytes, str] = {}

    def mark(self, keys: Collection[str], cause: str) -> None:
        """A key keeps its first cause. Until the marks are written, `causes` fails for every router."""
        if not keys:
            return
        with self._lock:
            self._unwritten = dict.fromkeys(map(_digest, keys), cause) | self._unwritten
        try:
            with self._transaction():
                pass
        except MarksUnavailable:
            self._file.note_unwritten()

    def causes(self, keys: Collection[str]) -> dict[str, str]:
        """Of the keys that are marked. An imported mark has the cause "". Raises `MarksUnavailable`."""
        with self._transaction():
            self._file.require_none_lost()
        return self._look_up("SELECT digest, cause FROM marks", keys)

    def has_marks(self) -> bool:
        """True in doubt."""
        try:
            with self._transaction() as database:
                return bool(database.execute("SELECT 1 FROM marks LIMIT 1").fetchall())
        except MarksUnavailable:
            return True

    def unmark(self, keys: Collection[str]) -> None:
        with suppress(MarksUnavailable):
            if marked := self._look_up("SELECT digest, cause FROM marks", keys):
                with self._transaction() as database:
                    database.executemany("DELETE FROM marks WHERE digest = ?", _rows(marked))

    @contextmanager
    def releasing(self, cause: str) -> Iterator[bool]:
        """Whether the cause has marks. They are lifted unless the block fails."""
        with self._transaction() as database:
            deleted = database.execute("DELETE FROM marks WHERE cause = ? AND cause != ''", (cause,))
            yield deleted.rowcount > 0

    def note_remote_state(self, values: Collection[str]) -> None:
        # State that was not noted counts as local.
        with suppress(MarksUnavailable), self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO remote_state VALUES (?)", _rows(values))
            database.execute(
                "DELETE FROM remote_state WHERE rowid <= (SELECT max(rowid) FROM remote_state) - ?",
                (MAX_REMOTE_STATE,),
            )

    def remote_state(self, values: Collection[str]) -> set[str]:
        """Those of the values that the remote issued."""
        try:
            return set(self._look_up("SELECT digest, '' FROM remote_state", values))
        except MarksUnavailable:
            return set()

    def close(self) -> None:
        if self._unwritten:
            with suppress(MarksUnavailable), self._transaction():
                pass
        with self._lock:
            self._disconnect()

    def _look_up(self, select: str, keys: Collection[str]) -> dict[str, str]:
        """A few at a time, so that a large request does not keep the lock from a small one."""
        by_digest = {_digest(key): key for key in keys}
        digests = list(by_digest)
        found: dict[str, str] = {}
        for start in range(0, len(digests), _VALUES_PER_QUERY):
            some = digests[start : start + _VALUES_PER_QUERY]
            with self._transaction() as database:
                rows = database.execute(f"{select} WHERE digest IN ({','.join('?' * len(some))})", some)
                found |= {by_digest[digest]: value for digest, value in rows}
        return found

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            try:
                database = self._connected()
                if self._unwritten:
                    _write_marks(database, self._unwritten)
                    self._unwritten = {}
                    self._file.note_written()
                with database:
                    yield database
            except (sqlite3.Error, OSError) as error:
                self._disconnect()
                raise self._file.failure(error) from None

    def _connected(self) -> sqlite3.Connection:
        # Once the file is deleted, as the remedy for damage says, other routers write to a new one.
        if self._database is None or self._file.inode() != self._inode:
            self._disconnect()
            self._database = self._file.connect()
            self._inode = self._file.inode()
        return self._database

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
            self._database = None


def marks_problem(repo: Repo) -> str | None:
    """What is wrong with the stored marks, with the remedy. It creates no store."""
    try:
        MarksFile(repo).check()
    except SpillgateError as error:
        return str(error)
    return None


def _write_marks(database: sqlite3.Connection, marks: Mapping[bytes, str]) -> None:
    with database:
        database.executemany(
            "INSERT INTO marks VALUES (?, ?) "
            "ON CONFLICT (digest) DO UPDATE SET cause = excluded.cause WHERE cause = ''",
            marks.items(),
        )


def _rows(keys: Collection[str]) -> list[tuple[bytes]]:
    return [(_digest(key),) for key in keys]


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="surrogatepass")).digest()
