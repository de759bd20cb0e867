"""Lanes that fail, streams that break, and clients that leave."""

import http.client
import json

import anthropic
import openai
import pytest
from rig import chat
from support import token, wait_until

EVENT = b'data: {"choices": [{"index": 0, "delta": {"content": "caf\xc3\xa9"}}]}\n\n'
FAILURES = {
    "no reply": lambda reply: None,
    "headers only": lambda reply: reply.stream(),
    "empty stream": lambda reply: reply.stream(b""),
    "short body": lambda reply: reply.start(200, {"Content-Length": 9}),
    "redirect": lambda reply: reply.whole("", 307, {"Location": "/elsewhere"}),
    **{str(status): lambda reply, s=status: reply.whole("no", s) for status in (401, 429, 500, 529)},
}


def test_a_remote_that_fails_before_its_first_byte_falls_back_to_local(site):
    router = site.serve()
    for name, site.remote.script in FAILURES.items():
        # Each under a model of its own, since the remote is left alone for a model that keeps failing.
        reply = router.ask(chat(model=name))
        assert (reply.status, *reply.ruling) == (200, "local", "remote_unreachable"), name
    assert len(site.local.seen) == len(FAILURES) <= len(site.remote.seen)
    for outcome in router.outcomes(len(FAILURES)):
        assert outcome["lane"] == "local" and outcome["note"].startswith("fell back to local")


def test_a_failed_local_request_is_never_tried_on_the_remote(site):
    site.local.probes["/status"] = {"queue_depth": 0}
    router = site.serve()
    for name, site.local.script in FAILURES.items():
        reply = router.ask(chat())
        assert (reply.status, reply.lane) == (int(name) if name.isdigit() else 502, "local"), name
        assert "Location" not in reply.headers
    assert not site.remote.seen


def test_each_event_is_relayed_as_soon_as_it_is_whole(site):
    cut = EVENT.index(b"\xa9")

    def slowly(reply):
        reply.stream(EVENT[:cut], EVENT[cut:] + b"data: [DO")
        site.remote.released.wait(60)
        reply.chunks(b"NE]\n\n", b"")

    site.remote.script = slowly
    response = site.serve().begin(chat(stream=True)).getresponse()
    assert response.read(len(EVENT)) == EVENT
    site.remote.released.set()
    assert response.read() == b"data: [DONE]\n\n"


@pytest.mark.parametrize("ending", [(), (b"",)], ids=["cut", "ended early"])
def test_a_broken_stream_is_an_error_in_every_client(site, ending):
    router = site.serve()
    gpt = openai.OpenAI(base_url=f"{router.url}/v1", api_key="none", max_retries=0)
    claude = anthropic.Anthropic(base_url=router.url, api_key="none", max_retries=0)
    calls = [
        lambda: gpt.chat.completions.create(**chat(), stream=True),
        lambda: gpt.responses.create(model="asked", input="hello", stream=True),
        lambda: claude.messages.create(**chat(), max_tokens=9, stream=True),
    ]
    site.remote.script = lambda reply: reply.stream(EVENT, *ending)
    for call in calls:
        with pytest.raises((openai.APIError, anthropic.APIError), match="broke off"):
            list(call())
    with pytest.raises(http.client.IncompleteRead):
        router.ask(chat(stream=True))
    assert not site.local.seen
    assert all("broke off" in outcome["note"] for outcome in router.outcomes(4))


@pytest.mark.parametrize("has_started", [False, True])
def test_a_client_that_leaves_frees_its_slot(site, has_started):
    def until_hung_up(reply):
        if has_started:
            reply.stream(EVENT)
        reply.rfile.read(1)
        site.local.released.set()

    site.local.probes["/status"] = {"queue_depth": 0}
    site.local.script = until_hung_up
    router = site.serve()
    connection = router.begin(chat(token()))
    wait_until(lambda: site.local.seen)
    if has_started:
        connection.getresponse().close()
    else:
        assert router.depth() == 1
    connection.close()
    assert site.local.released.wait(60)
    assert "the client left" in router.outcomes(1)[0]["note"]
    assert router.depth() == 0


@pytest.mark.parametrize("runtime", ["ollama", "auto"])
def test_ollama_is_not_asked_for_what_it_would_send_elsewhere(site, runtime):
    installed = [{"name": "tiny:latest"}, {"name": "plain:latest", "remote_host": "https://example.com"}]
    site.local.probes |= {"/api/ps": {"models": []}, "/api/tags": {"models": installed}}
    site.local.probes["/api/version"] = {"version": "1"}
    site.policy(local={"runtime": runtime})
    router = site.serve()
    refused = [
        chat(token(), model="big:120B-Cloud"),
        chat(token(), model="Plain"),
        chat(token(), model="tiny", Model="big:cloud"),
        chat(token(), model="tiny", tools=[{"type": "web_search_20250305"}]),
        json.dumps(chat(model="big:cloud")).encode() + b" trailing",
    ]
    assert [router.ask(body).status for body in refused] == [403] * len(refused)
    assert router.ask(chat(model="big:cloud"), "/api/chat").status == 403
    assert not site.local.seen and not site.remote.seen
    assert router.ask(chat(token(), model="tiny")).status == 200


def test_a_kept_connection_that_the_remote_has_closed_is_not_a_failure(site):
    def hang_up_on_the_second(reply):
        if len(site.remote.seen) != 2:
            reply.whole({"ok": True})

    site.remote.script = hang_up_on_the_second
    router = site.serve()
    assert [router.ask(chat()).lane for _ in range(2)] == ["remote", "remote"]
    site.remote.script = lambda _: None
    assert router.ask(chat()).ruling == ("local", "remote_unreachable")
    assert len(site.remote.seen) == 5
