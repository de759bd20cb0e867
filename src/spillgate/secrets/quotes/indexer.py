"""Putting one secret file, or the environment, into the index, less what is public."""

import os
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from spillgate.errors import TooLarge, Unreadable
from spillgate.repo.git import Repo
from spillgate.secrets.decode.containers import Sealed
from spillgate.secrets.layers import Layers
from spillgate.secrets.names import is_secret_name, is_settings_name
from spillgate.secrets.quotes import extract
from spillgate.secrets.quotes.backlog import Block
from spillgate.secrets.quotes.index import Index
from spillgate.secrets.quotes.phrases import Phrase, fold
from spillgate.secrets.quotes.readers import MAX_TEXT_BYTES, Unsupported, texts_in
from spillgate.secrets.reviewed import Review

_PART_BYTES = 1_000_000
_BLOCK_BYTES = 8000
_OVERLAP_BYTES = 400


class Indexer:
    """Not thread-safe. `additions` grows whenever the index does."""

    def __init__(self, repo: Repo, fakes: Sequence[str]) -> None:
        self.index = Index(extract.LINE_WEIGHT)
        self.additions = 0
        self._fakes = [fake.encode(errors="replace") for fake in fakes]
        # An agent names its working folder in every request.
        self._working_folder = os.fsencode(repo.root)
        self.start_anew()

    def start_anew(self) -> None:
        self._environment: dict[str, str] = {}
        self._seen_parts: set[int] = set()
        self._room = MAX_TEXT_BYTES

    def add_environment(self, review: Review) -> None:
        if (environment := dict(os.environ)) != self._environment:
            for name, text in environment.items() - self._environment.items():
                self._add_values(extract.variable_values(name, text), f"${name}", review)
            self._environment = environment

    def add_file(self, path: str, source: str, data: bytes, templates: list[bytes], review: Review) -> None:
        """Raises `Unreadable` if not all of its text could be added."""
        public = [*templates, *self._fakes, self._working_folder]
        if is_secret_name(path) and Layers(data[:_BLOCK_BYTES]).is_binary:
            # A key store leaves as base64. This piece is past the header and within one wrapped line.
            self._add_values(
                filter(None, [b64encode(data[342:372]) if len(data) > 372 else b""]), source, review
            )
        for text in texts_in(path, data):
            has_settings = len(text) <= _PART_BYTES or is_settings_name(path)
            for part in _pieces(extract.without_public_keys(path, text), _PART_BYTES):
                if hash(part) not in self._seen_parts:
                    self._add_part(part, source, has_settings, public, review)
                    self._seen_parts.add(hash(part))

    def _add_part(
        self, part: bytes, source: str, has_settings: bool, public: list[bytes], review: Review
    ) -> None:
        layers = Layers(part)
        forms = [layer.data for layer in layers if b"\0" not in layer.data or not layer.parent]
        if has_settings:
            detected = extract.detected_values(part)
            named = {value for form in forms for value in extract.named_values(form)} - detected
            named = {value for value in named if not any(value in text for text in public)}
            self._add_values(detected | named, source, review)
            public = public + list(filter(review.is_harmless, detected | named))
        words = b"\n".join(
            b" %s " % b" ".join(fold(form).split()) for text in public for form in _forms(text)
        )
        phrases_of = partial(_unpublished, words, not is_settings_name(source))
        for form in forms:
            if has_settings:
                self.index.add_phrases(_without(words, extract.variable_phrases(form)), source)
            self._add_blocks(form, source, phrases_of)
        self.additions += 1
        if any(not isinstance(doubt, Sealed) for doubt in layers.doubts):
            raise Unsupported

    def _add_blocks(self, text: bytes, source: str, phrases_of: "partial[Iterator[Phrase]]") -> None:
        for block in _pieces(text, _BLOCK_BYTES):
            # A log or a database that has grown is mostly what it was.
            if (key := hash((block,))) not in self._seen_parts:
                if len(block) > self._room:
                    raise TooLarge(MAX_TEXT_BYTES)
                self._room -= len(block)
                self._seen_parts.add(key)
                self.index.backlog.add(Block(source, len(block), partial(bytes, block), phrases_of))

    def _add_values(self, values: Iterable[bytes], source: str, review: Review) -> None:
        for value in values:
            if not any(value in fake for fake in self._fakes) and not review.is_harmless(value):
                self.index.add_value(value, source)
                self.additions += 1


def _forms(text: bytes) -> Iterator[bytes]:
    with suppress(Unreadable):
        yield from (layer.data for each in texts_in("", text) for layer in Layers(each))


def _unpublished(public_words: bytes, with_records: bool, text: bytes) -> Iterator[Phrase]:
    return _without(public_words, extract.secret_phrases(text, with_records))


def _without(public_words: bytes, found: Iterable[Phrase]) -> Iterator[Phrase]:
    return (phrase for phrase in found if b" %s " % b" ".join(phrase) not in public_words)


def _pieces(text: bytes, size: int) -> Iterator[bytes]:
    """Whole lines, or whole fields of a very long line. They overlap, so that no record is only seen cut."""
    start = 0
    while len(text) - start > size * 2:
        cuts = (text.find(mark, start + size, start + size * 2) for mark in (b"\n", b"}", b",", b" "))
        end = next((cut + 1 for cut in cuts if cut >= 0), start + size)
        yield text[start:end]
        start = text.find(b"\n", end - _OVERLAP_BYTES, end) + 1 or end
    yield text[start:]
