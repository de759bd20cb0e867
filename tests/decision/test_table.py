import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import POLICY

from spillgate import LocalStatus, RemoteStatus, Signals, decide
from spillgate.decision.reasons import REASONS
from spillgate.policy.load import parse_policy

SURFACES = POLICY["surfaces"] | {"plane": {"class": "offline"}}
REMOTE = {"url": "https://llm.example.com/v1", "tools": ["pytest"]}
BUSY, IDLE = LocalStatus(queue_depth=5, warm=True), LocalStatus(queue_depth=0, warm=True)
CAPPED = {"remote": REMOTE | {"daily_tokens": 1000}}
DOWN = RemoteStatus(error="connection refused")
CLEAR = {"surface": "nightly", "secret_class": "non_secret", "local": BUSY, "remote": RemoteStatus(40)}


def policy(**keys):
    return parse_policy(json.dumps(POLICY | {"surfaces": SURFACES, "remote": REMOTE} | keys).encode())


ROWS = [
    ({"local": LocalStatus(error="time-out"), "secret_class": "secret"}, {}, "refuse local_probe_failed"),
    ({"secret_class": "secret", "offline": True}, {}, "local secret_stays_local"),
    ({"secret_class": "unknown"}, {}, "local unknown_stays_local"),
    ({"surface": "plane"}, {}, "local offline_required"),
    ({"offline": True, "tools": ("psql",)}, {}, "local offline_required"),
    ({"tools": ("pytest", "psql"), "pinned": "local"}, {}, "local tool_not_allowed"),
    ({"pinned": "local", "surface": "inline"}, {}, "local pinned_local"),
    ({"surface": "inline", "seconds": 1200}, {"remote": None}, "local interactive_stays_local"),
    ({"remote": DOWN}, {"remote": None}, "local no_remote"),
    ({"tokens_today": 1000, "remote": DOWN, "pinned": "remote"}, CAPPED, "local budget_spent"),
    ({"tokens_today": None}, CAPPED, "local budget_spent"),
    ({"tokens_today": 999}, CAPPED, "remote queue_exceeds_wait_budget"),
    ({"remote": DOWN, "local": IDLE, "exceeds_local_context": True}, {"offline_policy": "fail_closed"},
     "refuse remote_unreachable"),
    ({"remote": DOWN}, {}, "local remote_unreachable"),
    ({"remote": DOWN}, {"offline_policy": "local_queue"}, "queue remote_unreachable"),
    ({"remote": DOWN, "surface": "sidebar"}, {"offline_policy": "local_queue"},
     "local remote_unreachable"),
    ({"remote": DOWN}, {"offline_policy": "fail_closed"}, "refuse remote_unreachable"),
    ({"remote": DOWN, "local": IDLE}, {"offline_policy": "fail_closed"}, "local remote_unreachable"),
    ({"remote": DOWN, "local": IDLE, "surface": "inline", "seconds": 1201},
     {"offline_policy": "fail_closed"}, "refuse remote_unreachable"),
    ({"surface": "inline", "seconds": 1201}, {}, "split plan_local_batch_remote"),
    ({"surface": "sidebar", "prework_ms": 1281, "pinned": "remote"}, {}, "local deadline_miss"),
    ({"surface": "sidebar", "generation_ms": 1461}, {}, "local deadline_miss"),
    ({"pinned": "remote", "exceeds_local_context": True}, {}, "remote pinned_remote"),
    ({"exceeds_local_context": True}, {}, "remote exceeds_local_context"),
    ({"surface": "sidebar", "prework_ms": 1280}, {}, "remote queue_exceeds_wait_budget"),
    ({"surface": "sidebar", "prework_ms": 9999}, {"fail_closed_on_path_delay": False},
     "remote queue_exceeds_wait_budget"),
    ({"local": None, "seconds": 1201}, {}, "remote needs_awake_host"),
    ({"local": None, "power_pressure": True}, {}, "remote local_cold"),
    ({"local": LocalStatus(queue_depth=0)}, {}, "remote local_cold"),
    ({"local": IDLE, "power_pressure": True}, {}, "remote power_pressure"),
    ({"local": LocalStatus(queue_depth=2, warm=True)}, {}, "local local_inside_budget"),
    ({"local": LocalStatus(warm=True)}, {"wait_budget_ms": 0}, "local local_inside_budget"),
    ({"local": None, "surface": "sidebar", "power_pressure": True}, {}, "local local_inside_budget"),
]  # fmt: skip


@pytest.mark.parametrize(("signals", "keys", "expected"), ROWS)
def test_row(signals, keys, expected):
    ruling = decide(policy(**keys), Signals(**CLEAR | signals))
    assert f"{ruling.lane} {ruling.reason}" == expected
    assert ruling.may_offload is (
        ruling.lane in ("remote", "split") or ruling.reason == "local_inside_budget"
    )


def test_every_reason_is_tested_and_explained():
    assert {expected.split()[1] for *_, expected in ROWS} == set(REASONS)


VETOES = [
    {"local": LocalStatus(error="time-out", queue_depth=9)},
    {"secret_class": "secret"},
    {"secret_class": "unknown"},
    {"secret_class": "anything else"},
    {"surface": "plane"},
    {"offline": True},
    {"tools": ("pytest", "psql")},
    {"pinned": "local"},
    {"surface": "inline", "seconds": None},
    {"remote": DOWN},
    {"remote": RemoteStatus()},
]
signals = st.fixed_dictionaries(
    {
        "surface": st.sampled_from(list(SURFACES)),
        "secret_class": st.just("non_secret"),
        "pinned": st.sampled_from([None, "remote"]),
        "seconds": st.none() | st.floats(0, 10**5),
        "prework_ms": st.floats(0, 3000),
        "local": st.none() | st.builds(LocalStatus, st.none(), st.none() | st.integers(0, 99), st.booleans()),
        "remote": st.builds(RemoteStatus, st.floats(0, 3000), st.none()),
        "power_pressure": st.booleans(),
        "exceeds_local_context": st.booleans(),
    }
)
policies = st.builds(
    policy,
    offline_policy=st.sampled_from(["local_wait", "local_queue", "fail_closed"]),
    fail_closed_on_path_delay=st.booleans(),
    wait_budget_ms=st.integers(0, 10**5),
    awake_budget_s=st.integers(1, 10**4),
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(policies, signals)
def test_no_vetoed_input_ever_leaves(any_policy, any_signals):
    rulings = [decide(any_policy, Signals(**any_signals | veto)) for veto in VETOES]
    rulings.append(decide(policy(remote=None), Signals(**any_signals)))
    assert not [ruling for ruling in rulings if ruling.lane in ("remote", "split") or ruling.may_offload]
