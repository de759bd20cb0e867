"""Keep coding agents local unless the work was shown to be safe to send out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spillgate.errors import SpillgateError
    from spillgate.routing.gate import Gate, classify
    from spillgate.routing.job import Job
    from spillgate.routing.signals import LocalStatus, RemoteStatus, Signals
    from spillgate.routing.table import decide
    from spillgate.state.records import Decision

__all__ = [
    "Decision", "Gate", "Job", "LocalStatus", "RemoteStatus", "Signals", "SpillgateError",
    "classify", "decide",
]  # fmt: skip


def __getattr__(name: str) -> object:
    """Exports load on first use, so that a commit hook does not pay for routing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    modules = map(import_module, ("spillgate.routing.gate", "spillgate.routing.signals"))
    return next(getattr(module, name) for module in modules if hasattr(module, name))
