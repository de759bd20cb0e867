"""Reasoning, tool-call ids, limits and model names, in the form that the receiving lane accepts."""

import json
import re

import pytest
from rig import CHAT, MESSAGES, RESPONSES, chat, tool_turn
from support import PUBLIC, random_text, token

from spillgate.proxy.lane_errors import LaneError
from spillgate.proxy.outgoing.call_ids import ACCEPTED, SHORT, has_unfit_ids, with_fit_ids
from spillgate.proxy.outgoing.form import RequestForm, Sent, correction
from spillgate.proxy.outgoing.reasoning import with_stand_ins

FAR, NEAR, STRANGE = (random_text(200, seed) for seed in range(3))


def thinking(signature, text="Hm."):
    return {"type": "thinking", "thinking": text, "signature": signature}


def thinking_turn(seal):
    return {"role": "assistant", "content": [thinking(seal)]}


def sealed_item(seal):
    return {
        "type": "reasoning",
        "id": f"rs_{seal[:4]}",
        "summary": [],
        "content": None,
        "encrypted_content": seal,
    }


def signed_call(seal):
    call = {"id": seal[:9], "function": {"name": "f", "arguments": "{}"}}
    return {
        "role": "assistant",
        "tool_calls": [call | {"extra_content": {"google": {"thought_signature": seal}}}],
    }


# The path, a reply that issues a seal, and the turn that brings it back.
SEALS = {
    "signature": (MESSAGES, thinking_turn, thinking_turn),
    "encrypted": (RESPONSES, lambda s: {"output": [sealed_item(s)]}, sealed_item),
    "Gemini": (CHAT, lambda s: {"choices": [{"message": signed_call(s)}]}, signed_call),
}


@pytest.mark.parametrize("kind", SEALS)
def test_sealed_reasoning_goes_only_to_the_lane_that_made_it(site, kind):
    path, issuing, turn = SEALS[kind]
    site.remote.script = lambda reply: reply.whole(issuing(FAR))
    site.local.script = lambda reply: reply.whole(issuing(NEAR))
    router = site.serve()

    def ask(surface, *turns):
        history = [*chat()["messages"], *turns]
        return router.ask(
            {"model": "asked", "input" if path == RESPONSES else "messages": history}, surface + path
        )

    assert [ask(surface).lane for surface in ("", "/inline")] == ["remote", "local"]
    for surface, lane, own in (("", site.remote, FAR), ("/inline", site.local, NEAR)):
        ask(surface, *map(turn, (FAR, NEAR, STRANGE)))
        assert len(lane.seen) == 2
        assert [seal for seal in (FAR, NEAR, STRANGE) if seal.encode() in lane.seen[-1].body] == [own]


def test_plain_reasoning_goes_only_to_the_lane_that_made_it(site):
    site.remote.script = lambda reply: reply.events(
        *({"choices": [{"delta": {"reasoning_content": half}}]} for half in ("Far ", "thought.\n")), "[DONE]"
    )
    router = site.serve()
    router.ask(chat(stream=True))
    turns = [
        {"role": "assistant", "content": "ok", "reasoning_content": t} for t in ("Far thought.", "Near one.")
    ]
    for path, lane, kept in (
        (CHAT, site.remote, ["Far thought.", None]),
        (f"/inline{CHAT}", site.local, [None, "Near one."]),
    ):
        router.ask(chat(messages=turns), path)
        assert [turn.get("reasoning_content") for turn in lane.seen[-1].fields["messages"]] == kept


def test_thinking_is_turned_off_for_a_tool_loop_that_the_other_lane_began(site):
    router = site.serve()
    call = {"type": "tool_use", "id": "a", "name": "f", "input": {}}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "ok"}]}
    turns = [*chat()["messages"], {"role": "assistant", "content": [thinking(""), call]}, result]
    settings = {
        "thinking": {"type": "enabled", "budget_tokens": 2000},
        "context_management": {"edits": [{"type": "clear_thinking_20251015"}]},
    }
    router.ask(chat(messages=turns, **settings), MESSAGES)
    assert site.remote.seen[-1].fields.keys() == {"model", "messages"}
    turns += [{"role": "assistant", "content": "Done."}, {"role": "user", "content": "Next."}]
    router.ask(chat(messages=turns, **settings), MESSAGES)
    assert site.remote.seen[-1].fields.items() >= settings.items()


def calls_with(api, ids):
    for name in ids:
        if api == "chat":
            yield {"role": "assistant", "tool_calls": [{"id": name}]}
            yield {"role": "tool", "tool_call_id": name}
        elif api == "responses":
            yield from ({"type": kind, "call_id": name} for kind in ("function_call", "function_call_output"))
        else:
            yield {"role": "assistant", "content": [{"type": "tool_use", "id": name}]}
            yield {"role": "user", "content": [{"type": "tool_result", "tool_use_id": name}]}


