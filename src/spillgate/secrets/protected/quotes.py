"""Whether a text quotes one of many files, such as all that `remote.paths` holds back."""

import threading
import time
from array import array
from collections.abc import Callable, Iterator
from itertools import compress

from spillgate.errors import Missing
from spillgate.files import Stamp, read_regular, stamp
from spillgate.repo import Repo
from spillgate.secrets.dismissals import MAX_FILE_BYTES
from spillgate.secrets.layers import Layers
from spillgate.secrets.parallel import map_files
from spillgate.secrets.protected.phrases import PHRASE_WORDS, fold, is_boilerplate, is_distinctive, phrases

_WEIGHT = 20
_FEWEST_WORDS = 3
_STALE_S = 2.0

_Words = tuple[bytes, ...]


class HeldFiles:
    """Thread-safe. It keeps a hash of each phrase, in memory only, and reads again only what has changed."""

    def __init__(self, repo: Repo) -> None:
        self._root = f"{repo.root}/"
        self._lock = threading.Lock()
        self._taken = -_STALE_S
        self._files: dict[str, tuple[Stamp, array[int]]] = {}
        self._all_hashes: set[int] | None = None
        self._was_asked = False

    def refresh(self, list_names: Callable[[], list[str]]) -> None:
        """Unless that was done in the last two seconds. Raises `Unreadable`."""
        with self._lock:
            started = time.monotonic()
            if started - self._taken < _STALE_S:
                return
            stamps = {name: now for name in list_names() if (now := stamp(self._root + name))}
            files = {name: known for name, known in self._files.items() if known[0] == stamps.get(name)}
            changed = [name for name in stamps if name not in files]
            if changed or len(files) < len(self._files):
                for name, hashes in zip(changed, map_files(self._hashes, changed), strict=True):
                    files[name] = stamps[name], hashes
                self._files, self._all_hashes = files, None
            self._taken = started

    def quoted_in(self, text: bytes) -> str | None:
        """A file that has a distinctive line which the text has too. Raises `Unreadable` on doubt."""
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
        return (
            [] if b"\0" in text else [line for line in set(fold(text).split(b"\n")) if len(line) >= _WEIGHT]
        )

    def _hashes(self, name: str) -> "array[int]":
        return array("q", map(hash, map(tuple, phrases(self._lines(name)))))

    def _has_outside_boilerplate(self, name: str, wanted: set[int]) -> bool:
        return any(
            hash(tuple(phrase)) in wanted and not is_boilerplate(line)
            for line in self._lines(name)
            for phrase in phrases([line])
        )


def _runs_of_words(text: bytes, known: set[int] | None) -> Iterator[_Words]:
    """Each run that could be a phrase of a file."""
    layers = Layers(text)
    words = [word for layer in layers for word in fold(layer.data).split()]
    if layers.doubts:
        raise layers.doubts[0]
    for length in range(_FEWEST_WORDS, PHRASE_WORDS + 1):
        runs = list(zip(*(words[start:] for start in range(length)), strict=False))
        yield from runs if known is None else compress(runs, map(known.__contains__, map(hash, runs)))
