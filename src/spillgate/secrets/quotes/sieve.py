"""Picking out the few lines of a large text that some short ones could be quoting."""

from collections.abc import Iterable
from functools import cached_property

from spillgate.secrets.engine import LONGEST_LITERAL, Matcher, literal_matcher
from spillgate.secrets.quotes.phrases import PHRASE_WORDS, fold, rare_words
from spillgate.secrets.text import end_of_line

LONGEST_QUOTING = 100_000
"""For more text than this, a sieve lets too much through to be worth making."""
_MOST_MATCHES = 50_000


class Sieve:
    """A phrase of that `weight` has a rare word of at least its share, which a quote of it has too."""

    def __init__(self, texts: Iterable[bytes], weight: int) -> None:
        rare = (word for text in texts for word in rare_words(fold(text).split()))
        self.words = frozenset(word for word in rare if len(word) * PHRASE_WORDS >= weight)

    def lines_of(self, text: bytes) -> bytes | None:
        """Those that have one of the words, or None if they are too many to be worth picking out."""
        found = self._matcher.search(b" " + fold(text).replace(b"\n", b" ") + b" ") if self.words else []
        if len(found) > _MOST_MATCHES:
            return None
        lines, end = [], -1
        # Less the space before the text, the one after the word, and the word's last byte.
        for inside in (match_end - 3 for _, _, match_end in found):
            if inside > end:
                end = end_of_line(text, inside)
                lines.append(text[text.rfind(b"\n", 0, inside) + 1 : end])
        return b"\n".join(lines)

    @cached_property
    def _matcher(self) -> Matcher:
        return literal_matcher([(b" " + word + b" ")[:LONGEST_LITERAL] for word in self.words])
