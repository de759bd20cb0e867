"""The typed model of `turn_deadline.json`. The JSON Schema is generated from it."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from spillgate.providers import Api

DEFAULT_ROUTER_URL = "http://127.0.0.1:7466"
LOCAL_KEY_VARIABLE = "SPILLGATE_LOCAL_API_KEY"
REMOTE_KEY_VARIABLE = "SPILLGATE_REMOTE_API_KEY"

JobClass = Literal["interactive", "tool-loop", "batch", "offline"]
Runtime = Literal["auto", "llama.cpp", "vllm", "sglang", "tgi", "ollama", "lmstudio", "openai"]
Positive = Annotated[int, Meta(gt=0, le=10**12)]
NonNegative = Annotated[int, Meta(ge=0, le=10**12)]
Text = Annotated[str, Meta(min_length=1)]


class Strict(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Surface(Strict, frozen=True):
    """A place that work comes from, and its latency budget."""

    job_class: JobClass = field(name="class")
    deadline_ms: Positive | None = None
    generation_ms: NonNegative = 180
    postwork_ms: NonNegative = 0


class LaneSettings(Strict, frozen=True, kw_only=True):
    """What the local runtime and the remote have in common."""

    model: Text | Annotated[dict[Text, Text], Meta(min_length=1)] | None = None
    apis: Annotated[tuple[Api, ...], Meta(min_length=1)] | None = None

    @property
    def models(self) -> dict[str, str]:
        """The model that answers for each glob of requested names."""
        return {"*": self.model} if isinstance(self.model, str) else self.model or {}

    @property
    def main_model(self) -> str | None:
        """The one that answers for any other name, or else the last one listed."""
        return self.models.get("*") or next(reversed(self.models.values()), None)

    def model_for(self, requested: str) -> str | None:
        """By the first glob that matches. None leaves the name as the agent gave it."""
        if requested in self.models.values():
            return requested
        name = requested.lower()
        return next((model for glob, model in self.models.items() if fnmatchcase(name, glob.lower())), None)


class Local(LaneSettings, frozen=True):
    """The model runtime on this machine or its LAN."""

    url: Text | None = None
    runtime: Runtime = "auto"
    status_url: Text | None = None
    ms_per_job: Positive = 4000
    context_tokens: Positive | None = None


class Remote(LaneSettings, frozen=True):
    """The overflow host, and what may go to it."""

    url: Text
    probe_url: Text | None = None
    paths: tuple[str, ...] = ()
    tools: tuple[Text, ...] = ()
    max_bytes: Positive = 5_000_000
    daily_tokens: Positive | None = None

    @property
    def is_narrow(self) -> bool:
        return self.paths != ("**",)


class Sandbox(Strict, frozen=True):
    """What a command under `run --sandbox` gets beyond the cleared files."""

    read: tuple[Text, ...] = ()
    env: tuple[Text, ...] = ()


class Allow(Strict, frozen=True):
    """Silences a `check` finding. It never affects routing."""

    rule: Text
    path: str
    reason: Text
    host: Text | None = None


class Policy(Strict, frozen=True):
    """Where this repository's agent work may run."""

    surfaces: Annotated[dict[str, Surface], Meta(min_length=1)]
    secret_globs: tuple[str, ...]
    secret_patterns: dict[str, Text] = field(default_factory=dict)
    known_fakes: tuple[Text, ...] = ()
    allow_emails: tuple[Text, ...] = ()
    offline_policy: Literal["local_wait", "local_queue", "fail_closed"] = "local_wait"
    fail_closed_on_path_delay: bool = True
    wait_budget_ms: NonNegative = 8000
    awake_budget_s: Positive = 1200
    router_url: Text | None = None
    local_hosts: tuple[Text, ...] = ()
    local: Local = Local()
    remote: Remote | None = None
    sandbox: Sandbox = Sandbox()
    ledger_days: Positive = 90
    allow: tuple[Allow, ...] = ()
    schema: str | None = field(name="$schema", default=None)
    version: Literal[1] = 1

    @property
    def router(self) -> str:
        """Where the router listens, whether or not the policy says."""
        return (self.router_url or DEFAULT_ROUTER_URL).rstrip("/")

    @property
    def has_local(self) -> bool:
        return bool(self.local.url or self.local.status_url)


NO_POLICY = Policy(surfaces={}, secret_globs=())
"""What commands that work without a policy go by: the defaults, and no remote."""


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | msgspec.json.schema(Policy)
