"""Recognising protected values and phrases in a text, in time linear in the text."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from spillgate.secrets.detectors.base import Span, compiled
from spillgate.secrets.engine import LONGEST_LITERAL, MAX_CANDIDATES, Matcher, literal_matcher
from spillgate.secrets.quotes.phrases import PHRASE_WORDS, Phrase, fold, phrases, rare_words

_MOST_VALUES = 500
_MOST_ANCHORS = 2000
_REACH = 600
_SHORT_TEXT = 2000


class Index:
    """A value is matched byte for byte. A phrase is found by its anchor: the longest of its rare words."""

    def __init__(self) -> None:
        self._values: dict[bytes, None] = {}
        self._phrases: set[int] = set()
        # For each anchor, a bit for each pair of a phrase's length and the anchor's place in it.
        self._shapes: dict[bytes, int] = {}

    def add_value(self, value: bytes) -> None:
        if len(self._values) < _MOST_VALUES:
            self._values[value[-LONGEST_LITERAL:]] = None
        else:
            self.add_phrases(phrases([fold(value)]))

    def add_phrases(self, added: Iterable[Phrase]) -> None:
        for phrase in added:
            anchor = max(rare_words(phrase) or phrase, key=len)
            shape = (len(phrase) - 1) * PHRASE_WORDS + phrase.index(anchor)
            self._shapes[anchor] = self._shapes.get(anchor, 0) | 1 << shape
            self._phrases.add(hash(tuple(phrase)))

    def find(self, text: bytes) -> Iterator[int]:
        """Where protected content starts. Call it only once everything has been added."""
        if not self._values and not self._shapes:
            return
        if len(text) <= _SHORT_TEXT:  # Not worth compiling anything for.
            values, spans = [value for value in self._values if value in text], [(0, len(text))]
        else:
            values, spans = self._narrow(text)
        for value in values:
            yield from _positions(value, text)
        for start, end in spans if self._shapes else ():
            yield from (start + position for position in self._find_phrases(text[start:end]))

    def prepare(self) -> None:
        if self._literals:
            _ = self._matcher

    @cached_property
    def _literals(self) -> list[bytes]:
        anchors = self._shapes if len(self._shapes) <= _MOST_ANCHORS else ()
        return [*self._values, *(anchor[:LONGEST_LITERAL] for anchor in anchors)]

    @cached_property
    def _matcher(self) -> Matcher:
        return literal_matcher(self._literals)

    def _narrow(self, text: bytes) -> tuple[list[bytes], list[Span]]:
        """The values that may be in the text, and the parts of it that may hold a phrase."""
        found = self._matcher.search(text) if self._literals else []
        if len(found) >= MAX_CANDIDATES:
            return list(self._values), [(0, len(text))]
        values = list({self._literals[index] for index, _, _ in found if index < len(self._values)})
        if len(self._shapes) > _MOST_ANCHORS:
            return values, [(0, len(text))]
        spans: list[Span] = []
        for index, _, end in found:
            start = spans.pop()[0] if spans and spans[-1][1] >= end - _REACH else max(end - _REACH, 0)
            spans.append((start, end + len(self._literals[index]) * 8 + _REACH))
        return values, spans

    def _find_phrases(self, text: bytes) -> Iterator[int]:
        folded = fold(text)
        words = folded.split()
        anchors = self._shapes.keys() & words
        starts: list[int] = []
        for place in [place for place, word in enumerate(words) if word in anchors] if anchors else ():
            shapes = self._shapes[words[place]]
            while shapes:
                shape = shapes.bit_length() - 1
                shapes ^= 1 << shape
                first = place - shape % PHRASE_WORDS
                if (
                    first >= 0
                    and hash(tuple(words[first : first + shape // PHRASE_WORDS + 1])) in self._phrases
                ):
                    starts = starts or [word.start() for word in compiled(r"\S+").finditer(folded)]
                    yield starts[first]


def _positions(value: bytes, text: bytes) -> Iterator[int]:
    position = -1
    while (position := text.find(value, position + 1)) >= 0:
        yield position
