import http.client
import json
import threading
import types

import psutil
import pytest
from support import POLICY, PUBLIC, free_port, token, wait_until

from spillgate.lanes import runtime_client
from spillgate.lanes.local_probe import LocalProbe
from spillgate.lanes.power import under_power_pressure
from spillgate.lanes.readings import Probes
from spillgate.lanes.remote_probe import probe_remote
from spillgate.policy.load import parse_policy

OK = (200, {})
LLAMA = {
    "/health": OK,
    "/props": (200, {"total_slots": 1, "is_sleeping": False, "endpoint_metrics": True}),
    "/metrics": (
        200,
        "llamacpp:requests_processing 1\nllamacpp:tokens_seconds inf\nllamacpp:requests_deferred 4\n",
    ),
}
NO_METRICS = LLAMA | {"/props": (200, {"total_slots": 2, "endpoint_metrics": False})}
VLLM_PAGE = """\
# HELP vllm:num_requests_running Requests in batches.
vllm:num_requests_running{engine="0",model_name="a} 9"} 1.0
vllm:num_requests_running{engine="1",model_name="m"} 2.0
vllm:num_requests_waiting{engine="0",model_name="m"} 4.0
vllm:num_requests_waiting_by_reason{engine="0",reason="capacity"} 4.0
"""
VLLM = {"/health": OK, "/metrics": (200, VLLM_PAGE)}
SGLANG_PAGE = """\
sglang_num_running_reqs{priority=""} 3.0
sglang_num_running_reqs{priority="1"} 3.0
sglang_num_queue_reqs{priority=""} 2e0
"""
SGLANG = {"/v1/models": (200, {"data": [{"owned_by": "sglang"}]})}
OLLAMA = {
    "/api/version": (200, {"version": "0.24.0"}),
    "/api/ps": (200, {"models": [{"name": "tiny:latest"}]}),
}


def policy(**keys):
    return parse_policy(json.dumps(POLICY | keys).encode())


def probe(server, **keys):
    return LocalProbe(policy(local={"url": f"{server.url}/v1"} | keys))


def llama_router(state):
    return LLAMA | {
        "/props": (200, {"role": "router", "default_generation_settings": {}}),
        "/v1/models": (200, {"data": [{"id": "tiny", "status": {"value": state}}]}),
        "/metrics?model=tiny&autoload=false": LLAMA["/metrics"],
    }


@pytest.mark.parametrize(
    ("replies", "runtime", "depth", "warm", "never_asks"),
    [
        (LLAMA, "llama.cpp", 5, True, "/slots"),
        (LLAMA | {"/props": (200, {"is_sleeping": True})}, "llama.cpp", 0, False, "/metrics"),
        (NO_METRICS, "llama.cpp", None, True, "/metrics"),
        (NO_METRICS | {"/slots": (200, [{"is_processing": True}, {}])}, "llama.cpp", 1, True, "/metrics"),
        (NO_METRICS | {"/slots": (200, [{"is_processing": True}] * 2)}, "llama.cpp", None, True, "/metrics"),
        (llama_router("unloaded"), "llama.cpp", 0, False, "/metrics?model=tiny&autoload=false"),
        (llama_router("loaded"), "llama.cpp", 5, True, "/metrics"),
        (VLLM, "vllm", 7, True, "/slots"),
        (VLLM | {"/metrics": (200, VLLM_PAGE + 'vllm:engine_sleep_state{sleep_state="awake"} 0.0\n')},
         "vllm", 7, False, "/slots"),
        (VLLM | {"/metrics": (200, VLLM_PAGE.replace("4.0", "NaN"))}, "vllm", None, True, "/slots"),
        (SGLANG | {"/metrics": (200, SGLANG_PAGE)}, "sglang", 5, True, "/health"),
        (SGLANG | {"/v1/loads": (200, {"loads": [{"num_running_reqs": 1, "num_waiting_reqs": 2}]})},
         "sglang", 3, True, "/health"),
        ({"/health": OK, "/metrics": (200, "tgi_queue_size 3\ntgi_batch_current_size 1\n")},
         "tgi", 4, True, "/slots"),
        ({"/health": OK, "/info": (200, {"max_concurrent_requests": 128})}, "tgi", None, True, "/slots"),
        (OLLAMA, "ollama", None, True, "/metrics"),
        (OLLAMA | {"/api/ps": (200, {"models": []})}, "ollama", None, False, "/metrics"),
        ({"/v1/models": (200, {"data": []})}, "openai", None, True, "/slots"),
    ],
)  # fmt: skip
@pytest.mark.parametrize("declared", [False, True])
def test_runtimes(stub, replies, runtime, depth, warm, never_asks, declared):
    server = stub(replies)
    status = probe(server, runtime=runtime if declared else "auto").read()
    assert (status.error, status.runtime, status.queue_depth, status.warm) == (None, runtime, depth, warm)
    assert never_asks not in server.paths()
    assert server.paths().count("/metrics") <= 1


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ({"*": (503, "loading")}, "status 503"),
        ({}, "status 404"),
        ({"*": (302, "")}, "status 302"),
        (VLLM | {"/health": (503, "")}, "status 503"),
        (
            {"*": (401, ""), "/health": OK, "/v1/models": (200, {"data": [{"owned_by": "llamacpp"}]})},
            "SPILLGATE_LOCAL_API_KEY",
        ),
    ],
)
def test_a_runtime_that_cannot_serve_fails_its_probe(stub, replies, cause):
    assert cause in probe(stub(replies)).read().error


