"""Requests and replies that are legal but unusual. Translation loses nothing of them in silence."""

import json
import re

import anthropic
import pytest
from real_agents import strict
from rig import CHAT, MESSAGES, RESPONSES, chat
from support import token

from spillgate.proxy.translation.request import Translation


def text(words):
    return {"type": "text", "text": words}


def user(*content):
    return {"role": "user", "content": list(content)}


def function_call(call_id, arguments="{}"):
    return {"type": "function_call", "call_id": call_id, "name": "f", "arguments": arguments}


DOCUMENT = {"type": "document", "title": "kept1", "source": {"type": "text", "data": "kept2"}}
FOUND = {"type": "search_result", "source": "kept3", "title": "kept4", "content": [text("kept5")]}
ASKED = {"role": "user", "content": "kept0"}
HISTORIES = {
    "messages": [
        [user(DOCUMENT, {"type": "document", "source": {"type": "content", "content": [text("kept3")]}})],
        [
            ASKED,
            {"role": "assistant", "content": [{"type": "tool_use", "id": "a", "name": "f", "input": {}}]},
            user({"type": "tool_result", "tool_use_id": "a", "content": [FOUND, DOCUMENT]}),
        ],
    ],
    "chat": [
        [{"role": "system", "content": "kept1"}],
        [ASKED, {"role": "assistant", "content": None, "refusal": "kept1"}, ASKED],
    ],
    "responses": [
        [
            *(ASKED, function_call("a"), function_call("b")),
            {"type": "function_call_output", "call_id": "b", "output": "kept1"},
            {"role": "developer", "content": "kept2"},
            {"type": "function_call_output", "call_id": "a", "output": "kept3"},
        ]
    ],
}


@pytest.mark.parametrize(("client", "lane"), [(a, b) for a in HISTORIES for b in HISTORIES if a != b])
def test_every_text_of_a_history_arrives_in_a_form_that_the_vendor_takes(client, lane):
    for history in HISTORIES[client]:
        given = {"model": "m", "input" if client == "responses" else "messages": history}
        sent = Translation(client, lane).request(given)
        assert set(re.findall(r"kept\d", str(sent))) == set(re.findall(r"kept\d", str(history)))
        for message in sent["messages"] if lane == "chat" else ():
            message["reasoning_content"] = " "
        strict.REMOTES[lane](sent, {"anthropic-version": "2023-06-01"})


@pytest.mark.parametrize("options", [(), ("--no-local", "--surface", "nightly")])
def test_what_the_remotes_api_cannot_say_stays_local(site, options):
    site.policy(remote={"apis": ["responses"]})
    router = site.serve(*options)
    for body, path in (
        (chat(n=2), CHAT),
        (chat(functions=[{"name": "f"}]), CHAT),
        (chat(tools=[{"type": "bash_20250124", "name": "bash"}]), MESSAGES),
    ):
        reply = router.ask(body, path)
        assert (reply.status, reply.lane) == ((400, "refuse") if options else (200, "local"))
    assert not site.remote.seen


def test_too_long_here_and_not_in_the_remotes_api_is_the_runtimes_own_error(site):
    site.policy(remote={"apis": ["messages"]})
    site.local.script = lambda reply: reply.whole({"error": {"code": "context_length_exceeded"}}, 400)
    for depth in (5, 0):
        site.local.probes["/status"] = {"queue_depth": depth}
        reply = site.serve().ask({"input": "Sum it up."}, f"{RESPONSES}/compact")
        assert (reply.status, reply.lane) == (400, "local") and b"context_length" in reply.body
    assert not site.remote.seen


def test_a_lane_that_cannot_count_tokens_gets_an_estimate_and_no_pause(site):
    def script(status):
        return lambda reply: reply.whole({}, status if "count" in reply.path else 200, {"Retry-After": "99"})

    site.local.script, site.remote.script = script(404), script(405)
    router = site.serve()
    for words in ("word " * 800, f"{token()} " + "word " * 800):
        counted = router.ask(chat(words), f"{MESSAGES}/count_tokens")
        assert 1000 <= json.loads(counted.body)["input_tokens"] < 1100
    site.remote.script = script(429)
    assert router.ask(chat(), f"{MESSAGES}/count_tokens").status == 200
    assert router.ask(chat(), MESSAGES).lane == "remote"


