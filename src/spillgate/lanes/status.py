"""What a probe of each lane found."""

from msgspec import Struct


class LocalStatus(Struct, frozen=True):
    """What a probe of the local runtime found. `error` says why it failed."""

    error: str | None = None
    queue_depth: int | None = None
    warm: bool = False
    runtime: str | None = None
    slots: int | None = None
    """How many requests it works on at once, if it says."""
    remote_models: frozenset[str] = frozenset()
    """Names that this runtime forwards to another host."""
    context_tokens: int | None = None
    """What one request and its reply may take: `local.context_tokens`, or else what the runtime says."""

    @property
    def truncates(self) -> bool:
        """Ollama drops the start of a prompt that is too long, and answers 200 (its server/prompt.go)."""
        return self.runtime == "ollama"


class RemoteStatus(Struct, frozen=True):
    """The round trip to the remote, or why there is none."""

    delay_ms: float | None = None
    error: str | None = None


def ollama_name(model: str) -> str:
    """The one spelling that Ollama's lists use for a model."""
    name = model.strip().lower().removesuffix(":local")
    name = name.removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"
