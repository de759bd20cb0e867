"""What every tool's module reports: where something goes, and the edit that would keep it here."""

from enum import Enum
from typing import NamedTuple

from spillgate.agents.scripts.clearance import Clearance
from spillgate.agents.setting import UNSET, Setting


class Role(Enum):
    MAIN = "prompts"
    SECONDARY = "prompts for a secondary model"
    MCP = "tool calls"
    SHARE = "transcripts"


class Edit(NamedTuple):
    setting: Setting
    value: str | bool | list[object] | dict[str, object]


class Destination(NamedTuple):
    """The host is that of `url` if it is set, and otherwise `default`."""

    tool: str
    at: Setting
    """What selects this destination: a model, a provider or the file itself."""
    url: Setting = UNSET
    default: str | None = None
    """None stands for a hosted service that the file does not name."""
    why: str = "no base URL is set"
    """Why the default applies."""
    role: Role = Role.MAIN
    model: Setting = UNSET
    edits: tuple[Edit, ...] = ()
    advice: str = ""
    """Whole sentences on what to do, where `edits` do not say it all."""
    ignored: Setting = UNSET
    """A setting that looks local, but that the tool does not read from where it stands."""
    neighbours: frozenset[str] = frozenset()
    """Names of containers that run beside the tool."""
    cause: tuple[str, ...] = ()
    """Destinations of one file and default host that share a cause make one finding."""
    clearance: Clearance | None = None
    """Set where a CI step or a task's command is the cause."""
    is_guess: bool = False
    """Whether the tool is unknown, so that its file was only searched."""

    @property
    def place(self) -> Setting:
        return self.ignored or self.url or self.at

    @property
    def target(self) -> str:
        """A URL or a host. Empty for a service that is not named."""
        return self.url.text or self.default or ""

    @property
    def is_model(self) -> bool:
        return self.role in (Role.MAIN, Role.SECONDARY)
