"""Expected failures. Their messages are written for users and never hold a secret."""


class SpillgateError(Exception):
    """The job could not be done. Commands print the message and exit 2."""


class Unreadable(SpillgateError):
    """A file could not be read or parsed. The message is the cause alone, without the path."""

    def __init__(self, cause: str, line: int = 1, column: int = 1) -> None:
        super().__init__(cause)
        self.line = line
        self.column = column


class Missing(Unreadable):
    """There is no such file."""

    def __init__(self) -> None:
        super().__init__("no such file")


class TooLarge(Unreadable):
    """The file is past the size that its reader accepts."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"larger than the limit of {limit:,} bytes")
