"""Large secret files, which take seconds to index. A process that judges one prompt need not wait."""

import threading
from collections.abc import Callable, Iterable, Iterator

from spillgate.secrets.quotes.extract import LINE_WEIGHT
from spillgate.secrets.quotes.index import Index
from spillgate.secrets.quotes.phrases import Phrase
from spillgate.secrets.quotes.sieve import LONGEST_QUOTING, Sieve

_MOST_SHORTCUTS = 12


class IndexWithBulk(Index):
    """Thread-safe. For its first few texts, it indexes only the rows that each could be quoting."""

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
            if self._waiting and self._shortcuts <= _MOST_SHORTCUTS and len(text) <= LONGEST_QUOTING:
                sifted = list(map(Sieve([text], LINE_WEIGHT).lines_of, self._waiting))
                if None not in sifted:
                    return self._indexed(filter(None, sifted))
        self.prepare()
        return self._bulk

    def _indexed(self, tables: Iterable[bytes]) -> Index:
        index = Index()
        for rows in tables:
            index.add_phrases(self._phrases_of(rows))
        return index
