"""Keeping the index of protected content as new as the files and the environment."""

import os
import posixpath
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from spillgate.errors import Missing, Unreadable
from spillgate.files import Stamp, read_regular, stamp
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree, Tree, WorkingTree
from spillgate.secrets.discovery import Discovery
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.quotes.bulk import IndexWithBulk
from spillgate.secrets.quotes.extract import (
    LARGEST_SETTINGS,
    environment_values,
    row_phrases,
    secret_phrases,
    secret_texts,
    secret_values,
)
from spillgate.secrets.quotes.index import Index
from spillgate.secrets.quotes.phrases import Phrase

MAX_PROTECTED_BYTES = 128_000_000
_STALE_S = 2.0
_RENEW_S = 1.0
# A file written this recently could be written again without its times changing.
_CLOCK_TICK_NS = 50_000_000
_TEMPLATES = (".env.example", ".env.sample", ".env.template", ".env.dist")

_Stamps = dict[str, Stamp]


class Knowledge(NamedTuple):
    """What was protected at the time `taken`. With a `doubt`, `content` lacks some of it."""

    taken: float
    content: Index
    doubt: str | None
    sources: tuple[_Stamps, dict[str, str]] | None = None


class Watch:
    def __init__(
        self,
        repo: Repo,
        secret_files: SecretFiles,
        discovery: Discovery,
        fakes: Sequence[str],
        base: GitTree | None,
    ) -> None:
        self._repo = repo
        self._secret_files = secret_files
        self._discovery = discovery
        self._fakes = [fake.encode(errors="replace") for fake in fakes]
        self._base = base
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
                known = self._look()
                if known.content is not self._known.content:
                    known.content.prepare()
                self._known = known

    def _look(self) -> Knowledge:
        settled = time.time_ns() - _CLOCK_TICK_NS
        taken, names, unlistable, _ = self._discovery.recent(_RENEW_S / 2)
        stamps = {name: now for name in names if (now := stamp(f"{self._repo.root}/{name}"))}
        sources = stamps, dict(os.environ)
        if any(map(self._secret_files.covers_folder, unlistable)):
            return Knowledge(taken, self._index({}, sources[1])[0], "protected-unreadable")
        if sources == self._known.sources:
            return self._known._replace(taken=taken)
        is_settled = all(each.changed_ns < settled for each in stamps.values())
        return Knowledge(taken, *self._index(*sources), sources if is_settled else None)

    def _index(self, stamps: _Stamps, environment: dict[str, str]) -> tuple[Index, str | None]:
        doubt = None
        values = list(environment_values(environment))
        room = MAX_PROTECTED_BYTES
        if sum(each.size for each in stamps.values()) > room:
            stamps, doubt = {}, "protected-too-large"
        public = self._public_phrases({posixpath.dirname(name) for name in stamps if ".env" in name})

        def unpublished(found: Iterable[Phrase]) -> Iterable[Phrase]:
            return (phrase for phrase in found if tuple(phrase) not in public) if public else found

        index = IndexWithBulk(lambda rows: unpublished(row_phrases(rows)))
        files: list[tuple[Tree, str]] = [(WorkingTree(self._repo), name) for name in stamps]
        for tree, name in files + self._changed_since_base():
            try:
                data = tree.read(name, room)
            except Unreadable as error:
                doubt = doubt if isinstance(error, Missing) else "protected-unreadable"
                continue
            room -= len(data)
            values += secret_values(data)
            for text in secret_texts(name, data):
                if len(text) > LARGEST_SETTINGS:
                    index.add_rows(text)
                else:
                    index.add_phrases(unpublished(secret_phrases(name, text)))
        for value in values:
            if not any(value in fake for fake in self._fakes):
                index.add_value(value)
        return index, doubt

    def _changed_since_base(self) -> list[tuple[Tree, str]]:
        """A pull request does not free a secret file's text by moving or deleting the file."""
        if not (self._base and self._base.commit):
            return []
        changed = self._repo.names("diff", "-z", "--name-only", "--no-renames", self._base.commit, "--")
        return [(self._base, name) for name in changed if self._secret_files.is_secret(name)]

    def _public_phrases(self, folders: set[str]) -> set[tuple[bytes, ...]]:
        """Those of the known fakes, and of the templates that dotenv files are copied from."""
        texts = list(self._fakes)
        for name in (posixpath.join(folder, template) for folder in folders for template in _TEMPLATES):
            if not self._secret_files.is_secret(name):
                with suppress(Unreadable):
                    texts.append(read_regular(f"{self._repo.root}/{name}"))
        forms = (form for text in texts for form in secret_texts("", text))
        return {tuple(phrase) for form in forms for phrase in secret_phrases("", form)}
