"""Hyperscan: many patterns in one linear pass, compiled once per machine."""

import os
import threading
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hyperscan

from spillgate.errors import Unreadable
from spillgate.files import read_regular, replacing

MAX_CANDIDATES = 1_000_000
LONGEST_LITERAL = 128
"""What callers of `literal_matcher` cut a literal to."""
_MAX_CACHE_BYTES = 50_000_000

Candidate = tuple[int, int, int]
"""The index of a pattern, and where its match starts (0 unless that was asked for) and ends."""


class Matcher(threading.local):
    """A compiled set of patterns that threads can share. Each gets scratch space of its own."""

    def __init__(self, database: hyperscan.Database) -> None:
        self._scan = database.scan
        self._scratch = hyperscan.Scratch(database)

    def search(self, data: bytes) -> list[Candidate]:
        """Matches in the order of their ends. It stops once there are `MAX_CANDIDATES`."""
        found: list[Candidate] = []
        try:  # noqa: SIM105 - `suppress` would cost as much as scanning a small file.
            self._scan(data, _note, 0, found, self._scratch)
        except hyperscan.ScanTerminated:
            pass
        return found


def _note(index: int, start: int, end: int, _flags: int, found: Any) -> bool:
    found.append((index, start, end))
    return len(found) >= MAX_CANDIDATES


def literal_matcher(literals: Sequence[bytes]) -> Matcher:
    """Finds the ends of literals, in any case. They may be secret, so nothing is cached."""
    escaped = [b"\\x" + literal.hex(" ").replace(" ", "\\x").encode() for literal in literals]
    return Matcher(_compile(escaped, [hyperscan.HS_FLAG_CASELESS] * len(escaped)))


def cached_matcher(patterns: Sequence[tuple[str, bool]]) -> Matcher:
    """For spillgate's own patterns only, since the compiled form goes to the user's cache folder.

    Each comes with whether its start is wanted, which is cheap only for simple patterns.
    """
    key = zlib.crc32(repr(patterns).encode())
    path = _cache_folder() / f"{key:08x}.hyperscan"
    # Hyperscan itself refuses a database of another version or for another processor.
    with suppress(Unreadable, hyperscan.error):
        stored = read_regular(path, _MAX_CACHE_BYTES)
        compiled = stored[4:]
        if stored.startswith(_checksum(compiled, key)):
            return Matcher(hyperscan.loadb(compiled, hyperscan.HS_MODE_BLOCK))
    flags = [hyperscan.HS_FLAG_SOM_LEFTMOST * with_start for _, with_start in patterns]
    database = _compile([pattern.encode() for pattern, _ in patterns], flags)
    compiled = hyperscan.dumpb(database)
    with suppress(OSError):
        if path.is_absolute():  # With no home folder, it would land in the repository.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path, 0o600) as file:
                file.write(_checksum(compiled, key) + compiled)
    return Matcher(database)


def _checksum(compiled: bytes, key: int) -> bytes:
    """It covers the patterns too, so a whole file that was made from other ones is refused as well."""
    return zlib.crc32(compiled, key).to_bytes(4)


def _compile(expressions: list[bytes], flags: list[int]) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(expressions, ids=range(len(expressions)), flags=flags)
    return database


def _cache_folder() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(os.path.expanduser(base), "spillgate")
