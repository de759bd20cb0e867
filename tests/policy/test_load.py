import json
import random

import jsonschema
import pytest
from support import POLICY, token

from spillgate.policy.hosts import host_of, is_cloud_model, is_local
from spillgate.policy.load import PolicyInvalid, parse_policy
from spillgate.policy.model import json_schema

FULL = POLICY | {
    "$schema": "schema.json",
    "version": 1,
    "secret_patterns": {"ticket": "TCK-[0-9]{5}"},
    "known_fakes": ["not-a-key"],
    "allow_emails": ["*@caf\u00e9.org"],
    "offline_policy": "fail_closed",
    "router_url": "http://localhost:7001",
    "local_hosts": ["gpu.lan", "10.1.0.0/16"],
    "local": {
        "url": "http://gpu.lan:8000/v1",
        "runtime": "vllm",
        "status_url": "http://10.1.2.3/s",
        "model": "m",
    },
    "remote": {
        "url": "https://llm.example.com/v1",
        "paths": ["docs/**"],
        "tools": ["pytest"],
        "max_bytes": 9,
        "model": {"*haiku*": "small", "*": "large"},
        "apis": ["chat"],
    },
    "sandbox": {"read": ["/opt/jdk"], "env": ["JAVA_HOME"]},
    "allow": [{"rule": "remote-mcp", "path": ".mcp.json", "reason": "docs", "host": "mcp.example.com"}],
}
TEXT = json.dumps(FULL, indent=2, ensure_ascii=False)


def problems(source):
    with pytest.raises(PolicyInvalid) as caught:
        parse_policy(source if isinstance(source, bytes) else json.dumps(POLICY | source, indent=2).encode())
    return caught.value.problems


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_a_policy_reads_the_same_however_it_was_saved(encoding):
    saved = TEXT.replace("\n", "\r\n").replace("  ", "\t")
    assert parse_policy(saved.encode(encoding)) == parse_policy(TEXT.encode())
    assert problems(saved.replace('"batch"', '"bach"').encode(encoding))[0].line == 12


def test_every_problem_is_reported_with_its_line_value_and_a_suggestion():
    source = b"""{
      "surfaces": {"a": {"class": "bach", "deadline_ms": true},
                   "b": {"class": "batch"}},
      "secret_globs": [3, "./x"],
      "ofline_policy": "local_wait",
      "local": {"url": "https://llm.example.com/v1", "runtime": "lama.cpp"},
      "version": 1, "version": 1
    }"""
    found = [(problem.line, f"{problem.message} {problem.help}") for problem in problems(source)]
    expected = [
        (2, '"bach"', 'Did you mean "batch"?'),
        (2, "deadline_ms is true"),
        (3, "deadline_ms is missing"),
        (4, "secret_globs[0] is 3"),
        (4, 'secret_globs[1] "./x"'),
        (5, 'Did you mean "offline_policy"?'),
        (6, "not on a local host"),
        (6, 'Did you mean "llama.cpp"?'),
        (7, "repeated key"),
    ]
    assert [line for line, _ in found] == [line for line, *_ in expected]
    for (_, text), (_, *parts) in zip(found, expected, strict=True):
        assert all(part in text for part in parts), text


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"[]", "must be an object"),
        (b"{}", 'lacks the key "surfaces"'),
        (b'{"a": 1,}', "trailing comma"),
        (b"{// note\n}", "comments"),
        (b"{'a': 1}", "double quotes"),
        (b'{"a": NaN}', "NaN"),
        (b'{"a": "caf\xe9"}', "UTF-8"),
        (b"[" * 100_000, "nested"),
        (b"[" * 200 + b"]" * 200, "nested"),
        ({"surfaces": {}}, "at least one"),
        ({"version": 2}, "must be 1"),
        ({"version": True}, "must be 1"),
        ({"wait_budget_ms": 1.5}, "whole number"),
        ({"local_hosts": ["api.openai.com"]}, "vendor"),
        ({"local_hosts": ["eu.API.Anthropic.com."]}, "vendor"),
        ({"local_hosts": ["0.0.0.0/0"]}, "public"),
        ({"local_hosts": ["8.8.8.8"]}, "public"),
        ({"local_hosts": ["134744072"]}, "neither"),
        ({"local_hosts": ["*.lan"]}, "neither"),
        ({"local": {"url": "http://localhost.example.com/v1"}}, "not on a local host"),
        ({"local": {"status_url": "http://example.com/s"}}, "not on a local host"),
        ({"local": {"url": "localhost:8080"}}, "not an http"),
        ({"local": {"model": "big:120b-cloud"}}, "cloud"),
        ({"remote": {"url": "http://llm.example.com/v1"}}, "unencrypted"),
        ({"remote": {"url": "https://llm.example.com:99999/v1"}}, "not an http"),
        ({"remote": {"paths": ["**"]}}, 'lacks the key "url"'),
        ({"local": {"model": {"*haiku*": "small", "*": "big:120b-cloud"}}}, "cloud"),
        ({"local": {"model": {"*": 3}}}, "local.model.* is 3, but must be text"),
        ({"local": {"model": []}}, "must be text"),
        ({"local": {"apis": ["chats"]}}, 'Did you mean "chat"?'),
        ({"local": {"apis": []}}, "at least one"),
        ({"wait_budget_ms": 2.0}, "whole number"),
        ({"sandbox": {"read": ["~/"]}}, "everything"),
        ({"sandbox": {"read": ["data"]}}, "not a plain path"),
        ({"sandbox": {"read": ["~/a/../.."]}}, "not a plain path"),
        ({"sandbox": {"env": ["A=1"]}}, "not the name"),
        ({"sandbox": {"env": ["SPILLGATE_REMOTE_API_KEY"]}}, "lane's key"),
        ({"router_url": "http://0.0.0.0:7466"}, "loopback"),
        ({"secret_patterns": {"a": "("}}, "secret_patterns.a"),
        ({"allow": [{"rule": "remote-defualt", "path": "a", "reason": "x"}]}, 'mean "remote-default"'),
        (
            {"allow": [{"rule": "policy-loosened", "path": "**", "reason": "x"}]},
            "not a rule that can be allowed",
        ),
        ({"allow": [{"rule": "remote-mcp", "path": "a"}]}, 'lacks the key "reason"'),
    ],
    ids=lambda value: str(value)[:40],
)
def test_invalid(source, cause):
    assert cause in " ".join(f"{problem.message} {problem.help}" for problem in problems(source))


