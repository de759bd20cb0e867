"""What keeps a conversation local after its secret has gone from the request, and what lets it go again."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest
from conversation import CSV, RESPONSES, SUMMARY, Desk, claude, said
from support import PUBLIC, token

from spillgate.repo.git import Repo
from spillgate.state import conversations
from spillgate.state.conversations import marks_problem

GUIDE = "Every change to the billing code needs a test that fails without it."


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path.resolve()))
    desk = Desk(tmp_path.resolve(), {"fixtures/customers/a.csv": CSV})
    desk.store = desk.root / ".git/spillgate/marks.sqlite3"
    yield desk.start()
    desk.stop()


@pytest.mark.parametrize(
    "body",
    [
        said("Who owes us?", SUMMARY, "Draft a reminder."),
        said(f"I spoke to you previously about a number of things.\n{SUMMARY}"),
        said(f"Earlier: **{SUMMARY.upper()}** Go on."),
        said(PUBLIC) | {"system": f"Summary: {SUMMARY}"},
        claude(("Agent", {"prompt": "Who owes us?"}, f"{SUMMARY}\nagentId: a1")),
    ],
    ids=["resent", "summary", "restyled", "system", "subagent"],
)
def test_the_answer_to_a_held_request_is_held_even_after_a_restart(desk, body):
    held = desk.screen(said(CSV))
    desk.answer(held, f"Here is what I found.\n\n{SUMMARY}")
    later = desk.start().screen(body)
    assert (later.pinned, later.pinned_by) == ("local", held.id)
    assert [finding.rule for finding in later.payload.findings] == ["held-answer"]
    assert desk.may_leave(said(PUBLIC))


def test_short_answers_and_answers_to_answers_are_held(desk):
    desk.answer(desk.screen(said(CSV)), "Larkspur.")
    second = desk.screen(said("Who owes us?", "Larkspur.", "Since when?"))
    desk.answer(second, "They have owed it since the spring")
    assert second.pinned == "local"
    assert not desk.may_leave(said("You said: they have owed it since the spring. Why?"))


@pytest.mark.parametrize(
    "part",
    [
        "Larkspur Freight has been in arrears since the spring",
        "最初の行の運送会社は春から支払いが遅れています。",
    ],
)
def test_one_line_or_sentence_of_a_held_answer_is_enough(desk, part):
    desk.answer(desk.screen(said(CSV)), f"Findings\n{part}\nNothing else")
    assert not desk.may_leave(said(f"We know that {part}\nWhat next"))


def test_what_a_held_answer_tells_another_agent_is_held(desk):
    desk.answer(desk.screen(said(CSV), "parent"), calls=[("1", "Agent", json.dumps({"prompt": SUMMARY}))])
    assert not desk.may_leave(said(SUMMARY), "child")
    assert not desk.may_leave(said(PUBLIC), "child")


def test_what_a_held_answer_only_quotes_is_not_its_own(desk):
    code = "def remind(account, days_overdue, template_name, sender_address):"
    desk.answer(desk.screen(said(CSV) | {"system": GUIDE}), f"{GUIDE}\n```python\n{code}\n```", "Ok.")
    assert desk.may_leave(said(f"{GUIDE}\n{code}\n", "Ok.", PUBLIC))


def test_words_that_a_cleared_request_gets_too_are_not_held(desk):
    words = "I will start by reading the tests and then look at the code."
    desk.answer(desk.screen(said(CSV), "a"), words)
    desk.answer(desk.screen(said(PUBLIC), "b"), words)
    assert desk.may_leave(said(PUBLIC, words, "Go on."), "b")


def test_a_child_and_its_parent_share_a_mark(desk):
    held = desk.screen(said(CSV), "parent")
    assert desk.screen(said(PUBLIC), "child", "parent").pinned_by == held.id
    assert not desk.may_leave(said(PUBLIC), "grandchild", "child")
    assert desk.may_leave(said(PUBLIC), "stranger")


def test_within_one_job_a_request_without_an_id_marks_all(desk):
    desk.start(one_job=True).screen(said(CSV))
    assert not desk.may_leave(said(PUBLIC)) and not desk.may_leave(said(PUBLIC), "a")
    desk.start(one_job=True).screen(said(CSV), "b")
    assert desk.may_leave(said(PUBLIC), "c") and not desk.may_leave(said(PUBLIC))


def test_a_result_is_judged_by_its_call_even_if_the_server_holds_that(desk):
    calls = [
        (name, "shell", json.dumps({"cmd": line})) for name, line in (("a", "gh auth token"), ("b", "ls"))
    ]
    desk.answer(desk.screen({"input": PUBLIC}, path=RESPONSES), lane="remote", calls=calls, issued=["resp_1"])

    def judged(call_id):
        result = {"type": "function_call_output", "call_id": call_id, "output": "tulip"}
        screened = desk.screen({"previous_response_id": "resp_1", "input": [result]}, path=RESPONSES)
        return screened.pinned, screened.payload.secret_class

    assert (judged("a"), judged("b")) == (("remote", "unknown"), ("remote", "non_secret"))


def test_marks_outlive_git_clean_and_are_shared_by_worktrees(desk):
    desk.screen(said(CSV), "a")
    desk.sh("git clean -xfdq; git worktree add -q ../side")
    desk.root = desk.root.with_name("side")
    assert not desk.start().may_leave(said(PUBLIC), "a")
    assert desk.may_leave(said(PUBLIC), "b")


def write_as_version_0_1(root, mark, state):
    (root / ".spillgate").mkdir(exist_ok=True)
    with closing(sqlite3.connect(root / ".spillgate/conversations.sqlite3")) as database, database:
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("CREATE TABLE kept_local (digest BLOB PRIMARY KEY) WITHOUT ROWID")
        database.execute("CREATE TABLE remote_state (digest BLOB UNIQUE)")
        for table, value in (("kept_local", mark), ("remote_state", state)):
            database.execute(f"INSERT INTO {table} VALUES (?)", (hashlib.sha256(value.encode()).digest(),))


def test_the_marks_of_version_0_1_are_taken_over_from_every_worktree_and_can_be_released(desk):
    desk.sh("git worktree add -q ../side")
    write_as_version_0_1(desk.root, "a", "resp_a")
    write_as_version_0_1(desk.root.with_name("side"), "b", "resp_b")
    first = desk.start().screen(said(PUBLIC), "a")
    assert first.pinned == "local" and not desk.may_leave(said(PUBLIC), "b")
    assert desk.screener.issued_by_remote(["resp_a", "resp_b", "resp_c"]) == {"resp_a", "resp_b"}
    assert desk.repo.run("release", first.id).returncode == 0
    assert desk.start().may_leave(said(PUBLIC), "a") and not desk.may_leave(said(PUBLIC), "b")


@pytest.mark.parametrize("content", [b"not a database" * 100, b""], ids=["garbage", "emptied"])
@pytest.mark.parametrize("name", [".git/spillgate/marks.sqlite3", ".spillgate/conversations.sqlite3"])
def test_a_damaged_store_keeps_requests_local_until_it_is_deleted(desk, name, content, capsys):
    desk.repo.write({name: content})
    assert desk.rules(said(PUBLIC)) == {"marks-unavailable"} and not desk.may_leave(said(PUBLIC), "a")
    for told in (capsys.readouterr().err, desk.screener.warm()[0]):
        assert name in told and "delete" in told
    (desk.root / name).unlink()
    assert desk.may_leave(said(PUBLIC)) and marks_problem(Repo.find(desk.root)) is None


@pytest.mark.parametrize("crashes", [False, True])
def test_a_mark_that_a_full_disk_refuses_is_not_lost(desk, monkeypatch, crashes):
    def refuse(*_):
        raise sqlite3.OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(conversations, "_write_marks", refuse)
        desk.screen(said(CSV), "a")
        assert desk.rules(said(PUBLIC), "a") == {"marks-unavailable"}
        if crashes:
            desk.start()
    assert not desk.may_leave(said(PUBLIC), "a")
    assert desk.may_leave(said(PUBLIC), "b") is not crashes
    assert ("could not write" in (marks_problem(Repo.find(desk.root)) or "")) is crashes


def test_release_lifts_one_conversation_and_is_recorded(site):
    router, repo = site.serve(), site.repo

    def ask(text, session):
        return router.ask(said(text), headers={"session-id": session})

    first, _ = (ask(token(), session).headers["x-spillgate-id"] for session in "ab")
    pinned = ask(PUBLIC, "a").headers["x-spillgate-id"]
    assert repo.json("release", pinned) == {"released": first}
    assert (ask(PUBLIC, "a").lane, ask(PUBLIC, "b").lane, ask(token(), "a").lane) == (
        "remote",
        "local",
        "local",
    )
    assert [record["id"] for record in router.records() if record.get("event") == "released"] == [first]
    again = repo.run("release", first)
    assert again.returncode == 2 and "no conversation" in again.stderr


def test_a_release_that_cannot_be_recorded_does_not_happen(desk):
    held = desk.screen(said(CSV), "a")
    (desk.root / ".spillgate/ledger.jsonl").mkdir(parents=True)
    assert desk.repo.run("release", held.id).returncode == 2
    assert not desk.may_leave(said(PUBLIC), "a")
