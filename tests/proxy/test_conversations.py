"""Once secret, always local; and state pins a request to the lane that holds it."""

import json

from rig import chat, tool_turn
from support import token, wait_until

from spillgate.repo.git import Repo
from spillgate.state import conversations
from spillgate.state.conversations import Conversations

MESSAGES, RESPONSES = "/v1/messages", "/v1/responses"


def test_a_conversation_that_has_held_a_secret_stays_local_even_after_a_crash(site):
    router = site.serve()
    headers = ("X-Claude-Code-Session-Id", "session-id", "thread-id", "x-session-id")
    for name in headers:
        router.ask(chat(token()), headers={name: f"in-{name}"})
    router.ask(chat([{"type": "image"}], prompt_cache_key="in-body"))
    router.stop()

    router = site.serve()
    for name in headers:
        assert router.ask(chat(), headers={name: f"in-{name}"}).ruling == ("local", "pinned_local")
    assert router.ask(chat(prompt_cache_key="in-body")).ruling == ("local", "pinned_local")
    assert router.ask(chat(), headers={"session-id": "another"}).lane == "remote"


def test_the_log_and_the_refusal_say_what_held_a_request_and_what_pinned_the_next(site):
    router, session = site.serve("--no-local"), {"session-id": "a"}
    first = router.ask(tool_turn({"path": "deploy/ci.log"}, token()), headers=session)
    second = router.ask(chat(), headers=session)
    causes = (
        "github-token in message 3, tool, deploy/ci.log",
        f"held since decision {first.headers['x-spillgate-id']}",
    )
    for reply, cause in zip((first, second), causes, strict=True):
        assert reply.status == 403 and cause in reply.body.decode()
    wait_until(lambda: all(cause in router.output() for cause in causes))


def test_if_the_marks_cannot_be_read_conversations_stay_local(site):
    site.repo.write({".spillgate/conversations.sqlite3": "not a database" * 100})
    assert site.serve().ask(chat(), headers={"session-id": "any"}).ruling == ("local", "pinned_local")


def test_state_goes_back_to_the_lane_that_issued_it(site):
    def thread(previous):
        return chat(thread={"type": "continue", "previous_message_id": previous})

    router = site.serve()
    site.remote.script = lambda reply: reply.whole({"id": "resp_far"})
    site.local.script = lambda reply: reply.whole({"id": "resp_near"})
    router.ask({"input": "hello"}, RESPONSES)
    router.ask({"input": token()}, RESPONSES)
    halves = (
        b'data: {"type": "message_start", "message": {"id": "far\\/',
        b'away"}}\n\nevent: message_stop\n\n',
        b"",
    )
    site.remote.script = lambda reply: reply.stream(*halves)
    router.ask(chat(stream=True), MESSAGES)
    site.remote.script = lambda reply: reply.whole({})

    for body, path in (({"previous_response_id": "resp_far"}, RESPONSES), (thread("far/away"), MESSAGES)):
        assert router.ask(body, path).ruling == ("remote", "pinned_remote")
    for body in (
        {"previous_response_id": "resp_near"},
        {"previous_response_id": "resp_far", "conversation": {"id": "never-seen"}},
        {"input": [{"type": "compaction", "encrypted_content": "sealed"}]},
        thread("msg_near"),
    ):
        assert router.ask(body, RESPONSES).ruling == ("local", "pinned_local"), json.dumps(body)
    assert router.ask({"previous_response_id": "resp_far", "input": token()}, RESPONSES).status == 403

    site.remote.script = lambda reply: reply.whole("down", 503)
    site.local.seen.clear()
    assert router.ask({"previous_response_id": "resp_far"}, RESPONSES).status == 503 and not site.local.seen


def test_only_the_newest_remote_state_is_kept_but_every_mark(tmp_path, monkeypatch):
    monkeypatch.setattr(conversations, "MAX_REMOTE_STATE", 2)
    store = Conversations(Repo(tmp_path, is_git=False))
    for name in "abc":
        store.note_remote_state([name])
        store.mark([name], "cause")
    assert store.remote_state("abc") == {"b", "c"}
    assert store.causes("abcd") == dict.fromkeys("abc", "cause")
    store.close()
