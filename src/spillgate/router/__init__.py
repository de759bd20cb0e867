"""The HTTP front, and running a command behind it. It gathers signals and carries bytes."""

from importlib.util import find_spec

from spillgate.errors import SpillgateError


def require_aiohttp() -> None:
    if find_spec("aiohttp") is None:
        raise SpillgateError("the router is an extra; install it with: pip install 'spillgate[router]'")
