import json
import shlex

import pytest
from support import PUBLIC, token

from spillgate.state.records import timestamp

# Format 1, spelt out, so that a change to the records cannot quietly stop old ledgers from opening.
DECISION = {
    "version": 1, "id": "d0", "time": timestamp(), "policy_sha256": "0" * 64, "surface": "sidebar",
    "job_class": "tool-loop", "lane": "remote", "may_offload": True, "reason": "queue_exceeds_wait_budget",
    "secret_class": "non_secret", "findings": [], "sanitized": True, "queue_depth": 5,
    "wait_budget_ms": 8000, "offline": False, "deadline_ms": 1500, "prework_ms": 3.1, "path_delay_ms": 40.0,
    "generation_ms": 180, "postwork_ms": 0, "fits_deadline": True, "estimated_seconds": None,
    "estimated_wait_ms": 20000, "probe_error": None,
}  # fmt: skip
OUTCOME = {"version": 1, "id": "d0", "time": timestamp(), "event": "request", "lane": "remote", "status": 200}
LOCAL = DECISION | {"lane": "local", "reason": "local_inside_budget", "queue_depth": 0}


def write(repo, *records, name=".spillgate/ledger.jsonl"):
    repo.write({name: "".join(json.dumps(record) + "\n" for record in records)})


def test_real_decisions_are_consistent(repo, lanes):
    for prompt in (PUBLIC, PUBLIC, token()):
        repo.run("route", "--surface", "nightly", "--prompt", prompt)
    done = repo.run("audit", "--since", "7d")
    assert done.returncode == 0
    for words in ("nightly: 3 decisions", "remote 2, local 1", "secret_stays_local 1", "no contradictions"):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("records", "words"),
    [
        ([DECISION | {"secret_class": "secret", "sanitized": False}], "classed secret went remote"),
        ([DECISION | {"secret_class": "unknown", "lane": "split"}], "classed unknown went remote"),
        ([DECISION | {"job_class": "interactive"}], "interactive job went remote"),
        ([DECISION | {"offline": True}], "offline"),
        ([DECISION | {"sanitized": False}], "without being sanitised"),
        ([LOCAL | {"secret_class": "secret"}], "rather than refused"),
        ([LOCAL | {"may_offload": False}, OUTCOME], "forbade"),
    ],
)
def test_contradictions_exit_1(repo, records, words):
    write(repo, *records)
    for args in ([], ["d0"], ["--format", "markdown"], ["--format", "json"]):
        done = repo.run("audit", *args)
        assert done.returncode == 1
        assert words in done.stdout


def test_estimates_stand_beside_their_measured_p95(repo):
    repo.policy()
    records = []
    for n in range(1, 101):
        records += [LOCAL | {"id": f"r{n}", "prework_ms": 900}]
        records += [OUTCOME | {"id": f"r{n}", "lane": "local", "first_byte_ms": n * 5, "total_ms": n * 100}]
    records += [LOCAL | {"surface": "nightly", "estimated_seconds": 60}]
    records += [OUTCOME | {"event": "run", "lane": "local", "status": 0, "total_ms": 300_000}]
    write(repo, *records)
    review = repo.json("audit")
    assert [(e["assumed"], e["measured_p95"], e["paste"]) for e in review["estimates"]] == [
        (4000, 9500, '"ms_per_job": 9500'),
        (60, 300, "--seconds 300"),
    ]
    assert [surface["prework_dominates"] for surface in review["surfaces"]] == [False, True]
    text = repo.run("audit").stdout
    assert f"prework     {'█' * 18}{'·' * 12} 900 ms" in text
    assert "(prework) has become the main cost" in text


def test_several_ledgers_and_since(repo):
    write(repo, DECISION | {"time": "2020-01-01T00:00:00Z", "sanitized": False}, name="runs/a/ledger.jsonl")
    write(repo, DECISION | {"id": "d1"}, name="runs/b/ledger.jsonl")
    assert repo.json("audit", "runs", "runs/b/ledger.jsonl")["decisions"] == 2
    assert repo.run("audit", "runs").returncode == 1
    assert repo.run("audit", "runs", "--since", "7d").returncode == 0
    assert repo.json("audit", "runs", "--since", "2020-01-02")["decisions"] == 1


def test_one_decisions_story(repo):
    write(repo, DECISION, OUTCOME | {"lane": "local", "total_ms": 12, "note": "fell back"})
    text = repo.run("audit", "d0").stdout
    for words in (
        "remote (queue_exceeds_wait_budget)",
        "queue depth 5",
        "request on lane local",
        "fell back",
    ):
        assert words in text


def test_ledger_text_stays_text(repo):
    write(repo, DECISION | {"surface": "::error::x\n<img src=x>|##[error]\x1b[2J"})
    for output_format in ("text", "markdown"):
        out = repo.run("audit", "--format", output_format).stdout
        assert not any(line.startswith("::") for line in out.splitlines())
        assert "##[" not in out
        assert "\x1b" not in out
    assert "<img" not in out


