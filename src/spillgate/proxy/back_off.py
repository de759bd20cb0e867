"""Leaving a remote alone while it turns requests away, since each attempt uploads a whole prompt."""

import time
from collections.abc import Hashable
from typing import NamedTuple

from spillgate.proxy.lane_errors import LaneFault

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 5, 60
_FIRST_LASTING_PAUSE_S, _LONGEST_LASTING_PAUSE_S = 30, 600
_LONGEST_RETRY_AFTER_S = 3600
_MOST_KEYS = 64


class _Streak(NamedTuple):
    failures: int = 0
    until: float = 0
    cause: str = ""


class BackOff:
    """Each `key` stands for one kind of request, which fails or succeeds apart from the others."""

    def __init__(self) -> None:
        self._streaks: dict[Hashable, _Streak] = {}

    def failed(self, key: Hashable, fault: LaneFault) -> None:
        if self.pause(key):
            # It was sent before the pause began.
            return
        earlier = self.failures(key)
        if fault.retry_after_s is not None:
            pause_s = min(fault.retry_after_s, _LONGEST_RETRY_AFTER_S)
        elif fault.lasts:
            pause_s = min(_FIRST_LASTING_PAUSE_S * 2**earlier, _LONGEST_LASTING_PAUSE_S)
        else:
            # One failure is chance.
            pause_s = min(_FIRST_PAUSE_S * 2 ** (earlier - 1), _LONGEST_PAUSE_S) if earlier else 0
        if len(self._streaks) >= _MOST_KEYS:
            self._streaks.clear()
        self._streaks[key] = _Streak(earlier + 1, time.monotonic() + pause_s, fault.cause)

    def succeeded(self, key: Hashable) -> None:
        if not self.pause(key):
            self._streaks.pop(key, None)

    def failures(self, key: Hashable) -> int:
        """In a row."""
        return self._streaks.get(key, _Streak()).failures

    def pause(self, key: Hashable) -> LaneFault | None:
        """Why the remote is being left alone, and for how much longer."""
        streak = self._streaks.get(key, _Streak())
        left_s = streak.until - time.monotonic()
        return LaneFault(streak.cause, retry_after_s=left_s) if left_s > 0 else None
