"""What a rule of `check` is."""

from collections.abc import Mapping
from typing import Literal, NamedTuple


class Example(NamedTuple):
    """A file that fails a rule, and the same file once it passes; None where it is absent.

    For the policy, the two texts are keys to lay over a minimal one.
    """

    path: str
    failing: str | None
    passing: str | None
    policy: Mapping[str, object] = {}


class Rule(NamedTuple):
    id: str
    group: str
    severity: Literal["error", "warning"]
    finds: str
    why: str
    fix: str
    example: Example
