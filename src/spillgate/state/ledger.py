"""The ledger: one JSON line per decision or outcome, from any number of writers."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from spillgate.errors import SpillgateError
from spillgate.repo.git import STATE_FOLDER
from spillgate.secrets.masking import mask
from spillgate.state.folder import open_private, state_folder
from spillgate.state.records import Decision, Outcome

LEDGER_NAME = "ledger.jsonl"
ROTATE_AT_BYTES = 50_000_000
MAX_FINDINGS = 20
_LOCK_TIMEOUT_S, _LOCK_POLL_S = 10, 0.002


class LedgerError(SpillgateError):
    """What cannot be recorded must not be offloaded."""


class Ledger:
    """Without `keep_days`, it deletes no rotated ledger."""

    def __init__(self, root: Path, keep_days: int | None = None) -> None:
        self._root = root
        self._keep_days = keep_days

    def append(self, *records: Decision | Outcome) -> None:
        """All of the records, or none and a `LedgerError`."""
        lines = msgspec.json.Encoder().encode_lines([_storable(record) for record in records])
        try:
            path = state_folder(self._root) / LEDGER_NAME
            with _locked(path.with_suffix(".lock")):
                if _append_whole(path, lines) >= ROTATE_AT_BYTES:
                    _rotate(path, self._keep_days)
        except OSError as error:
            cause = error.strerror or "another process holds its lock"
            raise LedgerError(
                f"cannot write {STATE_FOLDER}/{LEDGER_NAME} ({cause}), so nothing offloads"
            ) from None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Loading and taking a `FileLock` costs more than the rest of a decision, so only Windows uses one."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(path, timeout=_LOCK_TIMEOUT_S, poll_interval=_LOCK_POLL_S):
            yield
        return
    import fcntl

    deadline = time.monotonic() + _LOCK_TIMEOUT_S
    with open(open_private(path), "rb", buffering=0) as file:
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            time.sleep(_LOCK_POLL_S)
        else:
            raise TimeoutError
        try:
            yield
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)  # A forked worker may have the file open too.


def _storable(record: Decision | Outcome) -> Decision | Outcome:
    """Cut to size, and masked in each field that takes text from outside."""
    if isinstance(record, Outcome):
        return replace(record, note=_masked(record.note))
    return replace(
        record,
        surface=mask(record.surface),
        probe_error=_masked(record.probe_error),
        findings=tuple(
            replace(each, path=_masked(each.path), tool=_masked(each.tool))
            for each in record.findings[:MAX_FINDINGS]
        ),
        withheld=tuple(replace(each, path=mask(each.path)) for each in record.withheld[:MAX_FINDINGS]),
    )


def _masked(text: str | None) -> str | None:
    return text and mask(text)


def _rotate(path: Path, keep_days: int | None) -> None:
    now = time.strftime("%Y%m%dT%H%M%S", time.gmtime())
    path.rename(path.with_name(f"ledger-{now}-{os.urandom(2).hex()}.jsonl"))
    os.close(open_private(path))
    for rotated in path.parent.glob("ledger-????????T??????-????.jsonl"):
        # The record is written already, and must not count as lost over this.
        with suppress(OSError):
            if keep_days and time.time() - rotated.stat().st_mtime > keep_days * 86_400:
                rotated.unlink()


def _append_whole(path: Path, lines: bytes) -> int:
    """Returns the new size."""
    with open(open_private(path), "r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - 1, 0))
        if file.read(1) not in (b"", b"\n"):
            # A writer was killed in mid-line. That line must not swallow ours.
            lines = b"\n" + lines
        try:
            if file.write(lines) != len(lines):
                raise OSError(0, "No space left on device")
        except OSError:
            file.truncate(size)
            raise
    return size + len(lines)
