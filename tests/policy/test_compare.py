import json

import pytest
from support import POLICY

from spillgate.policy.compare import loosenings
from spillgate.policy.load import parse_policy

REMOTE = {"url": "https://llm.example.com/v1", "paths": ["docs/**", "!docs/hr/**"], "tools": ["pytest"]}
LOCAL = {"url": "http://127.0.0.1:8080/v1"}
BASE = POLICY | {"remote": REMOTE, "local": LOCAL, "secret_patterns": {"ticket": "TCK-[0-9]{5}"}}


def surface(name, **keys):
    return {"surfaces": POLICY["surfaces"] | {name: POLICY["surfaces"].get(name, {}) | keys}}


def compare(old, new):
    policies = (parse_policy(json.dumps(BASE | keys).encode()) for keys in (old, new))
    return [loosening.message for loosening in loosenings(*policies)]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"secret_globs": POLICY["secret_globs"][1:]}, 'glob ".env" is removed'),
        ({"secret_globs": [*POLICY["secret_globs"], "!a.pem"]}, '"!a.pem" takes files out'),
        ({"secret_patterns": {}}, '"ticket" is removed'),
        ({"known_fakes": ["hunter-two"]}, "known_fakes"),
        ({"allow_emails": ["*@acme.org"]}, "acme.org"),
        ({"local_hosts": ["gpu.lan"]}, "gpu.lan"),
        ({"allow": [{"rule": "remote-mcp", "path": "a", "reason": "b"}]}, "silences remote-mcp"),
        ({"remote": REMOTE | {"paths": ["src/**", *REMOTE["paths"]]}}, '"src/**" may now leave'),
        ({"remote": REMOTE | {"paths": ["docs/**"]}}, "no longer holds"),
        ({"remote": REMOTE | {"tools": ["pytest", "psql"]}}, "psql"),
        ({"remote": REMOTE | {"max_bytes": 10**8}}, "larger payloads"),
        (surface("inline", **{"class": "batch"}), 'from "interactive" to "batch"'),
        (surface("sidebar", deadline_ms=9000), "deadline_ms goes from 1500 to 9000"),
        (surface("sidebar", generation_ms=1), "generation_ms"),
        (surface("extra", **{"class": "batch", "deadline_ms": 999}), 'surface "extra"'),
        ({"wait_budget_ms": 1}, "wait_budget_ms"),
        ({"awake_budget_s": 1}, "awake_budget_s"),
        ({"local": LOCAL | {"ms_per_job": 9000}}, "ms_per_job"),
        ({"local": {}}, "runtime is removed"),
        ({"fail_closed_on_path_delay": False}, "fail_closed_on_path_delay"),
        ({"offline_policy": "local_queue"}, "offline_policy"),
        ({"sandbox": {"read": ["~/.m2"]}}, 'may now read "~/.m2"'),
        ({"sandbox": {"env": ["JAVA_HOME"]}}, '"JAVA_HOME"'),
        ({"local": LOCAL | {"context_tokens": 4096}}, "context_tokens"),
        ({"ledger_days": 1}, "ledger_days"),
        ({"router_url": "http://127.0.0.1:7001"}, "router_url"),
    ],
)
def test_each_loosening_is_named_and_its_reverse_is_not(change, words):
    (message,) = compare({}, change)
    assert words in message
    assert "hunter-two" not in message
    assert compare(change, {}) == []


def test_a_new_or_moved_remote():
    assert "a remote is added" in compare({"remote": None}, {})[0]
    assert "moves" in compare({}, {"remote": REMOTE | {"url": "https://other.example.com"}})[0]
    assert compare({}, {"remote": None}) == []


def test_order_matters_only_with_a_negation():
    assert compare({"secret_globs": ["a", "b"]}, {"secret_globs": ["b", "a"]}) == []
    assert compare({"secret_globs": ["!a", "*"]}, {"secret_globs": ["*", "!a"]})


@pytest.mark.parametrize("cap", [None, 2000])
def test_a_higher_or_lifted_cap_on_tokens(cap):
    capped, freer = ({"remote": REMOTE | {"daily_tokens": each}} for each in (1000, cap))
    assert "daily_tokens" in compare(capped, freer)[0]
    assert compare(freer, capped) == []
