"""The two kinds of ledger line. Their fields are a stored format: add to them, never change them."""

import os
import time
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

FORMAT_VERSION = 1


def timestamp(seconds: float | None = None) -> str:
    """Now, or that moment. These sort as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


class PayloadFinding(Struct, frozen=True):
    """Why a payload is held back. `path` is None for the prompt, or for the payload as a whole."""

    rule: str
    path: str | None = None
    line: int | None = None
    message: int | None = None
    """In a request: the number of the message, from 1."""
    tool: str | None = None
    """In a request: the tool whose call or result it is in."""


class Withheld(Struct, frozen=True):
    """A file that was left out of a cleared job, and why."""

    path: str
    rule: str


class Decision(Struct, frozen=True, kw_only=True):
    """Where a job runs, and why. What was not measured is None."""

    version: int = FORMAT_VERSION
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    time: str = field(default_factory=timestamp)
    policy_sha256: str | None = None
    surface: str
    job_class: str
    lane: Literal["local", "remote", "split", "queue", "refuse"]
    may_offload: bool = False
    reason: str
    secret_class: Literal["secret", "unknown", "non_secret"]
    findings: tuple[PayloadFinding, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    pinned_by: str | None = None
    """The id of the earlier decision that keeps this conversation local."""
    sanitized: bool = False
    queue_depth: int | None = None
    estimated_wait_ms: float | None = None
    wait_budget_ms: int | None = None
    offline: bool = False
    deadline_ms: int | None = None
    prework_ms: float | None = None
    path_delay_ms: float | None = None
    generation_ms: int | None = None
    postwork_ms: int | None = None
    fits_deadline: bool | None = None
    estimated_seconds: float | None = None
    probe_error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        fields: dict[str, Any] = msgspec.to_builtins(self)
        return fields


class Outcome(Struct, frozen=True, kw_only=True):
    """What came of the decision with the same `id`."""

    version: int = FORMAT_VERSION
    id: str
    time: str = field(default_factory=timestamp)
    event: Literal["request", "run", "parked", "released"]
    lane: str
    """Where the work really went."""
    status: int | None = None
    """The HTTP status of a request, or the exit status of a command."""
    first_byte_ms: float | None = None
    total_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reason: str | None = None
    """Why the work went elsewhere than its decision said, if it did."""
    note: str | None = None
    """A fixed phrase for what went amiss, such as a fall back to the local lane."""
