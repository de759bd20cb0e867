"""Text that waits to be indexed. Indexing takes seconds for 10 MB, and no payload should wait for that."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from spillgate.secrets.engine import MAX_CANDIDATES, Matcher, literal_matcher
from spillgate.secrets.quotes.phrases import Phrase, letters

# Searching for a byte of payload costs about as much as indexing this many.
_SEARCH_COST = 20
_SMALL_BYTES = 30_000
_SEARCHES_BEFORE_BACKGROUND = 8
_SHORT_PAUSE_S, _LONG_PAUSE_S = 0.0002, 0.03


class Block(NamedTuple):
    source: str
    size: int
    read: Callable[[], bytes]
    phrases_of: Callable[[bytes], Iterable[Phrase]]
    is_by_line: bool = False
    """Whether each line's phrases are its own, whatever stands around it."""


class Backlog:
    """Thread-safe. Whatever a text could be quoting is indexed before that text is searched.

    Every phrase has at least `least_letters`, so a block and a quote of it share a run of that many.
    """

    def __init__(self, add_phrases: Callable[[Iterable[Phrase], str], None], least_letters: int) -> None:
        self._add_phrases = add_phrases
        # One of the shorter runs that start at every `_step` letters lies inside it.
        self._run_length = least_letters * 2 // 3 + 1
        self._step = least_letters - self._run_length + 1
        self._blocks: dict[int, Block] = {}
        self._size = 0
        self._searched: set[bytes] = set()
        self._searches = 0
        self._in_foreground: list[bool] = []
        self._background = threading.Lock()

    def add(self, block: Block) -> None:
        self._size = block.size + (self._size if self._blocks else 0)
        self._blocks[id(block)] = block
        self._searched = set()

    def is_empty(self) -> bool:
        return not self._blocks

    def prepare_for(self, texts: Sequence[bytes]) -> None:
        if not self._blocks or self._size < _SMALL_BYTES + _SEARCH_COST * sum(map(len, texts)):
            self.finish()
            return
        searched = self._searched
        runs = {
            text[start : start + self._run_length]
            for text in map(letters, texts)
            for start in range(0, len(text) - self._run_length + 1, self._step)
        }
        if runs := runs - searched:
            matcher = literal_matcher(list(runs))
            with self.in_foreground():
                for block in list(self._blocks.values()):
                    self._index_matching(block, matcher)
            searched |= runs
            self._searches += 1
            if self._searches > _SEARCHES_BEFORE_BACKGROUND:
                self.finish_in_background()

    def finish(self) -> None:
        for block in list(self._blocks.values()):
            self._index(block)

    def finish_in_background(self) -> None:
        self._searches = _SEARCHES_BEFORE_BACKGROUND
        if self._blocks and self._background.acquire(blocking=False):
            threading.Thread(target=self._finish_slowly, daemon=True).start()

    @contextmanager
    def in_foreground(self) -> Iterator[None]:
        """The background gives way, or each system call would be followed by a wait for the interpreter."""
        self._in_foreground.append(True)
        try:
            yield
        finally:
            self._in_foreground.pop()

    def _finish_slowly(self) -> None:
        with suppress(Exception):  # The block stays, and the next payload meets the same failure.
            for key in list(self._blocks):
                if block := self._blocks.get(key):
                    self._index(block)
                time.sleep(_LONG_PAUSE_S if self._in_foreground else _SHORT_PAUSE_S)
        self._background.release()

    def _index_matching(self, block: Block, matcher: Matcher) -> None:
        text = block.read()
        squeezed = letters(text, keep_lines=block.is_by_line)
        found = matcher.search(squeezed)
        if block.is_by_line and 0 < len(found) < MAX_CANDIDATES:
            lines, number, done, matching = text.split(b"\n"), 0, 0, set()
            for _, _, end in found:
                number, done = number + squeezed.count(b"\n", done, end), end
                matching.add(lines[number])
            self._add_phrases(block.phrases_of(b"\n".join(matching)), block.source)
        elif found:
            self._index(block)

    def _index(self, block: Block) -> None:
        """The block goes only once its phrases can be found."""
        if id(block) in self._blocks:
            self._add_phrases(block.phrases_of(block.read()), block.source)
            self._blocks.pop(id(block), None)