@pytest.mark.parametrize(
    "keys",
    [
        {"remote": {"url": f"https://me:{token()}@llm.example.com/v1"}},
        {"remote": {"url": f"https://llm.example.com/v1?key={token()}"}},
        {"remote": {"url": "https://llm.example.com/v1", "api_key": token()}},
        {"remote": token()},
        {"offline_policy": token()},
        {token(): 1},
    ],
    ids=range(6),
)
def test_a_problem_never_shows_a_credential(keys):
    assert token()[8:] not in str(problems(keys))


def test_mangled_policies_load_or_are_explained():
    rng = random.Random(1)
    junk = [None, True, -1, 0, 1, 2.5, "", "x", [], [None], {}, {"x": []}, "http://[", "\ud800", 10**30]
    refused = 0
    for _ in range(600):
        data = parent = json.loads(TEXT)
        while True:
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not isinstance(parent[key], dict | list) or rng.random() < 0.3:
                break
            parent = parent[key]
        parent[key] = rng.choice(junk)
        try:
            parse_policy(json.dumps(data).encode())
        except PolicyInvalid as error:
            refused += 1
            assert error.problems[0].message != "not valid text" or parent[key] == "\ud800"
        else:
            jsonschema.validate(data, json_schema())
    assert refused > 300


def test_the_schema_rejects_what_the_model_rejects():
    jsonschema.validate(FULL, json_schema())
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(FULL | {"ofline_policy": "local_wait"}, json_schema())


@pytest.mark.parametrize(
    ("url", "local"),
    [
        ("http://localhost:1/v1", True),
        ("HTTP://LOCALHOST./", True),
        ("127.9.9.9:11434", True),
        ("http://[::1]:8/", True),
        ("http://[::ffff:127.0.0.1]/", True),
        ("http://host.docker.internal", True),
        ("http://GPU.lan", True),
        ("http://10.1.2.3", True),
        ("http://10.2.0.1", False),
        ("http://localhost.example.com", False),
        ("http://127.0.0.1@example.com", False),
        ("http://127.0.0.1.example.com", False),
        ("http://example.com\\@127.0.0.1", False),
        ("http://example.com/#@localhost", False),
        ("http://[", False),
        ("", False),
    ],
)
def test_what_is_local(url, local):
    assert is_local(host_of(url), ["gpu.lan", "10.1.0.0/16"]) is local


def test_cloud_models():
    assert all(map(is_cloud_model, ["a:cloud", "a:120b-cloud", "a:20b:CLOUD "]))
    assert not any(map(is_cloud_model, ["my-cloud", "cloud:7b", "a:cloudy", "host:5000/my-cloud"]))


def test_model_tiers():
    remote = parse_policy(TEXT.encode()).remote
    assert list(map(remote.model_for, ["Claude-Haiku-4", "gpt-5", "small"])) == ["small", "large", "small"]
