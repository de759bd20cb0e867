"""The index of text that must not leave. It recognises values and phrases in time linear in a text."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spillgate.secrets.engine import LONGEST_LITERAL, MAX_CANDIDATES, Matcher, literal_matcher
from spillgate.secrets.quotes.backlog import Backlog
from spillgate.secrets.quotes.hashes import HashTable
from spillgate.secrets.quotes.phrases import PHRASE_WORDS, Phrase, fold, phrases, rare_words
from spillgate.secrets.text import Span, compiled

_MOST_VALUES = 500
_MOST_ANCHORS = 2000
_REACH = 600
_SHORT_TEXT = 2000
_LABEL = r"\b[A-Za-z_]\w*+(?:[\"']?:[ \"]|=|>| ++\| (?=[^|\n]*+\n))"

Quote = tuple[int, int, str]
"""Its start and end, and the source that it quotes."""


class _Literals(NamedTuple):
    values: list[bytes]
    anchors: list[bytes]
    matcher: Matcher


class Index:
    """Thread-safe, in memory only, and it never forgets.

    A value is matched byte for byte. A phrase is found by its anchor: the longest of its rare words.
    """

    def __init__(self, least_letters: int) -> None:
        self.backlog = Backlog(self.add_phrases, least_letters)
        self._lock = threading.Lock()
        self._sources: list[str] = [""]
        self._values: dict[bytes, str] = {}
        self._phrases = HashTable()
        # For each anchor, a bit for each pair of a phrase's length and the anchor's place in it.
        self._shapes = HashTable()
        self._anchors: set[bytes] = set()
        self._literals: _Literals | None = None

    def add_value(self, value: bytes, source: str) -> None:
        with self._lock:
            if len(self._values) < _MOST_VALUES or value in self._values:
                self._values = {value[-LONGEST_LITERAL:]: source} | self._values
                self._literals = None
                return
        self.add_phrases(phrases([fold(value)]), source)

    def add_phrases(self, added: Iterable[Phrase], source: str) -> None:
        added = list(added)
        with self._lock:
            self._sources += [source] * (source != self._sources[-1])
            for phrase in added:
                anchor = max(rare_words(phrase) or phrase, key=len)
                shape = (len(phrase) - 1) * PHRASE_WORDS + phrase.index(anchor)
                self._shapes.put(hash(anchor), self._shapes.get(hash(anchor)) | 1 << shape)
                self._phrases.put(hash(tuple(phrase)), len(self._sources) - 1)
                if len(self._anchors) <= _MOST_ANCHORS and anchor not in self._anchors:
                    self._anchors.add(anchor)
                    self._literals = None

    def complete(self) -> None:
        """Do now all that a search might otherwise have to."""
        self.backlog.finish()
        self._compiled()

    def is_empty(self) -> bool:
        # The backlog first, since a block leaves it only once it is in the rest.
        return self.backlog.is_empty() and not self._values and not self._anchors

    def find(self, text: bytes) -> Iterator[Quote]:
        self.backlog.prepare_for([text])
        # A short text is not worth compiling anything for.
        values, spans = (
            (list(self._values), [(0, len(text))]) if len(text) <= _SHORT_TEXT else self._narrow(text)
        )
        for value in values:
            start = -1
            while (start := text.find(value, start + 1)) >= 0:
                yield start, start + len(value), self._values[value]
        for start, end in spans if self._anchors else ():
            yield from self._find_phrases(text[start:end], start)

    def _compiled(self) -> _Literals | None:
        with self._lock:
            values = list(self._values) if self._literals is None else []
            is_listed = self._literals is None and len(self._anchors) <= _MOST_ANCHORS
            anchors = list(self._anchors) if is_listed else []
            if values or anchors:
                matcher = literal_matcher([each[:LONGEST_LITERAL] for each in values + anchors])
                self._literals = _Literals(values, anchors, matcher)
            return self._literals

    def _narrow(self, text: bytes) -> tuple[Sequence[bytes], list[Span]]:
        """The values that may be in the text, and the parts of it that may hold a phrase."""
        literals = self._literals or self._compiled()
        found = literals.matcher.search(text) if literals else []
        if not literals or len(found) >= MAX_CANDIDATES:
            return list(self._values), [(0, len(text))]
        count = len(literals.values)
        values = list({literals.values[index] for index, _, _ in found if index < count})
        if not literals.anchors:
            return values, [(0, len(text))]
        spans: list[Span] = []
        for index, _, end in found:
            if index >= count:
                reach = _REACH + len(literals.anchors[index - count]) * PHRASE_WORDS
                start = spans.pop()[0] if spans and spans[-1][1] >= end - reach else max(end - reach, 0)
                spans.append((start, end + reach))
        return values, spans

    def _find_phrases(self, text: bytes, offset: int) -> Iterator[Quote]:
        words = fold(text).split()
        distinct = self._anchors.intersection(words) if len(self._anchors) <= _MOST_ANCHORS else set(words)
        if anchors := {word: shapes for word in distinct if (shapes := self._shapes.get(hash(word)))}:
            # A row of a table may be shown as a record, with a name before each of its cells.
            for form in dict.fromkeys((text, compiled(_LABEL).sub(lambda name: b" " * len(name[0]), text))):
                yield from self._find_at_anchors(fold(form), anchors, offset)

    def _find_at_anchors(self, folded: bytes, anchors: dict[bytes, int], offset: int) -> Iterator[Quote]:
        words = folded.split()
        starts: list[int] = []
        for place in [place for place, word in enumerate(words) if word in anchors]:
            shapes = anchors[words[place]]
            while shapes:
                shape = shapes.bit_length() - 1
                shapes ^= 1 << shape
                first = place - shape % PHRASE_WORDS
                run = tuple(words[first : first + shape // PHRASE_WORDS + 1])
                if first >= 0 and (source := self._phrases.get(hash(run))):
                    starts = starts or [offset + word.start() for word in compiled(r"\S+").finditer(folded)]
                    yield starts[first], starts[first + len(run) - 1] + len(run[-1]), self._sources[source]
