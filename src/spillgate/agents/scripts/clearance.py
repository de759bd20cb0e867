"""What stands between a step and a hosted model, and what could be put there."""

from enum import Enum, IntEnum, auto
from typing import NamedTuple

from spillgate.agents.setting import Setting


class Cover(IntEnum):
    """How much a positive spillgate decision has cleared."""

    NOTHING = 0
    SOME_FILES = 1
    CHECKOUT = 2


class System(Enum):
    """What runs the step."""

    GITHUB = auto()
    GITLAB = auto()
    OTHER_CI = auto()
    TASK = auto()
    """A developer's machine."""


class Form(Enum):
    COMMAND = auto()
    INSTALLATION = auto()
    """An agent is installed, and some program of the job starts it."""
    ACTION = auto()
    WORKFLOW = auto()
    """A job that calls another repository's workflow."""


class Clearance(NamedTuple):
    step: Setting
    """The action or command. False for a variable that no known agent reads."""
    job: str
    system: System
    cover: Cover
    is_sealed: bool
    """Whether the job has a bundle and no checkout."""
    is_hosted: bool
    """Whether the CI service provides the runner, which then has no local runtime."""
    has_router: bool
    """Whether a step has started one."""
    form: Form = Form.COMMAND
    is_wrapped: bool = False
    """Whether the step runs under `spillgate run`, whose router it may still bypass."""
    can_be_routed: bool = False
    """Whether `spillgate run`, or for an action `serve`, would take all of its prompts to the router."""

    @property
    def clears(self) -> bool:
        return self.cover is Cover.CHECKOUT or (self.cover is Cover.SOME_FILES and self.is_sealed)

    @property
    def lacks_router(self) -> bool:
        return self.system is not System.TASK and not (self.has_router or self.is_wrapped)
