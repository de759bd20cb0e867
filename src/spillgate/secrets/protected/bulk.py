"""Large secret files, which take seconds to index. A process that judges one prompt need not wait."""

import threading
from collections.abc import Callable, Iterable, Iterator

from spillgate.secrets.detectors.base import end_of_line
from spillgate.secrets.engine import literal_matcher
from spillgate.secrets.protected.index import Index
from spillgate.secrets.protected.phrases import Phrase, fold, rare_words

_MOST_SHORTCUTS = 12
_LONGEST_TEXT = 100_000
_LONGEST_LITERAL = 128
_MOST_MATCHES = 50_000


class IndexWithBulk(Index):
    """Thread-safe. Every phrase has a rare word, so only rows that share one with a text can be in it."""

    def __init__(self, phrases_of: Callable[[bytes], Iterable[Phrase]]) -> None:
        super().__init__()
        self._phrases_of = phrases_of
        self._lock = threading.Lock()
        self._waiting: list[bytes] = []
        self._bulk = Index()
        self._shortcuts = 0

    def add_rows(self, rows: bytes) -> None:
        self._waiting.append(rows)

    def find(self, text: bytes) -> Iterator[int]:
        yield from super().find(text)
        yield from (self._bulk_for(text) if self._waiting else self._bulk).find(text)

    def prepare(self) -> None:
        super().prepare()
        with self._lock:
            if self._waiting:
                self._bulk = self._indexed(self._waiting)
                self._bulk.prepare()
                self._waiting = []

    def _bulk_for(self, text: bytes) -> Index:
        with self._lock:
            self._shortcuts += 1
            may_narrow = self._waiting and self._shortcuts <= _MOST_SHORTCUTS and len(text) <= _LONGEST_TEXT
            if may_narrow and (rows := _sharing_a_word(self._waiting, text)) is not None:
                return self._indexed([rows])
        self.prepare()
        return self._bulk

    def _indexed(self, tables: list[bytes]) -> Index:
        index = Index()
        for rows in tables:
            index.add_phrases(self._phrases_of(rows))
        return index


def _sharing_a_word(tables: list[bytes], text: bytes) -> bytes | None:
    """Those rows, or None if they are too many to be worth picking out."""
    words = set(rare_words(fold(text).split()))
    if not words:
        return b""
    matcher = literal_matcher([(b" " + word + b" ")[:_LONGEST_LITERAL] for word in words])
    shared: list[bytes] = []
    for rows in tables:
        found = matcher.search(b" " + fold(rows).replace(b"\n", b" ") + b" ")
        if len(shared) + len(found) > _MOST_MATCHES:
            return None
        end = -1
        for inside in (match_end - 3 for _, _, match_end in found):
            if inside > end:
                end = end_of_line(rows, inside)
                shared.append(rows[rows.rfind(b"\n", 0, inside) + 1 : end])
    return b"\n".join(shared)
