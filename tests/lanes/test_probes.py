import json
import socket
import threading

import pytest
from support import POLICY, free_port, token

from spillgate.lanes import remote_probe
from spillgate.lanes.remote_probe import probe_remote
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
