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
DOWN = RemoteStatus(error="connection refused")
CLEAR = {"surface": "nightly", "secret_class": "non_secret", "local": BUSY, "remote": RemoteStatus(40)}


def policy(**keys):
    return parse_policy(json.dumps(POLICY | {"surfaces": SURFACES, "remote": REMOTE} | keys).encode())


ROWS = [
    (1, {"local": LocalStatus(error="time-out"), "secret_class": "secret"}, {}, "refuse local_probe_failed"),
    (2, {"secret_class": "secret", "offline": True}, {}, "local secret_stays_local"),
    (2, {"secret_class": "unknown"}, {}, "local unknown_stays_local"),
    (3, {"surface": "plane"}, {}, "local offline_required"),
    (3, {"offline": True, "tools": ("psql",)}, {}, "local offline_required"),
    (4, {"tools": ("pytest", "psql"), "pinned": "local"}, {}, "local tool_not_allowed"),
    (5, {"pinned": "local", "surface": "inline"}, {}, "local pinned_local"),
    (6, {"surface": "inline", "seconds": 1200}, {"remote": None}, "local interactive_stays_local"),
    (7, {"remote": DOWN}, {"remote": None}, "local no_remote"),
    (8, {"remote": DOWN}, {}, "local remote_unreachable"),
    (8, {"remote": DOWN}, {"offline_policy": "local_queue"}, "queue remote_unreachable"),
    (8, {"remote": DOWN, "surface": "sidebar"}, {"offline_policy": "local_queue"},
     "local remote_unreachable"),
    (8, {"remote": DOWN}, {"offline_policy": "fail_closed"}, "refuse remote_unreachable"),
    (8, {"remote": DOWN, "local": IDLE}, {"offline_policy": "fail_closed"}, "local remote_unreachable"),
    (8, {"remote": DOWN, "local": IDLE, "surface": "inline", "seconds": 1201},
     {"offline_policy": "fail_closed"}, "refuse remote_unreachable"),
    (9, {"surface": "inline", "seconds": 1201}, {}, "split plan_local_batch_remote"),
    (10, {"surface": "sidebar", "prework_ms": 1281, "pinned": "remote"}, {}, "local deadline_miss"),
    (10, {"surface": "sidebar", "generation_ms": 1461}, {}, "local deadline_miss"),
    (11, {"pinned": "remote"}, {}, "remote pinned_remote"),
    (12, {"surface": "sidebar", "prework_ms": 1280}, {}, "remote queue_exceeds_wait_budget"),
    (12, {"surface": "sidebar", "prework_ms": 9999}, {"fail_closed_on_path_delay": False},
     "remote queue_exceeds_wait_budget"),
    (13, {"local": None, "seconds": 1201}, {}, "remote needs_awake_host"),
    (14, {"local": None, "power_pressure": True}, {}, "remote local_cold"),
    (14, {"local": LocalStatus(queue_depth=0)}, {}, "remote local_cold"),
    (15, {"local": IDLE, "power_pressure": True}, {}, "remote power_pressure"),
    (16, {"local": LocalStatus(queue_depth=2, warm=True)}, {}, "local local_inside_budget"),
    (16, {"local": LocalStatus(warm=True)}, {"wait_budget_ms": 0}, "local local_inside_budget"),
    (16, {"local": None, "surface": "sidebar", "power_pressure": True}, {}, "local local_inside_budget"),
]  # fmt: skip


@pytest.mark.parametrize(("row", "signals", "keys", "expected"), ROWS)
def test_row(row, signals, keys, expected):
    ruling = decide(policy(**keys), Signals(**CLEAR | signals))
    assert f"{ruling.lane} {ruling.reason}" == expected
    assert ruling.may_offload is (row == 9 or row >= 11)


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
