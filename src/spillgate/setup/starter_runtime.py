"""Finding a model runtime on this machine."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from spillgate.lanes.http import ProbeFailed, fetch
from spillgate.policy.hosts import is_cloud_model

USUAL_PORTS = (11434, 8080, 8000, 1234, 30000)
"""Ollama, llama.cpp, vLLM, LM Studio and SGLang."""
_TIMEOUT_S = 1.0
# A gateway lists hosted models under its vendors' names, and is no local runtime.
_HOSTED_OWNERS = {"openai", "anthropic", "google", "system", "openai-internal"}


class Runtime(NamedTuple):
    url: str
    models: list[str]
    """The chat models that are on this machine."""


def find_runtime(ports: Iterable[int]) -> Runtime | None:
    with ThreadPoolExecutor() as pool:
        found = pool.map(runtime_at, (f"http://127.0.0.1:{port}/v1" for port in ports))
        return max(filter(None, found), key=lambda runtime: bool(runtime.models), default=None)


def runtime_at(url: str) -> Runtime | None:
    """No key is sent, since any program may be listening."""
    try:
        listing = fetch(f"{url}/models", (), _TIMEOUT_S).json()
    except ProbeFailed:
        return None
    data = listing.get("data")
    if listing.get("object") != "list" and not isinstance(data, list):
        return None
    models = [model for model in data if isinstance(model, dict)] if isinstance(data, list) else []
    if any(str(model.get("owned_by")) in _HOSTED_OWNERS for model in models):
        return None
    names = (str(model["id"]) for model in models if model.get("id"))
    return Runtime(url, [name for name in names if "embed" not in name.lower() and not is_cloud_model(name)])