@pytest.mark.parametrize("reply", ["5", [], {}, {"queue_depth": "5"}, {"queue_depth": 1, "warm": "yes"}])
def test_a_status_endpoint_must_give_a_count(stub, reply):
    server = stub({"/status": (200, reply)})
    assert probe(server, status_url=f"{server.url}/status").read().error
    assert server.paths() == ["/status"]


def test_a_slow_gauge_means_busy_and_keeps_the_last_count(stub, monkeypatch):
    server = stub(dict(LLAMA))
    seasoned = probe(server)
    assert seasoned.read().queue_depth == 5
    monkeypatch.setattr(runtime_client, "GAUGE_TIMEOUT_S", 0.05)
    server.replies["/metrics"] = (200, "", 2)
    assert [(each.error, each.queue_depth) for each in (seasoned.read(), probe(server).read())] == [
        (None, 5),
        (None, None),
    ]


def test_ollama_is_warm_only_for_the_policys_model_and_never_an_alias(stub):
    server = stub(OLLAMA | {"/api/tags": (200, {"models": [{"name": "plain:latest", "remote_host": "h"}]})})
    assert probe(server, model="tiny").read().warm
    assert not probe(server, model="other").read().warm
    assert "alias" in probe(server, model="Plain").read().error


def test_a_running_router_counts_for_ollama(stub):
    router = stub({"/status": (200, {"queue_depth": 3})})
    keys = {"local": {"url": f"{stub(OLLAMA).url}/v1"}}
    assert Probes(policy(**keys, router_url=router.url)).local().queue_depth == 3
    assert Probes(policy(**keys, router_url=f"http://127.0.0.1:{free_port()}")).local().queue_depth is None


def test_only_remote_traffic_uses_the_proxy(stub, monkeypatch):
    proxy, runtime = stub({"*": OK}), stub(LLAMA)
    for name in ("HTTP_PROXY", "http_proxy", "https_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, proxy.url)
    assert probe(runtime).read().queue_depth == 5
    assert (
        probe_remote(policy(remote={"url": runtime.url, "probe_url": f"{runtime.url}/health"})).error is None
    )
    assert proxy.requests == []
    asked = threading.Event()
    monkeypatch.setattr(proxy.RequestHandlerClass, "do_CONNECT", lambda _: asked.set(), raising=False)
    assert probe_remote(policy(remote={"url": "https://llm.invalid/v1"})).error
    assert asked.is_set()


@pytest.mark.parametrize(
    ("percent", "plugged", "celsius", "expected"),
    [(10, False, 50, True), (10, True, 50, False), (80, False, 50, False), (80, True, 99, True)],
)
def test_power_pressure(monkeypatch, percent, plugged, celsius, expected):
    battery = types.SimpleNamespace(percent=percent, power_plugged=plugged)
    chips = {"cpu": [types.SimpleNamespace(current=celsius)]}
    monkeypatch.setattr(psutil, "sensors_battery", lambda: battery)
    monkeypatch.setattr(psutil, "sensors_temperatures", lambda: chips, raising=False)
    assert under_power_pressure() is expected


def test_five_requests_on_a_real_llama_server_overflow_only_public_work(repo, llama, stub):
    server = llama()
    repo.policy(local={"url": f"{server.url}/v1"}, remote={"url": stub({"*": OK}).url, "paths": ["**"]})

    def route(prompt):
        decision = repo.json("route", "--surface", "nightly", "--prompt", prompt)
        return decision["lane"], decision["reason"], decision["queue_depth"]

    assert route(PUBLIC) == ("local", "local_inside_budget", 0)
    clients = [http.client.HTTPConnection(server.url.removeprefix("http://")) for _ in range(5)]
    body = json.dumps({"messages": [{"role": "user", "content": "go"}], "max_tokens": 32000, "stream": True})
    for client in clients:
        client.request("POST", "/v1/chat/completions", body, {"Content-Type": "application/json"})
    wait_until(lambda: probe(server).read().queue_depth == 5)
    assert route(PUBLIC)[:2] == ("remote", "queue_exceeds_wait_budget")
    assert route(f"Why does {token()} fail?")[:2] == ("local", "secret_stays_local")
    for client in clients:
        client.close()
