"""From bytes to a valid `Policy`, or to an error that lists what is wrong."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from spillgate.display import printable
from spillgate.errors import Missing, SpillgateError, Unreadable
from spillgate.files import decode_text, read_regular
from spillgate.policy.model import Policy
from spillgate.policy.validate import faults
from spillgate.repo.git import POLICY_NAME, Repo

if TYPE_CHECKING:
    from spillgate.policy.diagnose import Problem

loaded_patterns: set[str] = set()
"""The `secret_patterns` of every policy that this process has read. Output hides what they match."""


class PolicyMissing(SpillgateError):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no {printable(name)}; create one with `spillgate init`")


class PolicyInvalid(SpillgateError):
    def __init__(self, name: str, problems: "list[Problem]") -> None:
        lines = (f"  {printable(name)}:{p.line}:{p.column}: {p.message}. {p.help}" for p in problems)
        super().__init__("\n".join(["the policy is invalid:", *lines]))
        self.problems = problems


class PolicyFile(NamedTuple):
    """Where a policy is. `name` is root-relative when `inside` the repository."""

    path: Path
    name: str
    inside: bool

    @classmethod
    def locate(cls, repo: Repo, given: str | os.PathLike[str] | None = None) -> "PolicyFile":
        path = repo.root / POLICY_NAME if given is None else Path(os.path.abspath(given))
        name = repo.relative(path)
        return cls(path, name or path.as_posix(), bool(name))

    def read(self) -> bytes:
        try:
            return read_regular(self.path)
        except Missing:
            raise PolicyMissing(self.name) from None
        except Unreadable as error:
            raise SpillgateError(f"cannot read {printable(self.name)}: {error}") from None

    def load(self) -> Policy:
        return parse_policy(self.read(), self.name)

    def load_optional(self, required: bool = False) -> Policy | None:
        """For commands that work without a policy. An invalid one is still an error."""
        return self.load() if required or os.path.lexists(self.path) else None


def parse_policy(source: bytes, name: str = POLICY_NAME) -> Policy:
    try:
        data = json.loads(decode_text(source), object_pairs_hook=_without_repeats)
        policy = msgspec.convert(data, Policy)
        if next(faults(data), None) is None:
            loaded_patterns.update(policy.secret_patterns.values())
            return policy
    except (Unreadable, ValueError, RecursionError, msgspec.ValidationError):
        pass
    from spillgate.policy.diagnose import diagnose, unreadable_problem

    raise PolicyInvalid(name, diagnose(source) or [unreadable_problem(Unreadable("not valid text"))])


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) < len(pairs):
        raise ValueError("repeated key")
    return members
