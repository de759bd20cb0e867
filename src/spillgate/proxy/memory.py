"""Settings that keep a long-lived process with many threads small."""

import ctypes
import gc
import sys
from contextlib import suppress

_USUAL_GC_THRESHOLD = 700
_M_ARENA_MAX = -8


def spare_memory() -> None:
    # The command line makes collections rare, but a failed request's body is held in a reference cycle.
    gc.set_threshold(_USUAL_GC_THRESHOLD)
    if sys.platform == "linux":
        # glibc gives each thread a heap, which stays as large as it ever was (mallopt(3)).
        with suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
