import json

import pytest
from support import POLICY

from spillgate.lanes.local_probe import LocalProbe
from spillgate.policy.load import parse_policy

UP = {"/health": (200, {})}
OLLAMA = {
    "/api/version": (200, {"version": "0.24.0"}),
    "/api/ps": (
        200,
        {
            "models": [
                {"name": "big:latest", "context_length": 9000},
                {"name": "m:latest", "context_length": 700},
            ]
        },
    ),
}


def probe(server, **keys):
    local = {"url": f"{server.url}/v1", "model": "m"} | keys
    return LocalProbe(parse_policy(json.dumps(POLICY | {"local": local}).encode()))


def listing(*models):
    return {"/v1/models": (200, {"data": list(models)})}


def lmstudio(**listings):
    """LM Studio answers 200 to a path that it does not know."""
    unknown = {"*": (200, {"error": "Unexpected endpoint or method."})}
    return unknown | listing({"id": "m"}) | {f"/api/{v}/models": (200, body) for v, body in listings.items()}


def installed(key, kind="llm", is_loaded=True):
    instance = {"id": key, "config": {"context_length": 700, "parallel": 4}}
    return {"type": kind, "key": key, "max_context_length": 9000, "loaded_instances": [instance] * is_loaded}


@pytest.mark.parametrize(
    ("runtime", "replies"),
    [
        ("llama.cpp", UP | {"/props": (200, {"is_sleeping": True,
                                             "default_generation_settings": {"n_ctx": 700}})}),
        ("llama.cpp", UP | {"/props": (200, {"role": "router", "default_generation_settings": {"n_ctx": 0}})}
         | listing({"id": "m", "status": {"value": "loaded"}, "meta": {"n_ctx": 700, "n_ctx_train": 9000}})),
        ("vllm", UP | listing({"id": "base", "owned_by": "vllm", "max_model_len": 700},
                              {"id": "m", "max_model_len": None})),
        ("sglang", listing({"id": "m", "owned_by": "sglang", "max_model_len": 700})),
        ("tgi", UP | {"/info": (200, {"max_concurrent_requests": 128, "max_total_tokens": 700})}),
        ("ollama", OLLAMA),
        ("lmstudio", lmstudio(v1={"models": [installed("m")]})),
        ("lmstudio", lmstudio(v0={"data": [{"id": "m", "state": "loaded", "loaded_context_length": 700}]})),
    ],
)  # fmt: skip
def test_each_runtime_gives_its_context(stub, runtime, replies):
    status = probe(stub(replies)).read()
    assert (status.runtime, status.context_tokens, status.truncates) == (runtime, 700, runtime == "ollama")
    assert probe(stub(replies), context_tokens=500).read().context_tokens == 500


@pytest.mark.parametrize("size", [0, -1, "700", True, None, [700]])
def test_a_size_that_makes_no_sense_is_unknown(stub, size):
    status = probe(stub(listing({"id": "m", "max_model_len": size}))).read()
    assert (status.error, status.context_tokens) == (None, None)


def test_the_context_is_remembered_once_the_model_is_unloaded(stub):
    server = stub(dict(OLLAMA))
    seasoned = probe(server)
    seasoned.read()
    server.replies["/api/ps"] = (200, {"models": []})
    assert (seasoned.read().context_tokens, probe(server).read().context_tokens) == (700, None)


def test_ollama_gives_its_context_beside_a_status_endpoint(stub):
    server = stub(OLLAMA | {"/status": (200, {"queue_depth": 2})})
    beside = probe(server, status_url=f"{server.url}/status")
    status = beside.with_aliases(beside.read())
    assert (status.queue_depth, status.context_tokens, status.truncates) == (2, 700, True)


@pytest.mark.parametrize(
    ("listings", "model", "warm"),
    [
        ({"v1": {"models": [installed("m")]}}, "m", True),
        ({"v1": {"models": [installed("other")]}}, None, True),
        ({"v1": {"models": [installed("m", is_loaded=False), installed("other")]}}, "m", False),
        ({"v1": {"models": [installed("m", is_loaded=False), installed("e", "embedding")]}}, None, False),
        ({"v0": {"data": [{"id": "m", "state": "not-loaded"}]}}, "m", False),
    ],
)
def test_lm_studio_is_warm_only_when_the_model_is_loaded(stub, listings, model, warm):
    status = probe(stub(lmstudio(**listings)), model=model).read()
    assert (status.runtime, status.warm) == ("lmstudio", warm)


def test_a_real_llama_server_gives_the_context_of_one_slot(llama):
    assert probe(llama("--parallel", 2, "--ctx-size", 4096)).read().context_tokens == 2048
