"""Everything that a decision depends on, besides the policy."""

from typing import Literal

from msgspec import Struct

from spillgate.secrets.verdict import SecretClass

Pin = Literal["local", "remote"]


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


class Signals(Struct, frozen=True, kw_only=True):
    """Each default is the one that keeps work local."""

    surface: str
    secret_class: SecretClass = "unknown"
    offline: bool = False
    tools: tuple[str, ...] = ()
    pinned: Pin | None = None
    seconds: float | None = None
    generation_ms: int | None = None
    prework_ms: float = 0
    local: LocalStatus | None = None
    """None when this machine has no runtime."""
    remote: RemoteStatus = RemoteStatus()
    power_pressure: bool = False
