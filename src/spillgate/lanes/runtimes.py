"""What each local runtime says about itself. Nothing that is asked here wakes or loads a model."""

from collections.abc import Callable, Iterable
from typing import Any
from urllib.parse import quote

from msgspec.structs import replace

from spillgate.lanes import gauges
from spillgate.lanes.http import ProbeFailed, ProbeTimedOut
from spillgate.lanes.runtime_client import RuntimeClient, field, objects, positive
from spillgate.lanes.status import LocalStatus, ollama_name

_OWNERS = {"llamacpp": "llama.cpp", "vllm": "vllm", "sglang": "sglang"}


def detect(client: RuntimeClient) -> str:
    # llama.cpp is ruled out first, because /metrics would wake it.
    if {"default_generation_settings", "total_slots", "is_sleeping"} & client.get("/props").json().keys():
        return "llama.cpp"
    if is_ollama(client):
        return "ollama"
    for model in client.models():
        if runtime := _OWNERS.get(str(model.get("owned_by"))):
            return runtime
    if runtime := gauges.runtime_of(client.metrics() or ""):
        return runtime
    if "max_concurrent_requests" in client.get("/info").json():
        return "tgi"
    return "openai" if _lmstudio_loaded(client) is None else "lmstudio"


def is_ollama(client: RuntimeClient) -> bool:
    return "version" in client.get("/api/version", is_gauge=True).json()


def _llama(client: RuntimeClient) -> LocalStatus:
    client.require("/health")
    props = client.require("/props", or_status=404).json()
    if props.get("role") == "router":
        return _llama_router(client)
    is_awake = not props.get("is_sleeping")
    return LocalStatus(
        queue_depth=_llama_depth(client, props) if is_awake else 0,
        warm=is_awake,
        slots=positive(props.get("total_slots")),
        # That of one slot, which is what one request may use.
        context_tokens=positive(field(props, "default_generation_settings", "n_ctx")),
    )


def _llama_depth(client: RuntimeClient, props: dict[str, Any]) -> int | None:
    if props.get("endpoint_metrics") is not False:
        return client.depth(client.metrics(), "llama.cpp")
    try:
        slots = objects(client.get("/slots", is_gauge=True).json(list))
    except ProbeTimedOut:
        return None
    running = sum(bool(slot.get("is_processing")) for slot in slots)
    # With every slot taken, any number may be waiting.
    return running if running < len(slots) else None


def _llama_router(client: RuntimeClient) -> LocalStatus:
    """llama-server with `--models-dir`, which loads models on demand."""
    client.require(f"{client.base}/models")
    loaded = [
        model
        for model in client.models()
        if field(model, "status", "value") == "loaded" and client.model in (None, model.get("id"))
    ]
    pages = (client.metrics(f"?model={quote(str(model.get('id')))}&autoload=false") for model in loaded)
    depths = [client.depth(page, "llama.cpp") for page in pages]
    return LocalStatus(
        queue_depth=None if None in depths else sum(filter(None, depths)),
        warm=bool(loaded),
        context_tokens=_largest(field(model, "meta", "n_ctx") for model in loaded),
    )


def _vllm(client: RuntimeClient) -> LocalStatus:
    client.require("/health")
    page = client.metrics()
    return LocalStatus(
        queue_depth=client.depth(page, "vllm"),
        warm=not gauges.is_asleep(page or ""),
        context_tokens=_listed_context(client),
    )


def _sglang(client: RuntimeClient) -> LocalStatus:
    # Its /health generates a token (srt/entrypoints/http_server.py).
    if not client.require("/ready", or_status=404).ok:
        client.require(f"{client.base}/models")
    page = client.metrics()
    depth = client.depth(page, "sglang")
    if depth is None and page is not None:
        loads = objects(client.get(f"{client.base}/loads").json().get("loads"))
        counts: list[Any] = [
            load.get(f"num_{kind}_reqs") for load in loads for kind in ("running", "waiting")
        ]
        depth = sum(counts) if counts and all(type(n) is int and n >= 0 for n in counts) else None
    return LocalStatus(queue_depth=depth, warm=True, context_tokens=_listed_context(client))


def _tgi(client: RuntimeClient) -> LocalStatus:
    client.require("/health")
    return LocalStatus(
        queue_depth=client.depth(client.metrics(), "tgi"),
        warm=True,
        context_tokens=positive(client.get("/info").json().get("max_total_tokens")),
    )


def _ollama(client: RuntimeClient) -> LocalStatus:
    wanted = client.model and ollama_name(client.model)
    running = objects(client.require("/api/ps").json().get("models"))
    loaded = [model for model in running if wanted in (None, ollama_name(str(model.get("name"))))]
    installed = objects(client.require("/api/tags", or_status=404).json().get("models"))
    aliases = frozenset(
        ollama_name(str(model.get("name"))) for model in installed if model.get("remote_host")
    )
    if wanted in aliases:
        raise ProbeFailed("local.model is an alias of a remote model")
    context = _largest(model.get("context_length") for model in loaded)
    return LocalStatus(warm=bool(loaded), remote_models=aliases, context_tokens=context)


def _lmstudio(client: RuntimeClient) -> LocalStatus:
    # This listing has the models that are not loaded too, so it only shows that the server is up.
    client.require(f"{client.base}/models")
    configs = _lmstudio_loaded(client) or []
    return LocalStatus(
        warm=bool(configs),
        slots=_largest(field(config, "parallel") for config in configs),
        context_tokens=_largest(field(config, "context_length") for config in configs),
    )


def _lmstudio_loaded(client: RuntimeClient) -> list[object] | None:
    """The settings of each loaded model that could answer. None if this is not LM Studio."""
    models = objects(client.get("/api/v1/models").json().get("models"))
    if any("loaded_instances" in model for model in models):
        return [
            instance.get("config")
            for model in models
            for instance in objects(model.get("loaded_instances"))
            if model.get("type") != "embedding"
            and client.model in (None, model.get("key"), instance.get("id"))
        ]
    # Before 0.4 there was only this listing.
    models = objects(client.get("/api/v0/models").json().get("data"))
    if any("state" in model for model in models):
        return [
            {"context_length": model.get("loaded_context_length")}
            for model in models
            if model.get("state") == "loaded"
            and model.get("type") != "embeddings"
            and client.model in (None, model.get("id"))
        ]
    return None


def _openai(client: RuntimeClient) -> LocalStatus:
    client.require(f"{client.base}/models")
    return LocalStatus(warm=True, context_tokens=_listed_context(client))


def _listed_context(client: RuntimeClient) -> int | None:
    """vLLM and SGLang give it for a base model, and leave it out for the adapters on top of one."""
    models = client.models()
    wanted = [model for model in models if model.get("id") == client.model]
    return _largest(m.get("max_model_len") for m in wanted) or _largest(
        m.get("max_model_len") for m in models
    )


def _largest(values: Iterable[object]) -> int | None:
    return max(filter(None, map(positive, values)), default=None)


_READERS: dict[str, Callable[[RuntimeClient], LocalStatus]] = {
    "llama.cpp": _llama,
    "vllm": _vllm,
    "sglang": _sglang,
    "tgi": _tgi,
    "ollama": _ollama,
    "lmstudio": _lmstudio,
    "openai": _openai,
}


def read(client: RuntimeClient, runtime: str) -> LocalStatus:
    return replace(_READERS[runtime](client), runtime=runtime)
