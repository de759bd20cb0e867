"""Is the local runtime alive, warm and busy? No probe wakes or loads a model."""

from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from spillgate.lanes import gauges
from spillgate.lanes.http import ProbeFailed, ProbeTimedOut, Reply, fetch, key_from
from spillgate.lanes.status import LocalStatus
from spillgate.policy.model import LOCAL_KEY_VARIABLE, Policy

HEALTH_TIMEOUT_S = 3.0
GAUGE_TIMEOUT_S = 1.5


class LocalProbe:
    """Remembers which runtime it found, and the last count for when the gauge is slow."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._base = (policy.local.url or "").rstrip("/")
        self._origin = self._base.removesuffix("/v1")
        self._last = LocalStatus()
        self._is_ollama: bool | None = None
        self._replies: dict[str, Reply] = {}

    def read(self) -> LocalStatus:
        """One probe. Not for two threads at once."""
        self._replies = {}
        try:
            status_url = self._policy.local.status_url
            self._last = self._status_endpoint(status_url) if status_url else self._runtime()
        except ProbeFailed as failure:
            self._last = LocalStatus(error=str(failure))
        return self._last

    def with_aliases(self, status: LocalStatus) -> LocalStatus:
        """For a router: `status_url` gives the depth, but only Ollama knows which models are remote."""
        local = self._policy.local
        if status.error or not (local.status_url and local.url):
            return status
        self._replies = {}
        if local.runtime == "auto" and self._is_ollama is None:
            # A runtime that is down forwards nothing. It is asked again next time.
            with suppress(ProbeFailed):
                self._is_ollama = self._answers_as_ollama()
        if not (self._is_ollama or local.runtime == "ollama"):
            return status
        try:
            return replace(status, runtime="ollama", remote_models=self._ollama().remote_models)
        except ProbeFailed as failure:
            return LocalStatus(error=str(failure))

    def _answers_as_ollama(self) -> bool:
        return "version" in self._get("/api/version", GAUGE_TIMEOUT_S).json()

    def _status_endpoint(self, url: str) -> LocalStatus:
        status = self._require(url).json()
        depth, warm = status.get("queue_depth"), status.get("warm", True)
        if type(depth) is not int or not 0 <= depth < 10**9 or not isinstance(warm, bool):
            raise ProbeFailed('the reply is not {"queue_depth": N}')
        return LocalStatus(queue_depth=depth, warm=warm)

    def _runtime(self) -> LocalStatus:
        declared = self._policy.local.runtime
        runtime = declared if declared != "auto" else self._last.runtime or self._detect()
        probes = {"llama.cpp": self._llama, "vllm": self._vllm, "sglang": self._sglang, "tgi": self._tgi,
                  "ollama": self._ollama, "lmstudio": self._openai, "openai": self._openai}  # fmt: skip
        return replace(probes[runtime](), runtime=runtime)

    def _detect(self) -> str:
        # llama.cpp is ruled out first, because /metrics would wake it.
        if {"default_generation_settings", "total_slots", "is_sleeping"} & self._get("/props").json().keys():
            return "llama.cpp"
        if self._answers_as_ollama():
            return "ollama"
        owners = {str(model.get("owned_by")) for model in _objects(self._models().json().get("data"))}
        for owner, runtime in (("llamacpp", "llama.cpp"), ("vllm", "vllm"), ("sglang", "sglang")):
            if owner in owners:
                return runtime
        try:
            named = gauges.runtime_of(self._metrics())
        except ProbeTimedOut:
            named = None
        return named or ("tgi" if "max_concurrent_requests" in self._get("/info").json() else "openai")

    def _llama(self) -> LocalStatus:
        self._require("/health")
        props = self._require("/props", or_status=404).json()
        slots = props.get("total_slots")
        return replace(self._llama_load(props), slots=slots if type(slots) is int and slots > 0 else None)

    def _llama_load(self, props: dict[str, Any]) -> LocalStatus:
        if props.get("is_sleeping"):
            return LocalStatus(queue_depth=0)
        if props.get("role") == "router":
            return self._llama_router()
        if props.get("endpoint_metrics") is not False:
            return LocalStatus(queue_depth=self._depth("llama.cpp"), warm=True)
        try:
            slots = _objects(self._get("/slots", GAUGE_TIMEOUT_S).json(list))
        except ProbeTimedOut:
            slots = []
        running = sum(bool(slot.get("is_processing")) for slot in slots)
        # With every slot taken, any number may be waiting.
        return LocalStatus(queue_depth=running if running < len(slots) else None, warm=True)

    def _llama_router(self) -> LocalStatus:
        wanted = self._policy.local.main_model
        loaded = [
            str(model.get("id"))
            for model in _objects(self._require(f"{self._base}/models").json().get("data"))
            if any(status.get("value") == "loaded" for status in _objects([model.get("status")]))
            and wanted in (None, model.get("id"))
        ]
        depths = [self._depth("llama.cpp", f"?model={quote(name)}&autoload=false") for name in loaded]
        return LocalStatus(
            queue_depth=None if None in depths else sum(filter(None, depths)), warm=bool(loaded)
        )

    def _vllm(self) -> LocalStatus:
        self._require("/health")
        depth = self._depth("vllm")
        asleep = "/metrics" in self._replies and gauges.is_asleep(self._metrics())
        return LocalStatus(queue_depth=depth, warm=not asleep)

    def _sglang(self) -> LocalStatus:
        # Its /health generates a token.
        if not self._require("/ready", or_status=404).ok:
            self._openai()
        depth = self._depth("sglang")
        if depth is None and "/metrics" in self._replies:
            loads = _objects(self._get(f"{self._base}/loads").json().get("loads"))
            counts: list[Any] = [
                load.get(f"num_{state}_reqs") for load in loads for state in ("running", "waiting")
            ]
            depth = sum(counts) if counts and all(type(n) is int and n >= 0 for n in counts) else None
        return LocalStatus(queue_depth=depth, warm=True)

    def _tgi(self) -> LocalStatus:
        self._require("/health")
        return LocalStatus(queue_depth=self._depth("tgi"), warm=True)

    def _ollama(self) -> LocalStatus:
        loaded = {
            ollama_name(str(m.get("name"))) for m in _objects(self._require("/api/ps").json().get("models"))
        }
        installed = _objects(self._require("/api/tags", or_status=404).json().get("models"))
        aliases = frozenset(ollama_name(str(m.get("name"))) for m in installed if m.get("remote_host"))
        wanted = ollama_name(self._policy.local.main_model) if self._policy.local.main_model else None
        if wanted in aliases:
            raise ProbeFailed("local.model is an alias of a remote model")
        return LocalStatus(warm=wanted in loaded if wanted else bool(loaded), remote_models=aliases)

    def _openai(self) -> LocalStatus:
        self._require(f"{self._base}/models")
        return LocalStatus(warm=True)

    def _depth(self, runtime: str, query: str = "") -> int | None:
        """A gauge that is slow while the health check answers means busy, not failed."""
        try:
            return gauges.queue_depth(self._metrics(query), runtime)
        except ProbeTimedOut:
            return self._last.queue_depth or None

    def _metrics(self, query: str = "") -> str:
        reply = self._get(f"/metrics{query}", GAUGE_TIMEOUT_S)
        return reply.body.decode(errors="replace") if reply.ok else ""

    def _models(self) -> Reply:
        return self._get(f"{self._base}/models")

    def _require(self, where: str, or_status: int | None = None) -> Reply:
        reply = self._get(where)
        if not reply.ok and reply.status != or_status:
            hint = f"; check {LOCAL_KEY_VARIABLE}" if reply.status in (401, 403) else ""
            raise ProbeFailed(f"status {reply.status}{hint}")
        return reply

    def _get(self, where: str, timeout_s: float = HEALTH_TIMEOUT_S) -> Reply:
        """A path on the runtime's origin, or a whole URL. Each is asked once per probe."""
        if where not in self._replies:
            url = self._origin + where if where.startswith("/") else where
            is_runtime = not self._base or urlsplit(url).netloc == urlsplit(self._base).netloc
            key = key_from(LOCAL_KEY_VARIABLE) if is_runtime else None
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            self._replies[where] = fetch(url, self._policy.local_hosts, timeout_s, headers)
        return self._replies[where]


def ollama_name(model: str) -> str:
    """The one spelling that Ollama's lists use for a model."""
    name = model.strip().lower().removesuffix(":local")
    name = name.removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
