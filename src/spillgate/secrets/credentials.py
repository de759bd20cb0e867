"""Credentials and team patterns in one file."""

import re
from typing import NamedTuple

from spillgate.files import decode_text
from spillgate.policy.model import Policy
from spillgate.trees import Tree

_RULES = {"github-token": r"gh[pousr]_\w{36,}", "assigned-secret": r"API_KEY=['\"][\w-]{8,}"}


class Credential(NamedTuple):
    rule: str
    line: int
    column: int
    fingerprint: int


class CredentialFinder:
    def __init__(
        self, policy: Policy, baseline_tree: Tree, *, change: Policy | None = None, base: Tree | None = None
    ) -> None:
        self._rules = _RULES | policy.secret_patterns | (change.secret_patterns if change else {})
        self._fakes = policy.known_fakes

    def find(self, path: str, data: bytes) -> list[Credential]:
        return [
            Credential(rule, number, match.start() + 1, hash(match[0]))
            for number, line in enumerate(decode_text(data, "replace").split("\n"), 1)
            for rule, pattern in self._rules.items()
            for match in re.finditer(pattern, line)
            if match[0] not in self._fakes
        ]
