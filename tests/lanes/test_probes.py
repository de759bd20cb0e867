import json
import socket
import threading
from contextlib import closing

import pytest
from support import POLICY, free_port, token

from spillgate.lanes import remote_probe
from spillgate.lanes.remote_probe import RemoteProbe, probe_remote, remote_problems
from spillgate.policy.load import parse_policy

OK = (200, {})


def policy(**keys):
    return parse_policy(json.dumps(POLICY | keys).encode())


@pytest.mark.parametrize(
    ("status", "key", "error"),
    [(200, "k", None), (401, "", None), (403, "", None), (401, "k", "status 401"), (302, "", "status 302")],
)
def test_remote_statuses(stub, monkeypatch, status, key, error):
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", key)
    server = stub({"/v1/models": (status, {}), "/moved": OK})
    assert probe_remote(policy(remote={"url": f"{server.url}/v1/"})).error == error
    assert server.paths()[0] == "/v1/models" and "/moved" not in server.paths()
    assert server.requests[0][2]["Authorization"] == (f"Bearer {key}" if key else None)


def test_a_probe_url_gets_a_ping_and_no_key(stub, monkeypatch):
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", token())
    server = stub({"/ping": (401, {})})
    assert (
        probe_remote(policy(remote={"url": server.url, "probe_url": f"{server.url}/ping"})).error
        == "status 401"
    )
    method, _, headers, body = server.requests[0]
    assert (method, json.loads(body)) == ("POST", {"ping": True})
    assert token() not in str(headers)


def test_a_failed_probe_says_why(stub, monkeypatch):
    def cause(url):
        return probe_remote(policy(remote={"url": url})).error

    server = stub({"*": OK})
    assert cause(f"http://127.0.0.1:{free_port()}") == "connection refused"
    assert cause(server.url.replace("http:", "https:")).startswith("TLS")
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", f"{token()}\nmore")
    assert "characters" in cause(server.url)
    assert token() not in cause(server.url)


def test_name_lookup_is_bounded_too(monkeypatch):
    release = threading.Event()

    def resolver(*_):
        release.wait(60)
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    remote = policy(remote={"url": "https://llm.invalid/v1"})
    with monkeypatch.context() as brief:
        brief.setattr(remote_probe, "TIMEOUT_S", 0.1)
        assert probe_remote(remote).error == "time-out"
    release.set()
    assert probe_remote(remote).error.startswith("DNS")


@pytest.mark.parametrize("listing", [401, 403, 404, 405])
def test_without_a_model_list_an_empty_request_shows_the_remote(stub, monkeypatch, listing):
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", token())
    server = stub({"/v1/models": (listing, {}), "/v1/messages": (400, {})})
    assert probe_remote(policy(remote={"url": f"{server.url}/v1"})).error is None
    assert {body for *_, body in server.requests} == {b"", b"{}"} and server.paths().count("/v1/models") == 1
    assert not any(headers["authorization"] and headers["x-api-key"] for _, _, headers, _ in server.requests)
    assert probe_remote(policy(remote={"url": f"{server.url}/v2"})).error == "status 404"


def test_probes_share_a_connection_and_survive_one_refusal(stub):
    server, ports = stub({"*": (529, {})}), []

    class KeptOpen(server.RequestHandlerClass):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            ports.append(self.client_address[1])
            self.answer()
            server.replies = {"*": OK}
            self.close_connection = len(ports) == 7

    server.RequestHandlerClass = KeptOpen
    with closing(RemoteProbe(policy(remote={"url": server.url}).remote, ())) as probe:
        assert [probe.read().error for _ in range(3)] == [None] * 3
    assert len(set(ports[:7])) == len(set(ports[7:])) == 1


def test_problems_with_the_set_up_come_with_their_remedy(stub, monkeypatch):
    listed = {"data": [{"id": name} for name in ("small-20260101", "models/large", "mid")]}
    server = stub({"/v1/models": (200, listed), "/locked/models": (401, {})})

    def problems(path, model=None):
        return " ".join(remote_problems(policy(remote={"url": server.url + path, "model": model})))

    assert problems("/v1", {"a*": "small", "b*": "mid:nitro", "*": "large"}) == ""
    assert 'does not list the model "larg"' in problems("/v1", {"a*": "small", "*": "larg"})
    assert "needs a key; set SPILLGATE_REMOTE_API_KEY" in problems("/locked")
    assert "(status 404); check remote.url" in problems("/v2")
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", token())
    assert "(status 401); check SPILLGATE_REMOTE_API_KEY" in problems("/locked")
