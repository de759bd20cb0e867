"""Jobs parked while the remote was out of reach, in SQLite so that no crash loses one."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout

from spillgate.display import quoted
from spillgate.errors import SpillgateError
from spillgate.repo.git import STATE_FOLDER, Repo
from spillgate.state.folder import open_private, state_folder
from spillgate.state.records import timestamp

FORMAT_VERSION = 1
_NAME = "queue.sqlite3"
_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS jobs (
        id TEXT PRIMARY KEY, parked_at TEXT, state TEXT, status INTEGER, attempts INTEGER, task BLOB
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
State = Literal["parked", "running", "interrupted", "failed"]


class ParkedJob(NamedTuple):
    id: str
    parked_at: str
    state: State
    status: int | None
    """The exit status of its last run."""
    attempts: int
    task: bytes
    """Whatever `run` needs to start it again."""


class Queue:
    """Whoever runs a job holds its lock file. The system frees that lock however the process ends."""

    def __init__(self, repo: Repo) -> None:
        self._repo = repo
        self._path = repo.root / STATE_FOLDER / _NAME

    def park(self, job_id: str, task: bytes) -> None:
        self._refuse_if_tracked()
        self._execute("INSERT INTO jobs VALUES (?, ?, 'parked', NULL, 0, ?)", job_id, timestamp(), task)

    def jobs(self, ids: Sequence[str] = ()) -> list[ParkedJob]:
        """The named jobs, or all of them. Oldest first."""
        jobs = []
        if self._path.exists():
            self._refuse_if_tracked()
            for job in self._select():
                if job.state == "running":
                    # Claiming it shows whether its runner is still alive.
                    with self.claim(job.id):
                        pass
            jobs = self._select()
        for unknown in set(ids) - {job.id for job in jobs}:
            raise SpillgateError(f"the queue has no job {quoted(unknown)}; see spillgate queue list")
        return [job for job in jobs if not ids or job.id in ids]

    @contextmanager
    def claim(self, job_id: str) -> Iterator[ParkedJob | None]:
        """The job, held against other processes; None if it is gone or another one holds it."""
        lock = FileLock(state_folder(self._repo.root) / f"job-{job_id}.lock", mode=0o600)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            yield None
            return
        try:
            # Nobody held the lock, so whoever marked it as running has died.
            self._execute("UPDATE jobs SET state = 'interrupted' WHERE id = ? AND state = 'running'", job_id)
            yield next(iter(self._select(job_id)), None)
        finally:
            lock.release()
            # While the job exists, unlinking would let two processes each lock a file of this name.
            if not self._select(job_id):
                with suppress(OSError):
                    Path(lock.lock_file).unlink()

    def mark(self, job_id: str, state: State, status: int | None = None) -> None:
        statement = "UPDATE jobs SET state = ?, status = ?, attempts = attempts + ? WHERE id = ?"
        self._execute(statement, state, status, state == "running", job_id)

    def remove(self, job_id: str) -> None:
        self._execute("DELETE FROM jobs WHERE id = ?", job_id)

    def _refuse_if_tracked(self) -> None:
        """A queue that came with a clone would run a stranger's commands."""
        if self._repo.is_git and self._repo.git("ls-files", "--", f":(icase){STATE_FOLDER}"):
            raise SpillgateError(
                f"git tracks {STATE_FOLDER}, so its queue is not trusted; remove it from git"
            )

    def _select(self, job_id: str | None = None) -> list[ParkedJob]:
        if job_id is None:
            return list(map(ParkedJob._make, self._execute("SELECT * FROM jobs ORDER BY rowid")))
        return list(map(ParkedJob._make, self._execute("SELECT * FROM jobs WHERE id = ?", job_id)))

    def _execute(self, statement: str, *values: object) -> list[tuple[object, ...]]:
        state_folder(self._repo.root)
        os.close(open_private(self._path))
        try:
            with closing(sqlite3.connect(self._path, timeout=30, isolation_level=None)) as database:
                # A finished job's prompt must not linger in free pages.
                database.execute("PRAGMA secure_delete = ON")
                (version,) = database.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise SpillgateError(f"{STATE_FOLDER}/{_NAME} was written by a newer spillgate")
                if version == 0:
                    database.executescript(_SCHEMA)
                return database.execute(statement, values).fetchall()
        except sqlite3.Error as error:
            raise SpillgateError(f"cannot use {STATE_FOLDER}/{_NAME}: {error}") from None