@pytest.mark.parametrize(
    ("content", "args", "words"),
    [
        (None, [], "no ledger"),
        ("not\na ledger\n", [], "no ledger records"),
        ("\n", [], "no ledger"),
        (json.dumps(DECISION | {"version": 2}), [], "upgrade"),
        (json.dumps(DECISION), ["d9"], "no such decision"),
        (json.dumps(DECISION), ["missing.jsonl"], "no ledger"),
        (json.dumps(DECISION), ["--since", "soon"], "7d"),
    ],
    ids=range(7),
)
def test_what_cannot_be_audited_exits_2(repo, content, args, words):
    repo.write({".spillgate/ledger.jsonl": content} if content else {})
    done = repo.run("audit", *args)
    assert done.returncode == 2
    assert words in done.stderr


def requests(decision, outcome, count=20):
    ids = [{"id": f"r{n}"} for n in range(count)]
    return [record for each in ids for record in (decision | each, OUTCOME | outcome | each)]


@pytest.mark.parametrize(("first_byte_ms", "paste"), [(540, '"generation_ms": 500'), (1540, None)])
def test_generation_is_proposed_only_while_the_deadline_still_fits(repo, first_byte_ms, paste):
    repo.policy()
    write(repo, *requests(DECISION, {"first_byte_ms": first_byte_ms, "total_ms": 2000}))
    assert [estimate["paste"] for estimate in repo.json("audit")["estimates"]] == [paste]


@pytest.mark.parametrize(("total_ms", "paste"), [(18_000, '"ms_per_job": 3000'), (60, None), (1e15, None)])
def test_a_job_time_is_proposed_only_if_the_queues_seen_would_still_overflow(repo, total_ms, paste):
    repo.policy()
    write(repo, *requests(LOCAL | {"queue_depth": 5}, {"lane": "local", "total_ms": total_ms}))
    assert [estimate["paste"] for estimate in repo.json("audit")["estimates"]] == [paste]


def test_work_counts_where_it_ended_up(repo):
    write(repo, DECISION, OUTCOME | {"lane": "local", "reason": "remote_unreachable", "note": "fell back"})
    (surface,) = repo.json("audit")["surfaces"]
    assert (surface["lanes"], surface["reasons"]) == ({"local": 1}, {"remote_unreachable": 1})
    assert "1 fell back from the remote" in repo.run("audit").stdout


def test_tokens_by_day_and_lane(repo):
    used = OUTCOME | {"time": "2027-01-01T10:00:00Z", "input_tokens": 1000, "output_tokens": 5}
    write(repo, DECISION, used, used, used | {"lane": "local"}, used | {"time": "2027-01-02T00:00:00Z"})
    assert [list(row.values()) for row in repo.json("audit")["tokens"]] == [
        ["2027-01-01", "local", 1000, 5],
        ["2027-01-01", "remote", 2000, 10],
        ["2027-01-02", "remote", 1000, 5],
    ]
    assert "2,000 in" in repo.run("audit").stdout


def test_causes_are_ranked_with_the_requests_that_they_pinned(repo):
    held = LOCAL | {"secret_class": "secret", "sanitized": False, "may_offload": False}
    twice = [{"rule": "named-secret", "path": "tests/a.py", "line": line} for line in (1, 2)]
    write(
        repo,
        held | {"id": "a", "findings": [{"rule": "email"}]},
        held | {"id": "b", "findings": twice},
        *(LOCAL | {"id": f"p{n}", "reason": "pinned_local", "pinned_by": "b"} for n in range(2)),
    )
    summary = repo.json("audit")
    assert list(summary["rules"].items()) == [("named-secret", 3), ("email", 1)]
    assert summary["causes"][0] == {"rule": "named-secret", "path": "tests/a.py", "held": 3}


def test_following_the_audits_next_step_lets_the_job_leave(repo, lanes):
    repo.commit({"tests/my test.py": f"a = '{token()}'\n"})
    job = ("route", "tests", "--surface", "nightly")
    assert repo.json(*job)["lane"] == "local"
    (step,) = [line for line in repo.run("audit").stdout.splitlines() if "spillgate review" in line]
    assert repo.run(*shlex.split(step)[1:]).returncode == 0
    assert repo.json(*job)["lane"] == "remote"


@pytest.mark.parametrize(
    ("rule", "path", "step"),
    [
        ("tool-names-secret-file", "tests/id_rsa", "--including secret-file"),
        ("tool-names-secret-file", ".env", "explain tool-names-secret-file"),
        ("protected-content", "$PGPASSWORD", "explain protected-content"),
        ("tool-names-private-file", "notes.txt", "explain tool-names-private-file"),
    ],
)
def test_no_review_is_offered_that_cannot_work(repo, rule, path, step):
    repo.policy()
    write(repo, LOCAL | {"secret_class": "secret", "findings": [{"rule": rule, "path": path}]})
    assert step in repo.run("audit").stdout


def test_a_worktree_sees_the_ledger_of_the_main_checkout(repo):
    repo.commit()
    write(repo, DECISION)
    repo.git("worktree", "add", "-q", "../second")
    assert repo.json("audit", "d0", cwd="../second")["decision"]["lane"] == "remote"
