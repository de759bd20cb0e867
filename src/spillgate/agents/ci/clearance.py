"""What stands between a CI step and a hosted model."""

from enum import IntEnum
from typing import NamedTuple

from spillgate.agents.setting import Setting


class Cover(IntEnum):
    """How much a positive spillgate decision has cleared."""

    NOTHING = 0
    SOME_FILES = 1
    CHECKOUT = 2


class Clearance(NamedTuple):
    step: Setting
    """The action or command. False for a variable that no known agent reads."""
    job: str
    cover: Cover
    is_sealed: bool
    """Whether the job has a bundle and no checkout."""
    is_wrapped: bool = False
    """Whether the step runs under `spillgate run`, whose router it may still bypass."""

    @property
    def clears(self) -> bool:
        return self.cover is Cover.CHECKOUT or (self.cover is Cover.SOME_FILES and self.is_sealed)
