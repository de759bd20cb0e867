"""Whether a text quotes one of many files, such as all that `remote.paths` holds back."""

import math
import threading
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from itertools import compress

from spillgate.errors import Missing, Unreadable
from spillgate.files import Stamp, read_regular, stamp
from spillgate.repo.git import Repo
from spillgate.secrets.dismissals import MAX_FILE_BYTES
from spillgate.secrets.layers import Layers
from spillgate.secrets.parallel import map_files
from spillgate.secrets.quotes.phrases import PHRASE_WORDS, fold, is_boilerplate, is_distinctive, phrases
from spillgate.secrets.quotes.sieve import LONGEST_QUOTING, Sieve

_WEIGHT = 20
_FEWEST_WORDS = 3
_STALE_S = 2.0
_NEVER = -math.inf

_Words = tuple[bytes, ...]


class HeldFiles:
    """Thread-safe. It keeps a hash of each phrase, in memory only, and reads again only what has changed."""

    def __init__(self, repo: Repo) -> None:
        self._root = f"{repo.root}/"
        self._lock = threading.Lock()
        self._taken = _NEVER
        self._sieve: Sieve | None = None
        self._files: dict[str, tuple[Stamp | None, array[int]]] = {}
        self._all_hashes: set[int] | None = None
        self._was_asked = False

    def refresh(self, list_names: Callable[[], list[str]], texts: Sequence[bytes]) -> None:
        """Get ready for `texts`, unless that was done in the last two seconds. Raises `Unreadable`.

        Most processes ask only once, so the first time it keeps just the lines that `texts` could quote.
        """
        with self._lock:
            started = time.monotonic()
            if self._taken == _NEVER and not self._files:
                self._sieve = _sieve_for(texts)
            elif self._sieve and not ((asked := _sieve_for(texts)) and asked.words <= self._sieve.words):
                # All are read again. Should that fail, other threads still have what they asked for.
                self._files = {name: (None, hashes) for name, (_, hashes) in self._files.items()}
                self._sieve, self._taken = None, _NEVER
            if started - self._taken < _STALE_S:
                return
            stamps = {name: now for name in list_names() if (now := stamp(self._root + name))}
            files = {
                name: known
                for name, known in self._files.items()
                if name in stamps and known[0] == stamps[name]
            }
            changed = [name for name in stamps if name not in files]
            if changed or len(files) < len(self._files):
                for name, hashes in zip(changed, map_files(self._hashes, changed), strict=True):
                    files[name] = stamps[name], hashes
                self._files, self._all_hashes = files, None
            self._taken = started

    def quoted_in(self, text: bytes) -> str | None:
        """A file with a distinctive line that `text`, one of those given to `refresh`, has too.

        Raises `Unreadable` on doubt.
        """
        with self._lock:
            # One set for all files pays off only from the second text on.
            if self._was_asked and self._all_hashes is None:
                self._all_hashes = set().union(*(hashes for _, hashes in self._files.values()))
            files, known, self._was_asked = self._files, self._all_hashes, True
        wanted = {hash(run) for run in _runs_of_words(text, known) if is_distinctive(list(run), _WEIGHT)}
        for name, (_, hashes) in files.items() if wanted else ():
            if not wanted.isdisjoint(hashes) and self._has_outside_boilerplate(name, wanted):
                return name
        return None

    def _lines(self, name: str) -> list[bytes]:
        try:
            text = Layers(read_regular(self._root + name, MAX_FILE_BYTES)).text
        except Missing:
            return []
        if b"\0" in text:
            return []
        sifted = self._sieve.lines_of(text) if self._sieve else None
        lines = set(fold(text if sifted is None else sifted).split(b"\n"))
        return [line for line in lines if len(line) >= _WEIGHT]

    def _hashes(self, name: str) -> "array[int]":
        return array("q", map(hash, map(tuple, phrases(self._lines(name)))))

    def _has_outside_boilerplate(self, name: str, wanted: set[int]) -> bool:
        return any(
            hash(tuple(phrase)) in wanted and not is_boilerplate(line)
            for line in self._lines(name)
            for phrase in phrases([line])
        )


def _sieve_for(texts: Sequence[bytes]) -> Sieve | None:
    """None if they are too long for one, or if it could lack some of their words."""
    if sum(map(len, texts)) > LONGEST_QUOTING:
        return None
    try:
        return Sieve([form for text in texts for form in _forms(text)], _WEIGHT)
    except Unreadable:
        return None


def _forms(text: bytes) -> list[bytes]:
    """The text and all that is wrapped in it. Raises `Unreadable` on doubt."""
    layers = Layers(text)
    forms = [layer.data for layer in layers]
    if layers.doubts:
        raise layers.doubts[0]
    return forms


def _runs_of_words(text: bytes, known: set[int] | None) -> Iterator[_Words]:
    """Each run that could be a phrase of a file."""
    words = [word for form in _forms(text) for word in fold(form).split()]
    for length in range(_FEWEST_WORDS, PHRASE_WORDS + 1):
        runs = list(zip(*(words[start:] for start in range(length)), strict=False))
        yield from runs if known is None else compress(runs, map(known.__contains__, map(hash, runs)))
