"""Keeping the index as new as the secret files, git's versions of them, and the environment."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from spillgate.errors import Missing, SpillgateError, TooLarge, Unreadable
from spillgate.files import read_regular, stamp
from spillgate.repo.changes import Changes
from spillgate.repo.git import Repo
from spillgate.repo.trees import LINK_MODE, SUBMODULE_MODE, GitTree, blob_id, stored_versions
from spillgate.secrets.checkouts import Checkout, Checkouts
from spillgate.secrets.discovery import Discovery
from spillgate.secrets.names import is_settings_name, is_template_name
from spillgate.secrets.quotes.indexer import Indexer
from spillgate.secrets.quotes.readers import MAX_TEXT_BYTES, SQLITE, Unsupported
from spillgate.secrets.reviewed import GoverningReview, Review
from spillgate.secrets.text import compiled
from spillgate.secrets.verdict import Hit

_SMALLEST_MOVED = 16
_KEY_SHAPED = r"(?<![A-Za-z0-9])(?=[A-Za-z]*+\d)[A-Za-z0-9]{12,}+"


class Protected:
    """Thread-safe. Paths are absolute. With a `doubt`, the index lacks some of the protected text."""

    def __init__(
        self,
        repo: Repo,
        checkouts: Checkouts,
        fakes: Sequence[str],
        review: GoverningReview,
        base: GitTree | None,
    ) -> None:
        self._repo = repo
        self._checkouts = checkouts
        self._governing_review = review
        self._base = base
        self._indexer = Indexer(repo, fakes)
        self.index = self._indexer.index
        self.generation = 0
        self.paths: list[str] = []
        self.doubt: Hit | None = Hit("protected-unreadable")
        self._lock = threading.Lock()
        self._changes = Changes()
        self._review: Review | None = None
        self._state: object = None
        # What is never forgotten: the paths of secret files, and where each size and content was first seen.
        self._secret_paths: set[str] = set()
        self._origins: dict[int, dict[str, str]] = {}
        self._accepted: set[str] = set()

    def warm(self) -> None:
        with self._lock:
            self._changes.watch()
        self.refresh()
        self.refresh()  # This one sets the watches on what the first has found.
        self.index.backlog.finish_in_background()

    def refresh(self) -> int:
        with self._lock:
            try:
                self._update(self._governing_review.current())
                unreadable = dict.fromkeys(self._discovery.unreadable, "protected-unreadable")
                doubts = (
                    Hit(rule, source=self._name(path)) for path, rule in (self._doubts | unreadable).items()
                )
                self.doubt = next(doubts, None)
            except Exception:
                self.doubt, self._review = Hit("protected-unreadable"), None
            known = self._indexer.additions, len(self._secret_paths), self._checkouts.by_root, self._accepted
            state = *known, self.doubt, self._review
            self.generation += state != self._state
            self._state = state
            return self.generation

    def is_secret(self, path: str) -> bool:
        """By this spelling of the path, whatever was reviewed."""
        return path in self._secret_paths or self._checkouts.is_secret(path)

    def is_secret_path(self, path: str) -> bool:
        for each in {Path(resolve(path)).as_posix() for resolve in (os.path.normpath, os.path.realpath)}:
            if each not in self._accepted and (
                self.is_secret(each) or self._checkouts.covers_folder(f"{each}/")
            ):
                return True
        with suppress(OSError, Unreadable):
            return os.path.getsize(path) in self._origins and self.is_moved(
                path, read_regular(path, MAX_TEXT_BYTES)
            )
        return False

    def is_moved(self, path: str, data: bytes) -> bool:
        """Whether these are the bytes of a secret file that is no longer where it was."""
        origin = self._origins[len(data)].get(blob_id(data)) if len(data) in self._origins else None
        if origin is None or len(data) < _SMALLEST_MOVED or os.path.lexists(origin) or is_template_name(path):
            return False
        self._secret_paths.add(path)
        return True

    def _update(self, review: Review) -> None:
        changed = self._changes.take()
        if review is not self._review:
            self._start_anew(review)
        elif not changed:
            self._indexer.add_environment(review)
            return
        self._indexer.add_environment(review)
        found = set(self._discovery.update(changed)) - self._on_disk
        found |= self._on_disk & (changed | {path.removesuffix("-wal") for path in changed})
        for path in sorted(found):
            self._read_file(path, review)
        self.paths = list(self._on_disk - self._accepted)
        for root, checkout in self._checkouts.by_root.items():
            git_files = {f"{checkout.repo.git_dir}/{name}" for name in ("index", "logs/HEAD")}
            if checkout.repo.is_git and (root not in self._read_roots or git_files & changed):
                self._read_roots.add(root)
                if [path for path in git_files if self._changes.track(path)] or self._base:
                    self._read_git(root, checkout, review)

    def _start_anew(self, review: Review) -> None:
        """At first, after a failure, and when a file or a value is no longer accepted as harmless."""
        self._review = review
        self._discovery = Discovery(self._repo, self._checkouts, self._changes)
        self._on_disk: set[str] = set()
        self._read_roots: set[str] = set()
        self._indexed: set[str] = set()
        self._doubts: dict[str, str] = {}
        self._indexer.start_anew()

    def _read_file(self, path: str, review: Review) -> None:
        self._doubts.pop(path, None)
        self._changes.track(path)
        (self._on_disk.add if os.path.lexists(path) else self._on_disk.discard)(path)
        spellings = {path, Path(os.path.realpath(path)).as_posix()}
        is_accepted = False
        with self._noting_doubt(path):
            # A pipe or a folder has no text, and reading a pipe would take it from its reader.
            if stamp(path):
                data = read_regular(path, MAX_TEXT_BYTES)
                if data.startswith(SQLITE):
                    self._changes.track(f"{path}-wal")
                is_accepted = self._is_accepted(spellings, data, review)
                if not is_accepted:
                    self._add(path, data, review, is_whole=not data.startswith(SQLITE))
        self._accepted = self._accepted | spellings if is_accepted else self._accepted - spellings
        if not is_accepted:
            self._secret_paths.update(each for each in spellings if not is_template_name(each))

    def _read_git(self, root: str, checkout: Checkout, review: Review) -> None:
        """Removing or moving a secret file does not free its text, not even on a pull request."""
        self._doubts = {
            path: rule for path, rule in self._doubts.items() if not path.startswith(f"git:{root}")
        }
        base = self._base.commit if self._base and root == self._checkouts.root else None
        tree = GitTree(checkout.repo)
        for name, entry in stored_versions(checkout.repo, partial(self._checkouts.secret_among, root), base):
            if entry.mode not in (LINK_MODE, SUBMODULE_MODE) and entry.oid not in self._indexed:
                with self._noting_doubt(f"git:{root}{name}"):
                    data = tree.blob(entry.oid, MAX_TEXT_BYTES)
                    if not self._is_accepted({root + name}, data, review):
                        self._add(root + name, data, review)
                    self._indexed.add(entry.oid)

    def _is_accepted(self, spellings: set[str], data: bytes, review: Review) -> bool:
        return review.is_harmless_file(data) and not any(map(self._checkouts.is_under_globs, spellings))

    def _add(self, path: str, data: bytes, review: Review, is_whole: bool = True) -> None:
        content = blob_id(data)
        self._origins.setdefault(len(data), {}).setdefault(content, path)
        if content not in self._indexed or not is_whole:
            templates = list(self._templates()) if is_settings_name(path) else []
            try:
                self._indexer.add_file(path, self._name(path), data, templates, review)
            except Unsupported:
                if not review.is_known_file(data):
                    raise
            self._indexed.add(content)

    def _templates(self) -> Iterator[bytes]:
        """A pull request cannot publish a secret file's text by adding it to a template."""
        for path in self._discovery.templates:
            with suppress(SpillgateError):
                data = self._base.read(self._name(path)) if self._base else read_regular(path)
                without_keys = compiled(_KEY_SHAPED).sub(b"", data)
                # Until it is committed, it may be a copy of the secret file that was not yet cleaned.
                yield data if without_keys == data or self._is_committed(path, data) else without_keys

    def _is_committed(self, path: str, data: bytes) -> bool:
        with suppress(SpillgateError):
            return (self._base or GitTree(self._repo, "HEAD")).read(self._name(path)).split() == data.split()
        return False

    @contextmanager
    def _noting_doubt(self, path: str) -> Iterator[None]:
        try:
            yield
        except Missing:
            pass
        except Unreadable as error:
            rules = {TooLarge: "protected-too-large", Unsupported: "protected-unsupported"}
            self._doubts[path] = rules.get(type(error), "protected-unreadable")

    def _name(self, path: str) -> str:
        return path.removeprefix("git:").removeprefix(self._checkouts.root)