@pytest.mark.parametrize("api", ACCEPTED)
@pytest.mark.parametrize("second", ["call12345", "x" * 70, ""])
def test_a_call_and_its_result_get_the_same_new_id(api, second):
    history = list(calls_with(api, ["call12345", second]))
    assert not has_unfit_ids(api, json.dumps(history[:2]).encode(), ACCEPTED[api])
    assert has_unfit_ids(api, json.dumps(history).encode(), ACCEPTED[api])
    fitted = with_fit_ids(api, history, ACCEPTED[api])
    new = re.search(r'id": "(\w+)"', json.dumps(fitted[-1]))[1]
    assert fitted == list(calls_with(api, ["call12345", new])) and SHORT.fullmatch(new) and new != "call12345"


def test_what_deepseek_and_gemini_need_back_is_supplied():
    for api, needed in (
        ("chat", "reasoning_content"),
        ("messages", "thinking"),
        ("responses", "reasoning_text"),
    ):
        once = with_stand_ins(api, list(calls_with(api, "ab")), {"reasoning_text"})
        assert json.dumps(once).count(f'"{needed}": " "' if api != "responses" else needed) == 2
        assert with_stand_ins(api, once, {"reasoning_text"}) == once
    signed, other = with_stand_ins(
        "chat", [signed_call(FAR), {"tool_calls": [{"id": "a"}]}], {"thought_signature"}
    )
    assert signed == signed_call(FAR) and "skip_thought_signature_validator" in json.dumps(other)


LESSONS = [
    ("max_tokens: 128000 > 64000, which is the maximum allowed number for claude-haiku-4-5-20251001",
     {"output_limit": 64000}),
    ("max_tokens is too large: 128000. This model supports at most 16384", {"output_limit": 16384}),
    ("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", {"output_limit": 8192}),
    ("`max_completion_tokens` must be less than or equal to `32768`", {"output_limit": 32768}),
    ("max_tokens is too large", {"output_limit": 32000}),
    ("This model's maximum context length is 131072 tokens. However, you requested 128000 output tokens",
     {"output_limit": 32000}),
    ("Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
     {"needs": {"max_completion_tokens"}}),
    ("Function call is missing a thought_signature in functionCall parts", {"needs": {"thought_signature"}}),
    ("The `content[].thinking` in the thinking mode must be passed back to the API.",
     {"needs": {"reasoning_text"}}),
    ("Tool call id was a but must be a-z, A-Z, 0-9, with a length of 9.", {"needs": {"short_call_ids"}}),
    ("messages.1.content.0: Invalid `signature` in `thinking` block", {"takes_reasoning": False}),
    ("'messages.2' : property 'reasoning_content' is unsupported", {"takes_reasoning": False}),
    ("adaptive thinking is not supported on this model", {"omitted": {"thinking"}}),
    ("Thinking may not be enabled when tool_choice forces tool use.", {"omitted": {"thinking"}}),
    ("This model does not support the effort parameter.", {"omitted": {"output_config"}}),
    ("`temperature` may only be set to 1 when thinking is enabled", {"omitted": {"temperature"}}),
    ("Unsupported parameter: 'top_p'", None),
    ("prompt is too long: 250000 tokens > 200000 maximum", None),
    ("messages: at least one message is required", None),
]  # fmt: skip


@pytest.mark.parametrize(("message", "changes"), LESSONS)
def test_what_an_error_teaches(message, changes):
    sent = Sent(128000, frozenset({"thinking", "output_config", "temperature"}))
    corrected = correction(RequestForm("chat"), sent, LaneError.of_event({"error": {"message": message}}))
    assert (corrected and corrected.form) == (changes and RequestForm("chat", **changes))


def test_a_lesson_is_learnt_once_for_each_model(site):
    def strictly(reply):
        body = reply.seen.fields
        if body["model"] == "small" and body["max_tokens"] > 4096:
            return reply.whole({"error": {"message": "max_tokens must be at most 4096"}}, 400)
        return reply.whole({})

    site.policy(remote={"model": {"*haiku*": "small", "*": "large"}})
    site.remote.script = strictly
    router = site.serve()
    for name in ("Claude-Haiku", "claude-haiku", "claude-opus"):
        assert router.ask(tool_turn({}) | {"model": name, "max_tokens": 9000}).ruling[0] == "remote"
    sent = [(seen.fields["model"], seen.fields["max_tokens"]) for seen in site.remote.seen]
    assert sent == [("small", 9000), ("small", 4096), ("small", 4096), ("large", 9000)]


def test_the_local_output_limit_fits_beside_the_prompt(site):
    site.policy(local={"context_tokens": 8000})
    router = site.serve()
    for asked in (128000, 500):
        router.ask(chat(f"{token()} {PUBLIC * 80}", max_tokens=asked))
    lowered, kept = (seen.fields["max_tokens"] for seen in site.local.seen)
    assert 6900 < lowered < 7000 and kept == 500
