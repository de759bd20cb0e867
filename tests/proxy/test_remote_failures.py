"""A remote that turns requests away."""

import json
import time
from email.utils import formatdate

import pytest
from rig import MESSAGES, RESPONSES, ask, chat
from support import PUBLIC, random_text, token, wait_until

from spillgate import Gate, Job
from spillgate.policy.model import LOCAL_KEY_VARIABLE, REMOTE_KEY_VARIABLE
from spillgate.proxy import remote_client
from spillgate.proxy.back_off import BackOff
from spillgate.proxy.lane_errors import LaneError, LaneFault
from spillgate.proxy.server import running
from spillgate.proxy.settings import Settings

OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
NO_QUOTA = {"type": "response.failed", "response": {"error": {"code": "insufficient_quota"}}}


def error(status, **fields):
    return lambda reply: reply.whole({"error": fields}, status)


REFUSALS = {
    "no credit": error(400, message="Your credit balance is too low to access the API."),
    "no balance": error(402, message="Insufficient Balance"),
    "token rate limit": error(413, code="rate_limit_exceeded"),
    "rate limit as 400": error(400, type="ThrottlingException"),
    "no such model": error(400, message="Model Not Exist"),
    "wrong key": lambda reply: reply.whole([{"error": {"message": "API key not valid."}}], 400),
    "error under 200": error(200, code=502, message="Provider returned error"),
    "first event": lambda reply: reply.events({"type": "ping"}, OVERLOADED),
    "invalid as first event": lambda reply: reply.events({"error": {"type": "invalid_request_error"}}),
    "after the opening": lambda reply: reply.events({"type": "response.created"}, NO_QUOTA),
    "only keep-alives": lambda reply: reply.stream(b": OPENROUTER PROCESSING\n\n", b""),
    "only blanks": lambda reply: reply.whole("\n\n "),
}


@pytest.mark.parametrize("options", [(), ("--no-local", "--surface", "nightly")], ids=["local", "no local"])
def test_a_refusal_falls_back_to_local_or_can_be_retried(site, options):
    router = site.serve(*options)
    for name, site.remote.script in REFUSALS.items():
        reply = router.ask(chat(model=name, stream=True))
        if options:
            assert reply.status == 503 and int(reply.headers["Retry-After"]) > 0, name
        else:
            assert (reply.status, *reply.ruling) == (200, "local", "remote_unreachable"), name
    assert len(site.remote.seen) == len(REFUSALS)


def test_an_error_about_the_request_is_the_clients_to_see(site):
    router = site.serve()
    for status in (400, 413, 422, 400):
        site.remote.script = error(status, message="messages.0: too many images")
        reply = router.ask(chat())
        assert (reply.status, reply.lane) == (status, "remote") and b"too many images" in reply.body


def test_keep_alives_do_not_keep_a_request_waiting(site, monkeypatch):
    def for_ever(reply):
        reply.stream()
        while not site.remote.released.wait(0.02):
            reply.chunks(b'event: ping\ndata: {"type": "ping"}\n\n')

    site.remote.script = for_ever
    monkeypatch.setattr(remote_client, "FIRST_EVENT_TIMEOUT_S", 0.3)
    with running(Gate.load(site.repo.root), Settings(Job("sidebar"), port=0), lambda _: None) as url:
        assert ask(url, chat(stream=True), MESSAGES).ruling == ("local", "remote_unreachable")


def test_a_remote_that_keeps_refusing_is_sent_no_more_prompts(site):
    router = site.serve()
    for name, site.remote.script, uploads in (
        ("asked to wait", lambda reply: reply.whole({}, 429, {"Retry-After": "600"}), 1),
        ("no credit", REFUSALS["no credit"], 1),
        ("in mid-stream", lambda reply: reply.events({"choices": []}, NO_QUOTA), 1),
    ):
        site.remote.seen.clear()
        assert [router.ask(chat(model=name, stream=True)).lane for _ in range(4)][1:] == ["local"] * 3
        assert len(site.remote.seen) == uploads, name
    assert "not asked again for" in router.output()


def test_it_is_asked_again_when_the_time_is_up(site):
    site.remote.script = lambda reply: reply.whole({}, 429, {"retry-after-ms": "200"})
    router = site.serve()
    assert router.ask(chat()).lane == "local"
    site.remote.script = lambda reply: reply.whole({})
    wait_until(lambda: router.ask(chat()).lane == "remote")


