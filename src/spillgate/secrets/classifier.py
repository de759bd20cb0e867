"""Payload in, secret class out."""

import os
from collections.abc import Iterable, Iterator, Sequence

from spillgate.errors import Unreadable
from spillgate.files import read_regular
from spillgate.policy.globs import GlobSet
from spillgate.policy.model import Policy
from spillgate.repo import Repo
from spillgate.secrets.credentials import CredentialFinder
from spillgate.secrets.listing import Listing
from spillgate.secrets.names import SecretFiles
from spillgate.secrets.verdict import Hit, Verdict
from spillgate.trees import Tree, WorkingTree


class Classifier:
    def __init__(
        self, repo: Repo, policy: Policy, *, change: Policy | None = None, base: Tree | None = None
    ) -> None:
        self._repo = repo
        self.secret_files = SecretFiles(policy, *([change] if change else []))
        self._finder = CredentialFinder(policy, WorkingTree(repo), change=change, base=base)

    def warm(self) -> None:
        self.text("warm")

    def text(self, data: str | bytes) -> Verdict:
        raw = data.encode(errors="replace") if isinstance(data, str) else data
        if found := self._finder.find("", raw):
            return Verdict("secret", tuple(Hit(*credential[:3]) for credential in found))
        if not raw.strip() or b"\0" in raw:
            return Verdict("unknown", (Hit("binary" if raw.strip() else "empty"),))
        return Verdict("non_secret")

    def listing(self) -> Listing:
        return Listing(self._repo, self.secret_files)

    def expand(
        self,
        paths: Sequence[str | os.PathLike[str]],
        excludes: Sequence[str] = (),
        listing: Listing | None = None,
    ) -> list[str]:
        listing, excluded, names = listing or self.listing(), GlobSet(excludes), []
        for path in paths:
            name = self._repo.relative(path)
            if name is None:
                names.append(os.fspath(path))
            else:
                names += listing.under(name) if os.path.isdir(path) else [name]
        return [name for name in dict.fromkeys(names) if not excluded.matches(name)]

    def file(self, path: str) -> tuple[Verdict, bytes | None]:
        target = self._repo.relative(os.path.realpath(self._repo.root / path))
        if self.secret_files.is_secret(path) or (target and self.secret_files.is_secret(target)):
            return Verdict("secret", (Hit("secret-file"),)), None
        if target is None:
            return Verdict("unknown", (Hit("outside-repository"),)), None
        try:
            data = read_regular(self._repo.root / target, 10**8)
        except Unreadable:
            return Verdict("unknown", (Hit("unreadable"),)), None
        return self.text(data) if data.strip() else Verdict("non_secret"), data

    def files(self, paths: Iterable[str]) -> Iterator[tuple[str, Verdict, int]]:
        for path in paths:
            verdict, data = self.file(path)
            yield path, verdict, len(data or b"")

    def quoted_file(self, text: str | bytes, paths: Sequence[str]) -> str | None:
        raw = text.encode(errors="replace") if isinstance(text, str) else text
        for path in paths:
            lines = read_regular(self._repo.root / path, 10**8).splitlines()
            if any(len(line.strip()) > 30 and line.strip() in raw for line in lines):
                return path
        return None
