"""Requests that are too long for the local model."""

import json

import pytest
from rig import CHAT, MESSAGES, RESPONSES, SURFACES, chat
from support import PUBLIC, token

LONG = PUBLIC * 800
ERRORS = [
    {"error": {"type": "exceed_context_size_error", "message": "request exceeds the available context size"}},
    {
        "object": "error",
        "message": "This model's maximum context length is 4096 tokens. However, you requested",
    },
    {
        "error": {
            "message": "The input (9000 tokens) is longer than the model's context length (4096 tokens)."
        }
    },
    {"error": "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096"},
    {"error": "The number of tokens to keep from the initial prompt is greater than the context length"},
]


@pytest.fixture(autouse=True)
def idle(site):
    site.local.probes["/status"] = {"queue_depth": 0}


def test_a_request_past_the_context_overflows_unless_something_forbids_it(site):
    site.policy(local={"context_tokens": 8000})
    router = site.serve()
    assert router.ask(chat(LONG)).ruling == ("remote", "exceeds_local_context")
    assert router.ask(chat(LONG[:30000])).ruling == ("local", "local_inside_budget")
    assert router.ask(chat(LONG + token())).ruling == ("local", "secret_stays_local")
    assert router.ask(chat(LONG), f"/inline{MESSAGES}").lane == "local"
    assert router.ask(chat(LONG), f"{MESSAGES}/count_tokens").lane == "local"


def test_the_table_is_asked_again_when_the_runtime_says_too_long(site):
    router = site.serve()
    for error in ERRORS:
        site.local.script = lambda reply, error=error: reply.whole(error, 400)
        assert router.ask(chat()).ruling == ("remote", "exceeds_local_context"), error
    site.local.script = lambda reply: reply.events(ERRORS[0])
    assert router.ask(chat(stream=True)).lane == "remote"
    assert {(each["lane"], each["reason"]) for each in router.outcomes(6)} == {
        ("remote", "exceeds_local_context")
    }
    assert router.depth() == 0

    site.local.script = lambda reply: reply.whole(ERRORS[0], 400)
    held = router.ask(chat(token()))
    assert (held.status, held.lane, json.loads(held.body)) == (400, "local", ERRORS[0])
    for words in ("the context could not be created", "out of memory; lower the maximum model length"):
        site.local.script = lambda reply, words=words: reply.whole({"error": words}, 400)
        assert router.ask(chat()).lane == "local"
    assert len(site.remote.seen) == len(ERRORS) + 1


def test_too_long_with_the_remote_away_can_be_retried(site):
    site.local.script = lambda reply: reply.whole(ERRORS[0], 400)
    site.remote.script = lambda reply: reply.whole({}, 429, {"Retry-After": "100"})
    router = site.serve()
    assert [router.ask(chat()).status for _ in range(2)] == [503, 503]
    assert len(site.remote.seen) == 1


def test_ollama_is_not_left_to_cut_a_prompt_short(site):
    site.local.probes |= {"/api/ps": {"models": []}, "/api/tags": {"models": []}}
    site.policy(local={"runtime": "ollama", "context_tokens": 4000})
    router = site.serve()
    assert router.ask(chat(LONG[:15000])).ruling == ("remote", "exceeds_local_context")
    held = router.ask(chat(f"{LONG[:16500]} {token()}"))
    assert held.status == 400 and b"prompt is too long" in held.body and not site.local.seen
    assert router.ask(chat(token())).status == 200


def test_with_a_real_llama_server(site, llama):
    runtime = llama("--ctx-size", 2048)
    site.repo.policy(
        surfaces=SURFACES,
        local={"url": f"{runtime.url}/v1"},
        remote={"url": f"{site.remote.url}/v1", "paths": ["**"]},
    )
    router = site.serve()
    # Its tiny model takes a token for each letter, so the estimate says that this fits.
    for path in (CHAT, MESSAGES):
        assert router.ask(chat(LONG[:5000], stream=True), path).ruling == ("remote", "exceeds_local_context")
    assert [record["reason"] for record in router.records() if "findings" in record] == [
        "local_inside_budget"
    ] * 2

    # What Codex sends under one of OpenAI's model names, which llama.cpp's Responses API refuses.
    tools = {"type": "additional_tools", "role": "developer", "tools": [{"type": "custom", "name": "exec"}]}
    body = {"model": "m", "input": [tools, *chat()["messages"]], "max_output_tokens": 5, "stream": True}
    reply = router.ask(body, RESPONSES)
    assert (reply.status, reply.lane) == (200, "local")
    assert reply.events[-1]["response"]["usage"]["output_tokens"] == 5
