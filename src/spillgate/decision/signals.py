"""Everything that a decision depends on, besides the policy."""

from typing import Literal

from msgspec import Struct

from spillgate.lanes.status import LocalStatus, RemoteStatus
from spillgate.secrets.verdict import SecretClass

Pin = Literal["local", "remote"]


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
    exceeds_local_context: bool = False
    tokens_today: int | None = None
    """What the remote has been used for today. None when that is not known."""
