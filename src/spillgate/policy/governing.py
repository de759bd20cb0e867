"""The policy that routing goes by. On a pull request, that is the base branch's."""

import hashlib

from spillgate.errors import SpillgateError, Unreadable
from spillgate.files import stamp
from spillgate.policy.base import pull_request_base
from spillgate.policy.load import PolicyFile, PolicyMissing, parse_policy
from spillgate.policy.model import Policy
from spillgate.repo.git import Repo
from spillgate.repo.trees import GitTree


class GoverningPolicy:
    """`change` is a pull request's own policy: it can call more things secret, and nothing else."""

    def __init__(self, repo: Repo, file: PolicyFile) -> None:
        self.file = file
        self.change: Policy | None = None
        self._changed = False
        self._stamp = stamp(file.path)
        self._own_source = self._read_own()
        commit = pull_request_base(repo)
        self.base = GitTree(repo, commit) if commit else None
        source, name = self._own_source, file.name
        if self.base and file.inside:
            self.change = None if source is None else parse_policy(source, name)
            try:
                source, name = self.base.read(name), f"(base branch) {name}"
            except Unreadable as error:
                raise SpillgateError(
                    f"a pull request is routed by its base branch's {name}, which cannot be read: {error}"
                ) from None
        if source is None:
            raise PolicyMissing(name)
        self.policy = parse_policy(source, name)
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
