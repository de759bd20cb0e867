"""The policy that routing goes by. On a pull request, that is the base branch's."""

import hashlib
from collections.abc import Iterator

from spillgate.errors import Missing, SpillgateError, Unreadable
from spillgate.files import stamp
from spillgate.policy.base import ci_commits
from spillgate.policy.load import PolicyFile, PolicyMissing, parse_policy
from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree


class GoverningPolicy:
    """Those in `stricter`, such as a pull request's own, can only call more things secret."""

    def __init__(self, repo: Repo, file: PolicyFile) -> None:
        self.file = file
        self._changed = False
        self._stamp = stamp(file.path)
        self._own_source = self._read_own()
        commits = ci_commits(repo)
        self.base = GitTree(repo, commits.base) if commits.base else None
        source, name = self._own_source, file.name
        stricter = list(_committed_policies(repo, commits.others, name)) if file.inside else []
        if self.base and file.inside:
            stricter += [] if source is None else [parse_policy(source, name)]
            try:
                source, name = self.base.read(name), f"(base branch) {name}"
            except Unreadable as error:
                raise SpillgateError(
                    f"a pull request is routed by its base branch's {name}, which cannot be read: {error}"
                ) from None
        if source is None:
            raise PolicyMissing(name)
        self.policy = parse_policy(source, name)
        self.stricter = tuple(each for each in stricter if each != self.policy)
        self.sha256 = hashlib.sha256(source).hexdigest()

    def has_changed(self) -> bool:
        """Whether the file has ever been seen to differ from what was loaded."""
        if not self._changed and (now := stamp(self.file.path)) != self._stamp:
            try:
                self._changed = self._read_own() != self._own_source
            except SpillgateError:
                self._changed = True
            self._stamp = now
        return self._changed

    def _read_own(self) -> bytes | None:
        try:
            return self.file.read()
        except PolicyMissing:
            return None


def _committed_policies(repo: Repo, commits: tuple[str, ...], name: str) -> Iterator[Policy]:
    for commit in commits:
        label = f"(commit {commit[:10]}) {name}"
        try:
            yield parse_policy(GitTree(repo, commit).read(name), label)
        except Missing:
            continue
        except Unreadable as error:
            raise SpillgateError(f"cannot read {label}: {error}") from None
