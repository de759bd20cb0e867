"""The scripted remotes do refuse, so that a pass against them means something."""

import pytest
from real_agents.replies import seal
from real_agents.strict import REMOTES, Rejected, check_key

USER = {"role": "user", "content": "Go on."}
HEADERS = {"anthropic-version": "2023-06-01"}


def messages(signature=None, call="toolu_1", result="toolu_1", **fields):
    thought = {"type": "thinking", "thinking": "Hm.", "signature": signature or seal("Hm.")}
    use = {"type": "tool_use", "id": call, "name": "shell", "input": {}}
    turns = [USER, {"role": "assistant", "content": [thought, use]}]
    turns.append({"role": "user", "content": [{"type": "tool_result", "tool_use_id": result}]})
    return "messages", {"model": "m", "max_tokens": 2000, "messages": turns} | fields


def responses(item=None, result="call_1", **fields):
    reasoning = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": seal("rs_1")}
    items = [USER, reasoning | (item or {})]
    items.append({"type": "function_call", "call_id": "call_1", "name": "shell", "arguments": "{}"})
    items.append({"type": "function_call_output", "call_id": result, "output": ""})
    return "responses", {"model": "m", "input": items} | fields


def chat(thought="Hm.", call="call_1", result="call_1", **fields):
    use = {"id": call, "type": "function", "function": {"name": "shell", "arguments": "{}"}}
    turn = {"role": "assistant", "tool_calls": [use]} | ({"reasoning_content": thought} if thought else {})
    turns = [USER, turn, {"role": "tool", "tool_call_id": result, "content": ""}]
    return "chat", {"model": "m", "messages": turns} | fields


@pytest.mark.parametrize(("api", "body"), [messages(), responses(), chat()])
def test_a_good_request_passes(api, body):
    assert REMOTES[api](body, HEADERS) is None


@pytest.mark.parametrize(
    ("sent", "refusal"),
    [
        (messages(signature="another"), "signature"),
        (messages(call="shell:0", result="shell:0"), "pattern"),
        (messages(result="toolu_2"), "tool_result"),
        (messages(max_tokens=128000), "maximum allowed"),
        (messages(store=False), "Extra inputs"),
        (messages(context_management={}), "Extra inputs"),
        (messages(messages=[{"role": "user", "content": [{"type": "input_text"}]}]), "unknown type"),
        (responses({"encrypted_content": seal("another")}), "could not be verified"),
        (responses({"encrypted_content": ""}), "not found"),
        (responses({"type": "thinking"}), "unknown type"),
        (responses(result="call_2"), "No tool output"),
        (responses(max_tokens=100), "Unknown parameter"),
        (chat(thought=None), "must be passed back"),
        (chat(call="c" * 41, result="c" * 41), "too long"),
        (chat(result="call_2"), "must be a response"),
        (chat(max_tokens=32000), "too large"),
        (chat(system="Be brief."), "Unrecognized"),
    ],
)
def test_a_bad_request_is_refused(sent, refusal):
    api, body = sent
    with pytest.raises(Rejected, match=refusal):
        REMOTES[api](body, HEADERS)


@pytest.mark.parametrize(
    "headers", [{}, {"x-api-key": "other"}, {"x-api-key": "k", "authorization": "Bearer k"}]
)
def test_exactly_one_header_must_hold_the_key(headers):
    with pytest.raises(Rejected):
        check_key(headers, "k")
