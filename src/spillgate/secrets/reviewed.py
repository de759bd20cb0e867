"""What people have reviewed: which values and files are harmless, and which secrets are known."""

from functools import cached_property

from spillgate.errors import Missing, Unreadable
from spillgate.files import stamp
from spillgate.repo.git import Repo
from spillgate.repo.trees import Tree, WorkingTree
from spillgate.secrets.review_digests import file_digest, known_digest, value_digest
from spillgate.secrets.review_file import (
    MAX_REVIEW_BYTES,
    REVIEW_NAME,
    ReviewDocument,
    ReviewEntry,
    parse_review,
)

_NOTHING = ReviewDocument(1, "", [])


class Review:
    """One version of the review file. A damaged one has no entries, and `problem` says why."""

    def __init__(self, document: ReviewDocument = _NOTHING, problem: Unreadable | None = None) -> None:
        self.salt = document.salt
        self.entries = document.entries
        self.problem = problem

    @classmethod
    def read(cls, tree: Tree) -> "Review":
        try:
            return cls(parse_review(tree.read(REVIEW_NAME, MAX_REVIEW_BYTES)))
        except Missing:
            return cls()
        except Unreadable as error:
            return cls(problem=error)

    def is_harmless(self, value: bytes) -> bool:
        return bool(value.strip() and self._harmless) and value_digest(self.salt, value) in self._harmless

    def is_harmless_file(self, data: bytes) -> bool:
        return bool(self._harmless_files) and file_digest(self.salt, data) in self._harmless_files

    def is_known(self, value: bytes) -> bool:
        return bool(self._known) and known_digest(self.salt, value) in self._known

    @cached_property
    def _harmless(self) -> set[str]:
        return {entry.digest for entry in self.entries if entry.kind == "harmless-value"}

    @cached_property
    def _harmless_files(self) -> set[str]:
        return {entry.digest for entry in self.entries if entry.kind == "harmless-file"}

    @cached_property
    def _known(self) -> set[str]:
        return {entry.digest for entry in self.entries if entry.kind == "known"}


class GoverningReview:
    """The entries that routing goes by. Thread-safe, and nothing here raises.

    On a pull request they are those of `base`. Otherwise they are those that the file had at the start and
    still has, so that an agent cannot accept a secret on its own behalf while a router runs.
    """

    def __init__(self, repo: Repo, base: Tree | None = None) -> None:
        self._tree = base or WorkingTree(repo)
        self._path = None if base else repo.root / REVIEW_NAME
        self._stamp = self._path and stamp(self._path)
        self._first = self._review = Review.read(self._tree)

    def current(self) -> Review:
        """The same object until the entries that count have changed, so a cache can be keyed by it."""
        if self._path and self._first.entries and (now := stamp(self._path)) != self._stamp:
            still = set(map(_meaning, Review.read(self._tree).entries))
            entries = [entry for entry in self._first.entries if _meaning(entry) in still]
            if entries != self._review.entries:
                self._review = Review(ReviewDocument(1, self._first.salt, entries))
            self._stamp = now
        return self._review


def _meaning(entry: ReviewEntry) -> tuple[str, str]:
    return entry.kind, entry.digest
