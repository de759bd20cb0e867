"""What a caller asks about."""

import math
import os
from collections.abc import Sequence

from msgspec import Struct

from spillgate.errors import SpillgateError

MAX_PROMPT_BYTES = 100_000_000


class Job(Struct, frozen=True):
    """A piece of agent work. Relative paths are taken from the repository root."""

    surface: str
    prompt: str | bytes = ""
    paths: Sequence[str | os.PathLike[str]] = ()
    exclude: Sequence[str] = ()
    prompt_file: str | os.PathLike[str] | None = None
    seconds: float | None = None
    generation_ms: int | None = None
    tools: Sequence[str] = ()
    """Tools that would run on the remote side."""
    secrets: bool = False
    """The caller knows that the payload is secret."""
    offline: bool = False
    warm: bool = False
    """Vouches for a runtime that the policy does not declare."""
    no_local: bool = False
    """This machine has no runtime, whatever the policy declares."""
    withhold: bool = False
    """Leave a folder's held files out, instead of keeping the job local. Needs a bundle or a scratch copy."""

    def __post_init__(self) -> None:
        for name in ("paths", "exclude", "tools"):
            if not isinstance(getattr(self, name), list | tuple):
                raise SpillgateError(f"a job's {name} must be a list")
        for name in ("seconds", "generation_ms"):
            if not 0 <= (getattr(self, name) or 0) < math.inf:
                raise SpillgateError(f"a job's {name} must be a number, zero or more")
