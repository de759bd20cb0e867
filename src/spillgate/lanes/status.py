"""What a probe of each lane found."""

from msgspec import Struct


class LocalStatus(Struct, frozen=True):
    """What a probe of the local runtime found. `error` says why it failed."""

    error: str | None = None
    queue_depth: int | None = None
    warm: bool = False
    runtime: str | None = None
    slots: int | None = None
    """How many requests it works on at once, if it says."""
    remote_models: frozenset[str] = frozenset()
    """Names that this runtime forwards to another host."""


class RemoteStatus(Struct, frozen=True):
    """The round trip to the remote, or why there is none."""

    delay_ms: float | None = None
    error: str | None = None
