"""Keeping the index of protected content as new as the files and the environment."""

import os
import posixpath
import stat
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spillgate.errors import Missing, Unreadable
from spillgate.files import read_regular
from spillgate.repo import Repo
from spillgate.secrets.discovery import Discovery
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.protected.extract import environment_values, secret_phrases, secret_values
from spillgate.secrets.protected.index import Index

MAX_PROTECTED_BYTES = 128_000_000
_STALE_S = 2.0
_RENEW_S = 1.0
# A file written this recently could be written again without its times changing.
_CLOCK_TICK_NS = 50_000_000
_TEMPLATES = (".env.example", ".env.sample", ".env.template", ".env.dist")

_Stamps = dict[str, tuple[int, ...]]


class Knowledge(NamedTuple):
    """What was protected at the time `taken`. With a `doubt`, `content` lacks some of it."""

    taken: float
    content: Index
    doubt: str | None
    sources: tuple[_Stamps, dict[str, str]] | None = None


class Watch:
    def __init__(
        self, repo: Repo, secret_files: SecretFiles, discovery: Discovery, fakes: Sequence[str]
    ) -> None:
        self._repo = repo
        self._secret_files = secret_files
        self._discovery = discovery
        self._fakes = [fake.encode(errors="replace") for fake in fakes]
        self._renewing = threading.Lock()
        self._known = Knowledge(-_STALE_S - 1, Index(), None)

    def current(self) -> Knowledge:
        """Never older than two seconds. Under steady use it is renewed in the background."""
        asked, known = time.monotonic(), self._known
        if asked - known.taken > _STALE_S:
            with self._renewing:
                if asked - self._known.taken > _STALE_S:
                    self._known = self._look()
            return self._known
        if asked - known.taken > _RENEW_S and not self._renewing.locked():
            threading.Thread(target=self._renew, daemon=True).start()
        return known

    def _renew(self) -> None:
        # After a failure the knowledge goes stale, and the next caller meets the failure itself.
        with self._renewing, suppress(Exception):
            if time.monotonic() - self._known.taken > _RENEW_S:
                self._known = self._look()

    def _look(self) -> Knowledge:
        settled = time.time_ns() - _CLOCK_TICK_NS
        taken, names, unlistable, _ = self._discovery.recent(_RENEW_S / 2)
        stamps: _Stamps = {}
        for name in names:
            # A dangling link, a pipe or a device has no text.
            with suppress(OSError):
                status = os.stat(f"{self._repo.root}/{name}")
                if stat.S_ISREG(status.st_mode):
                    stamps[name] = status.st_size, status.st_ctime_ns, status.st_mtime_ns, status.st_ino
        sources = stamps, dict(os.environ)
        if any(map(self._secret_files.covers_folder, unlistable)):
            return Knowledge(taken, self._index({}, sources[1])[0], "protected-unreadable")
        if sources == self._known.sources:
            return self._known._replace(taken=taken)
        is_settled = all(stamp[1] < settled for stamp in stamps.values())
        return Knowledge(taken, *self._index(*sources), sources if is_settled else None)

    def _index(self, stamps: _Stamps, environment: dict[str, str]) -> tuple[Index, str | None]:
        index, doubt = Index(), None
        values = list(environment_values(environment))
        if sum(stamp[0] for stamp in stamps.values()) > MAX_PROTECTED_BYTES:
            stamps, doubt = {}, "protected-too-large"
        public = self._public_phrases({posixpath.dirname(name) for name in stamps if ".env" in name})
        for name in stamps:
            try:
                data = read_regular(f"{self._repo.root}/{name}", MAX_PROTECTED_BYTES)
            except Unreadable as error:
                doubt = doubt if isinstance(error, Missing) else "protected-unreadable"
                continue
            values += secret_values(data)
            for phrase in secret_phrases(name, data):
                if not public or tuple(phrase) not in public:
                    index.add_phrase(phrase)
        for value in values:
            if not any(value in fake for fake in self._fakes):
                index.add_value(value)
        return index, doubt

    def _public_phrases(self, folders: set[str]) -> set[tuple[bytes, ...]]:
        """Those of the known fakes, and of the templates that dotenv files are copied from."""
        texts = list(self._fakes)
        for name in (posixpath.join(folder, template) for folder in folders for template in _TEMPLATES):
            if not self._secret_files.is_secret(name):
                with suppress(Unreadable):
                    texts.append(read_regular(f"{self._repo.root}/{name}"))
        return {tuple(phrase) for text in texts for phrase in secret_phrases("", text)}
