"""Hyperscan: many patterns in one linear pass, compiled once per machine."""

import os
import threading
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hyperscan

from spillgate.errors import Unreadable
from spillgate.files import read_regular, replacing

MAX_CANDIDATES = 1_000_000
LONGEST_LITERAL = 128
"""What callers of `literal_matcher` cut a literal to."""
MEMORY_ERRORS = (MemoryError, hyperscan.NoMemoryError)
_MAX_CACHE_BYTES = 50_000_000

Fired = tuple[int, int, int]
"""The index of a pattern, a zero, and where its match ends. Hyperscan is slow to tell where one starts."""


class Matcher(threading.local):
    """A compiled set of patterns that threads can share. Each gets scratch space of its own."""

    def __init__(self, database: hyperscan.Database) -> None:
        self._scan = database.scan
        self._scratch = hyperscan.Scratch(database)

    def search(self, data: bytes) -> list[Fired]:
        """Matches in the order of their ends. It stops once there are `MAX_CANDIDATES`."""
        found: list[Fired] = []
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
    return Matcher(_compile(escaped, range(len(escaped)), [hyperscan.HS_FLAG_CASELESS] * len(escaped)))


def cached_matcher(patterns: dict[int, str], once: int | None = None) -> Matcher:
    """For spillgate's own patterns only, since the compiled form goes to the user's cache folder.

    Of the pattern whose index is `once`, only the first match is reported.
    """

    def build() -> bytes:
        flags = [hyperscan.HS_FLAG_SINGLEMATCH * (index == once) for index in patterns]
        return hyperscan.dumpb(_compile([each.encode() for each in patterns.values()], patterns, flags))

    source = repr((patterns, once)).encode()
    try:
        return Matcher(hyperscan.loadb(cached(source, ".hyperscan", build), hyperscan.HS_MODE_BLOCK))
    except hyperscan.error:  # It refuses a database of another version or for another processor.
        return Matcher(hyperscan.loadb(_stored(source, ".hyperscan", build()), hyperscan.HS_MODE_BLOCK))


def cached(source: bytes, suffix: str, build: Callable[[], bytes]) -> bytes:
    """What `build` makes of `source`, from the user's cache folder if it is there and whole."""
    with suppress(Unreadable):
        stored = read_regular(_cache_path(source, suffix), _MAX_CACHE_BYTES)
        if stored.startswith(_checksum(source, stored[4:])):
            return stored[4:]
    return _stored(source, suffix, build())


def _stored(source: bytes, suffix: str, built: bytes) -> bytes:
    path = _cache_path(source, suffix)
    with suppress(OSError):
        if path.is_absolute():  # With no home folder, it would land in the repository.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with replacing(path, 0o600) as file:
                file.write(_checksum(source, built) + built)
    return built


def _checksum(source: bytes, built: bytes) -> bytes:
    """It covers the source too, so a whole file that was made from another one is refused as well."""
    return zlib.crc32(built, zlib.crc32(source)).to_bytes(4)


def _compile(expressions: list[bytes], indexes: Iterable[int], flags: list[int]) -> hyperscan.Database:
    database = hyperscan.Database()
    database.compile(expressions, ids=list(indexes), flags=flags)
    return database


def _cache_path(source: bytes, suffix: str) -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return Path(os.path.expanduser(base), "spillgate", f"{zlib.crc32(source):08x}{suffix}")