def test_a_lane_that_refuses_a_pattern_is_asked_without_any(site):
    refusal = {"error": {"code": 400, "message": "JSON schema conversion failed: Pattern must start with"}}
    site.remote.script = lambda reply: (
        reply.whole(refusal, 400) if b"^ses" in reply.seen.body else reply.whole({})
    )
    schema = {"properties": {"pattern": {"anyOf": [{"type": "string", "pattern": "^ses"}]}}}
    assert site.serve().ask(chat(tools=[{"name": "f", "input_schema": schema}]), MESSAGES).status == 200
    (tool,) = site.remote.seen[-1].fields["tools"]
    assert tool["input_schema"] == {"properties": {"pattern": {"anyOf": [{"type": "string"}]}}}


def test_a_remote_that_lacks_one_of_codexs_items_is_asked_in_chat(site):
    answers = {
        RESPONSES: ({"error": {"message": "unknown input item type: additional_tools"}}, 400),
        CHAT: ({"choices": [{"message": {"content": "Hello"}}]}, 200),
    }
    site.remote.script = lambda reply: reply.whole(*answers[reply.path])
    reply = site.serve().ask({"model": "asked", "input": [ASKED]}, RESPONSES)
    assert reply.lane == "remote" and json.loads(reply.body)["output"][0]["content"][0]["text"] == "Hello"


def test_a_web_page_is_no_answer(site):
    site.remote.script = lambda reply: reply.whole("<html>", 200, {"Content-Type": "text/html"})
    assert site.serve().ask(chat()).ruling == ("local", "remote_unreachable")
    site.remote.probes["/v1/models"] = "<!doctype html>"
    assert "(the reply is a web page); check remote.url" in site.serve().output()


ITEMS = [
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Hello"}]},
    function_call("a", '{"n": 1}'),
]
RESPONSE = {"id": "r", "status": "completed", "usage": {"input_tokens": 10, "output_tokens": 7}}
CALL = {"index": 0, "id": "a", "function": {"name": "f", "arguments": {"n": 1}}}
STREAMS = {
    "only finished items": (
        "responses",
        *({"type": "response.output_item.done", "item": item} for item in ITEMS),
        {"type": "response.completed", "response": RESPONSE | {"output": []}},
    ),
    "only the end": ("responses", {"type": "response.completed", "response": RESPONSE | {"output": ITEMS}}),
    "parts, an object and reasoning only in the total": (
        "chat",
        {"choices": [{"delta": {"content": [text("Hello")], "tool_calls": [CALL]}, "finish_reason": "stop"}]},
        {"choices": [], "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 17}},
    ),
}


@pytest.mark.parametrize("name", STREAMS)
def test_a_sparse_stream_gives_the_whole_answer(site, name):
    api, *events = STREAMS[name]
    site.policy(remote={"apis": [api]})
    site.remote.script = lambda reply: reply.events(*events)
    claude = anthropic.Anthropic(base_url=site.serve().url, api_key="none", max_retries=0)
    with claude.messages.stream(**chat(), max_tokens=9) as stream:
        message = stream.get_final_message()
    said, call = message.content
    assert (said.text, call.input, message.stop_reason) == ("Hello", {"n": 1}, "tool_use")
    assert (message.usage.input_tokens, message.usage.output_tokens) == (10, 7)


def test_an_answer_that_failed_or_was_cut_does_not_look_finished(site):
    site.policy(remote={"apis": ["chat"]})
    failed = {"choices": [{"message": {"content": "Hel"}, "finish_reason": "error"}]}
    site.remote.script = lambda reply: reply.whole(failed)
    assert site.serve().ask(chat(), MESSAGES).ruling == ("local", "remote_unreachable")
    cut = {"content": [text("Hel")], "stop_reason": "model_context_window_exceeded"}
    assert Translation("chat", "messages").reply(cut)["choices"][0]["finish_reason"] == "length"
