"""Keep coding agents local unless the work was shown to be safe to send out."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spillgate.decision.gate import Gate, classify
    from spillgate.decision.job import Job
    from spillgate.decision.signals import Signals
    from spillgate.decision.table import decide
    from spillgate.errors import SpillgateError
    from spillgate.lanes.status import LocalStatus, RemoteStatus
    from spillgate.state.records import Decision

__all__ = [
    "Decision", "Gate", "Job", "LocalStatus", "RemoteStatus", "Signals", "SpillgateError",
    "classify", "decide",
]  # fmt: skip
_HOMES = {
    "Decision": "state.records", "Gate": "decision.gate", "Job": "decision.job",
    "LocalStatus": "lanes.status", "RemoteStatus": "lanes.status", "Signals": "decision.signals",
    "SpillgateError": "errors", "classify": "decision.gate", "decide": "decision.table",
}  # fmt: skip


def __getattr__(name: str) -> object:
    """Exports load on first use, so that a commit hook does not pay for routing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"spillgate.{_HOMES[name]}"), name)
