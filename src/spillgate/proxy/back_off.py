"""Leaving a remote alone while it turns requests away, since each attempt uploads a whole prompt."""

import time
from typing import NamedTuple

from spillgate.proxy.lane_errors import LaneFault

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 5, 60
_FIRST_LASTING_PAUSE_S, _LONGEST_LASTING_PAUSE_S = 30, 600
_LONGEST_RETRY_AFTER_S = 3600
_MOST_MODELS = 64


class _Streak(NamedTuple):
    failures: int = 0
    until: float = 0
    cause: str = ""


class BackOff:
    """By model, because vendors limit each model apart, and may lack one of several."""

    def __init__(self) -> None:
        self._streaks: dict[str | None, _Streak] = {}

    def failed(self, model: str | None, fault: LaneFault) -> None:
        if self.pause(model):
            # It was sent before the pause began.
            return
        earlier = self.failures(model)
        if fault.retry_after_s is not None:
            pause_s = min(fault.retry_after_s, _LONGEST_RETRY_AFTER_S)
        elif fault.lasts:
            pause_s = min(_FIRST_LASTING_PAUSE_S * 2**earlier, _LONGEST_LASTING_PAUSE_S)
        else:
            # One failure is chance.
            pause_s = min(_FIRST_PAUSE_S * 2 ** (earlier - 1), _LONGEST_PAUSE_S) if earlier else 0
        if len(self._streaks) >= _MOST_MODELS:
            self._streaks.clear()
        self._streaks[model] = _Streak(earlier + 1, time.monotonic() + pause_s, fault.cause)

    def succeeded(self, model: str | None) -> None:
        if not self.pause(model):
            self._streaks.pop(model, None)

    def failures(self, model: str | None) -> int:
        """In a row."""
        return self._streaks.get(model, _Streak()).failures

    def pause(self, model: str | None) -> LaneFault | None:
        """Why the remote is being left alone, and for how much longer."""
        streak = self._streaks.get(model, _Streak())
        left_s = streak.until - time.monotonic()
        return LaneFault(streak.cause, retry_after_s=left_s) if left_s > 0 else None
