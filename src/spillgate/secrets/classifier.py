"""Payload in, secret class out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from spillgate.errors import TooLarge, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.policy.globs import GlobSet
from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree, WorkingTree
from spillgate.secrets.decode.containers import Icon, Sealed
from spillgate.secrets.discovery import Discovery
from spillgate.secrets.dismissals import MAX_FILE_BYTES, Dismissals
from spillgate.secrets.layers import Layers, matchers
from spillgate.secrets.listing import Links, Listing, is_private
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.parallel import map_files
from spillgate.secrets.quotes.index import Index
from spillgate.secrets.quotes.watch import Knowledge, Watch
from spillgate.secrets.scanner import Finding, Scanner, place
from spillgate.secrets.verdict import Hit, Verdict

_MOST_FINDINGS = 1000
_FEW_FILES = 8
_CLEAN = Verdict("non_secret")
_SECRET_FILE = Verdict("secret", (Hit("secret-file"),))


class Classifier:
    """Long-lived and thread-safe. A failure is never raised: it makes the verdict `unknown`.

    On a pull request `policy` and `base` are the base branch's. What `change`, the request's own policy,
    calls secret is secret too, but it dismisses nothing.
    """

    def __init__(
        self, repo: Repo, policy: Policy, *, change: Policy | None = None, base: GitTree | None = None
    ) -> None:
        self.secret_files = SecretFiles(policy, change) if change else SecretFiles(policy)
        self._repo = repo
        # Forked workers would garble the one pipe to git that a base tree reads from.
        self._map = map_files if base is None else map
        self._scanner = Scanner(policy, change, with_emails=True)
        self._dismissals = Dismissals(self._scanner, WorkingTree(repo), base)
        self._discovery = Discovery(repo, self.secret_files)
        self._watch = Watch(repo, self.secret_files, self._discovery, policy.known_fakes, base)

    def warm(self) -> None:
        """Load the patterns and the protected content now, so that the next payload does not wait."""
        with suppress(Exception):  # The next payload meets the same failure, and is `unknown`.
            matchers()
            self._knowledge().content.prepare()

    def text(self, data: str | bytes) -> Verdict:
        """A prompt or a whole request. Nothing in it can dismiss a finding."""
        data = _as_bytes(data)
        if len(data) > MAX_FILE_BYTES:
            return _unknown("over-limit")
        return self._judge(data, self._knowledge())

    def listing(self) -> Listing:
        """A look at the repository that many calls of `expand` can share. It is taken on first use."""
        return Listing(self._repo, self._discovery)

    def expand(
        self,
        paths: Sequence[str | os.PathLike[str]],
        excludes: Sequence[str] = (),
        listing: Listing | None = None,
    ) -> list[str]:
        """The files that absolute paths stand for: root-relative, or absolute if outside the repository."""
        listing = listing or self.listing()
        names: list[str] = []
        for path in paths:
            try:
                names += listing.expand(path)
            except Exception:  # A folder is not a readable file, so it comes out `unknown`.
                names.append(os.fspath(path))
        excluded = GlobSet(excludes)
        return [name for name in dict.fromkeys(names) if not excludes or not excluded.matches(name)]

    def file(self, path: str) -> tuple[Verdict, bytes | None]:
        """The verdict, and the very bytes that it is about, if they were read."""
        return self._file(path, self._knowledge(), Links(self._repo))

    def files(self, paths: Iterable[str]) -> Iterator[tuple[str, Verdict, int]]:
        """The name, verdict and size of each file, in order."""
        names = list(paths)
        if len(names) > _FEW_FILES:
            self.warm()  # Or each worker would do it again.
        if names:
            results = self._map(partial(self._sized, self._knowledge(), Links(self._repo)), names)
            yield from ((name, *result) for name, result in zip(names, results, strict=True))

    def is_blank(self, path: str) -> bool:
        """Blank files do not hold a folder back, but a payload needs something more."""
        try:
            return not decode_text(read_regular(self._repo.root / path, MAX_FILE_BYTES), "replace").strip()
        except Unreadable:
            return True

    def _knowledge(self) -> Knowledge:
        try:
            return self._watch.current()
        except Exception:
            return Knowledge(0, Index(), "protected-unreadable")

    def _sized(self, known: Knowledge, links: Links, path: str) -> tuple[Verdict, int]:
        verdict, data = self._file(path, known, links)
        return verdict, len(data or b"")

    def _file(self, path: str, known: Knowledge, links: Links) -> tuple[Verdict, bytes | None]:
        try:
            if self.secret_files.is_secret(path):
                return _SECRET_FILE, None
            if (data := links.read_if_direct(path, MAX_FILE_BYTES)) is not None:
                return self._judge(data, known, path), data
            target = links.target(path)
            if target and self.secret_files.is_secret(target):
                return _SECRET_FILE, None
            if target is None or is_private(target):
                return _unknown("outside-repository"), None
            data = read_regular(f"{self._repo.root}/{target}", MAX_FILE_BYTES)
        except TooLarge:
            return _unknown("over-limit"), None
        except (Unreadable, OSError, ValueError, RecursionError):
            return _unknown("unreadable"), None
        return self._judge(data, known, target), data

    def _judge(self, data: bytes, known: Knowledge, path: str | None = None) -> Verdict:
        try:
            layers = Layers(self._scanner.without_own_patterns(path, data) if path else data)
            found = list(islice(self._findings(layers, known.content), _MOST_FINDINGS))
            placed = place(found, layers.text) if found else []
            if placed and path:
                placed = self._dismissals.remaining(path, layers.text, placed)
        except Exception:
            return _unknown("scan-failed")
        if placed:
            return Verdict("secret", tuple(Hit(rule, line, column) for rule, line, column, _ in placed))
        doubts = layers.doubts
        if doubts and path:
            doubts = [doubt for doubt in doubts if not isinstance(doubt, Icon)]
        if layers.is_binary or (doubts and any(isinstance(doubt, Sealed) for doubt in doubts)):
            return _unknown("binary")
        if doubts or len(found) == _MOST_FINDINGS:
            return _unknown("over-limit")
        if path is None and (not layers.text or layers.text.isspace()):
            return _unknown("empty")
        return _unknown(known.doubt) if known.doubt else _CLEAN

    def _findings(self, layers: Layers, protected: Index) -> Iterator[Finding]:
        for layer in layers:
            yield from self._scanner.findings_in(layer, layers)
            for position in protected.find(layer.data):
                yield Finding(layer.locate(position), "protected-content", b"")


def _as_bytes(data: str | bytes) -> bytes:
    # A lone surrogate becomes bytes that are not text, so the payload is scanned but not cleared.
    return data.encode(errors="surrogatepass") if isinstance(data, str) else data


def _unknown(rule: str) -> Verdict:
    return Verdict("unknown", (Hit(rule),))
