"""The HTTP front. It reads requests, gathers signals and carries bytes."""

from importlib.util import find_spec

from spillgate.errors import SpillgateError

SIGNAL_CHECK_S = 0.1
"""The main thread's longest wait. A signal that another thread takes does not wake it."""


def require_aiohttp() -> None:
    if not (find_spec("aiohttp") and find_spec("llm_rosetta")):
        raise SpillgateError("the router is an extra; install it with: pip install 'spillgate[router]'")