def test_pauses_grow_until_a_request_succeeds(monkeypatch):
    now, back_off, pauses = [0], BackOff(), []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    for _ in range(7):
        back_off.failed("m", LaneFault("status 500"))
        pauses.append(pause.retry_after_s if (pause := back_off.pause("m")) else 0)
        now[0] += 100
    assert pauses == [0, 5, 10, 20, 40, 60, 60]
    back_off.succeeded("m")
    assert back_off.failures("m") == 0


def test_retry_after_in_each_spelling():
    def seconds(value):
        return LaneError.of_reply(429, b"", {"retry-after": value}).retry_after_s

    assert [seconds(value) for value in ("7", " 1.5", "soon", "-3", "nan", formatdate(0))] == [
        7,
        1.5,
        None,
        None,
        None,
        0,
    ]
    assert 800 < seconds(formatdate(time.time() + 1000, usegmt=True)) <= 1000


def test_a_failed_probe_cancels_no_request_and_ends_no_job(site):
    site.remote.hold()
    router = site.serve("--no-local", "--surface", "nightly")
    connection = router.begin(chat())
    wait_until(lambda: site.remote.seen)
    site.remote.script = lambda reply: reply.whole({})
    site.remote.probe_status = 529
    assert wait_until(lambda: (status := router.ask(chat()).status) != 200 and status, 60) == 503
    site.remote.released.set()
    assert connection.getresponse().status == 200
    site.remote.probe_status = 200
    wait_until(lambda: router.ask(chat()).status == 200, 60)


def test_what_is_pinned_to_the_remote_never_goes_local(site):
    site.remote.script = lambda reply: reply.whole({"id": "resp_far"})
    router, later = site.serve(), {"previous_response_id": "resp_far", "input": PUBLIC}
    router.ask({"input": PUBLIC}, RESPONSES)
    assert router.ask(later | {"input": token()}, RESPONSES).status == 403
    site.remote.script = error(404, message="Previous response not found")
    assert router.ask(later, RESPONSES).status == 404
    site.remote.script = lambda reply: reply.whole({}, 429, {"Retry-After": "600"})
    assert [router.ask(later, RESPONSES).status for _ in range(2)] == [503, 503]
    assert not site.local.seen


def test_no_reply_shows_a_key(site):
    key = f"{random_text(20)}/{random_text(20, 1)}"
    said = json.dumps({"error": f"{key} is odd"})
    scripts = [
        lambda reply: reply.whole(said, 422, {"x-debug": key}),
        lambda reply: reply.whole(said.replace("/", "\\/"), 400),
        lambda reply: reply.whole({"echo": key}),
        lambda reply: reply.stream(
            b'data: {"choices": []}\n\ndata: ' + said[:25].encode(), said[25:].encode() + b"\n\n", b""
        ),
    ]
    router = site.serve(env={REMOTE_KEY_VARIABLE: key, LOCAL_KEY_VARIABLE: key})
    for script in scripts:
        site.remote.script = site.local.script = script
        for text in (PUBLIC, token()):
            reply = router.ask(chat(text))
            assert b"[key]" in reply.body and key[:20] not in f"{reply.body}{reply.headers}"


def test_a_remote_that_takes_only_a_bearer_token_gets_one(site):
    site.remote.script = lambda reply: reply.whole({}, 200 if "authorization" in reply.headers else 401)
    router = site.serve(env={REMOTE_KEY_VARIABLE: random_text(30)})
    assert [router.ask(chat(), MESSAGES).lane for _ in range(2)] == ["remote"] * 2
    assert ["x-api-key" in seen.headers for seen in site.remote.seen] == [True, False, False]


def test_a_key_is_masked_however_its_signs_are_escaped(site):
    word = token()[4:]
    spellings = [word + signs for signs in ("+/=", r"\u002B\/\u003d", "%2B%2f%3D")]
    site.remote.script = lambda reply: reply.whole(f'{{"error": "{" ".join(spellings)}"}}', 422)
    reply = site.serve(env={"SPILLGATE_REMOTE_API_KEY": spellings[0]}).ask(chat())
    assert reply.body == b'{"error": "[key] [key] [key]"}'
