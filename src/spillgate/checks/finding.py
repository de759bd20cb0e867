"""What a rule reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """`message` says what is wrong and `help` what to do. Neither ever holds a secret."""

    path: str
    line: int
    column: int
    rule: str
    message: str
    help: str
    host: str | None = None
    """Who would get the data, for `allow` entries that name a host. Mask it before showing it."""
    identity: object = None
    """Tells this cause from others of the same rule and file, wherever its line moves. Never shown."""
