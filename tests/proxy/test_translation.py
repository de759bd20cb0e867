"""The providers' own SDKs as clients, against remotes of each API that are as strict as the real ones."""

import itertools
import json

import anthropic
import openai
import pytest
from real_agents import replies, strict
from real_agents.script import Answer
from rig import CHAT, MESSAGES, RESPONSES, chat
from support import PUBLIC, token

from spillgate.proxy.translation.request import Translation

APIS = {"chat": CHAT, "messages": MESSAGES, "responses": RESPONSES}
SCHEMA = {
    "type": "object",
    "properties": {"title": {"anyOf": [{"type": "string"}, {"type": "integer"}]}, "ref": {"const": "main"}},
    "required": ["title"],
}
ARGUMENTS = {"title": 'Grüße "🙂"'}
RESULT = '[1, {"text": 2.50}, null]'
STEPS = [Answer(0, "First look it up.", "Looking.", ("find", ARGUMENTS)), Answer(1, "Now say it.", "Found.")]


def strict_remote(api):
    def script(reply):
        body = reply.seen.fields
        try:
            strict.require(reply.path == APIS[api], "no such path", 404)
            strict.REMOTES[api](body, reply.headers)
        except strict.Rejected as rejected:
            return reply.whole({"error": rejected.error}, rejected.status)
        whole, events = replies.BY_API[api](STEPS["2.50" in json.dumps(body)], body, True)
        if body.get("stream"):
            return reply.stream(*map(str.encode, replies.as_stream(events)), b"")
        return reply.whole(whole)

    return script


def with_messages(url, streams):
    client = anthropic.Anthropic(base_url=url, api_key="none", max_retries=0, timeout=60)
    history = [{"role": "user", "content": PUBLIC}]
    given = {"model": "asked", "max_tokens": 128000, "system": "Be brief.", "thinking": {"type": "adaptive"}}
    given |= {"tools": [{"name": "find", "input_schema": SCHEMA}], "output_config": {"effort": "high"}}

    def turn():
        if not streams:
            return client.messages.create(messages=history, **given)
        with client.messages.stream(messages=history, **given) as stream:
            return stream.get_final_message()

    first = turn()
    thinking, text, call = first.content
    assert (first.stop_reason, thinking.thinking) == ("tool_use", STEPS[0].thought)
    history.append({"role": "assistant", "content": [b.model_dump(exclude_none=True) for b in first.content]})
    history.append(
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call.id, "content": RESULT}]}
    )
    last = turn()
    assert last.stop_reason == "end_turn"
    return (
        text.text,
        call.name,
        call.input,
        last.content[-1].text,
        last.usage.input_tokens,
        last.usage.output_tokens,
    )


def with_responses(url, streams):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    history = [{"role": "developer", "content": "Be brief."}, {"role": "user", "content": PUBLIC}]
    given = {"model": "asked", "store": False, "reasoning": {"effort": "high", "summary": "auto"}}
    given["tools"] = [{"type": "function", "name": "find", "parameters": SCHEMA}]

    def turn():
        if not streams:
            return client.responses.create(input=history, **given)
        with client.responses.stream(input=history, **given) as stream:
            return stream.get_final_response()

    first = turn()
    reasoning, _, call = first.output
    assert reasoning.summary[0].text == STEPS[0].thought
    history += [item.model_dump(exclude_none=True) for item in first.output]
    history.append({"type": "function_call_output", "call_id": call.call_id, "output": RESULT})
    last = turn()
    used = last.usage.input_tokens, last.usage.output_tokens
    return first.output_text, call.name, json.loads(call.arguments), last.output_text, *used


def with_chat(url, streams):
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    history = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": PUBLIC}]
    given = {
        "model": "asked",
        "tools": [{"type": "function", "function": {"name": "find", "parameters": SCHEMA}}],
    }

    def turn():
        if not streams:
            return client.chat.completions.create(messages=history, **given)
        usage = {"include_usage": True}
        with client.chat.completions.stream(messages=history, stream_options=usage, **given) as stream:
            return stream.get_final_completion()

    (first,) = turn().choices
    (call,) = first.message.tool_calls
    assert (first.finish_reason, first.message.reasoning_content) == ("tool_calls", STEPS[0].thought)
    function = {"name": call.function.name, "arguments": call.function.arguments}
    said = {"role": "assistant", "content": first.message.content, "reasoning_content": STEPS[0].thought}
    history.append(said | {"tool_calls": [{"id": call.id, "type": "function", "function": function}]})
    history.append({"role": "tool", "tool_call_id": call.id, "content": RESULT})
    last = turn()
    used = last.usage.prompt_tokens, last.usage.completion_tokens
    return (
        said["content"],
        function["name"],
        json.loads(function["arguments"]),
        last.choices[0].message.content,
        *used,
    )


CLIENTS = {"chat": with_chat, "messages": with_messages, "responses": with_responses}


@pytest.mark.parametrize("api", APIS)
def test_every_client_finishes_a_tool_turn_with_this_remote(site, api):
    site.policy(remote={"apis": [api], "model": "far"})
    site.remote.script = strict_remote(api)
    router = site.serve()
    tokens = replies.INPUT_TOKENS, replies.OUTPUT_TOKENS
    for client, streams in itertools.product(CLIENTS, (False, True)):
        result = CLIENTS[client](router.url, streams)
        assert result == ("Looking.", "find", ARGUMENTS, "Found.", *tokens), (client, streams)
        sent = json.dumps(site.remote.seen[-1].fields)
        assert json.dumps(RESULT) in sent and json.dumps(SCHEMA) in sent and "Be brief." in sent
        # Chat has nowhere to carry a signature.
        own = {
            "chat": STEPS[0].thought,
            "messages": replies.seal(STEPS[0].thought),
            "responses": replies.seal("rs_0"),
        }
        assert own[api] in sent or (client == "chat" and api != "chat"), (client, streams)
    assert not site.local.seen
    assert {(each["input_tokens"], each["output_tokens"]) for each in router.outcomes(12)} == {tokens}


def chunk(delta, finish_reason=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}


def piece(index, arguments, call_id=None, name=None):
    call = {"index": index, "id": call_id, "function": {"name": name, "arguments": arguments}}
    return chunk({"tool_calls": [call]})


TWO_CALLS = {
    "in turn": [piece(0, "", "a", "f"), piece(0, '{"n": 1}'), piece(1, '{"n"', "b", "g"), piece(1, ": 2}")],
    "interleaved": [
        piece(0, '{"n"', "a", "f"),
        piece(1, '{"n"', "b", "g"),
        piece(0, ": 1}"),
        piece(1, ": 2}"),
    ],
    "id repeated": [piece(0, '{"n"', "a", "f"), piece(0, ": 1}", "a", "f"), piece(1, '{"n": 2}', "b", "g")],
    "one index": [piece(0, '{"n": 1}', "a", "f"), piece(0, '{"n": 2}', "b", "g")],
    "no id or index": [piece(None, '{"n": 1}', "", "f"), piece(None, '{"n": 2}', "", "g")],
    "from one": [piece(1, "", "a", "f"), piece(1, '{"n": 1}'), piece(2, "", "b", "g"), piece(2, '{"n": 2}')],
}


def test_chat_streams_as_servers_really_write_them(site):
    site.policy(remote={"apis": ["chat"]})
    url = site.serve().url
    claude = anthropic.Anthropic(base_url=url, api_key="none", max_retries=0)
    gpt = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0)
    start = [
        {"choices": []},
        chunk({"reasoning": "Hm."}),
        chunk({"content": "Both.", "reasoning_content": ""}),
    ]
    usage = {"prompt_tokens": 90, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 80}}
    for name, calls in TWO_CALLS.items():
        events = [*start, *calls, chunk({}, "stop") | {"usage": usage}]
        site.remote.script = lambda reply, events=events: reply.events(*events)
        with claude.messages.stream(**chat(), max_tokens=9) as stream:
            message = stream.get_final_message()
        assert [block.type for block in message.content] == ["thinking", "text", "tool_use", "tool_use"], name
        assert [(b.name, b.input) for b in message.content[2:]] == [("f", {"n": 1}), ("g", {"n": 2})], name
        assert message.stop_reason == "tool_use"
        assert (message.usage.input_tokens, message.usage.cache_read_input_tokens) == (10, 80)
        with gpt.responses.stream(model="asked", input=PUBLIC) as stream:
            output = stream.get_final_response().output
        assert [(i.name, i.arguments) for i in output[2:]] == [("f", '{"n": 1}'), ("g", '{"n": 2}')], name


def test_codex_gets_back_its_namespaces_and_free_text_calls(site):
    site.policy(remote={"apis": ["chat"]})
    router = site.serve()
    search = {"type": "function", "name": "search", "parameters": SCHEMA}
    tools = [{"type": "namespace", "name": name, "tools": [search]} for name in ("docs", "code")]
    patch = {
        "type": "custom",
        "name": "apply_patch",
        "format": {"type": "grammar", "definition": "start: HUNK"},
    }
    earlier = [
        {"type": "additional_tools", "role": "developer", "tools": [patch]},
        {"role": "user", "content": PUBLIC},
        {"type": "custom_tool_call", "call_id": "c1", "name": "apply_patch", "input": "{}"},
        {"type": "custom_tool_call_output", "call_id": "c1", "output": "empty"},
    ]
    calls = [piece(0, "", "a", "code_search"), piece(1, json.dumps({"input": "+ 1\n"}), "b", "apply_patch")]
    said = {"tool_calls": [call["choices"][0]["delta"]["tool_calls"][0] for call in calls]}
    for streams in (True, False):
        site.remote.script = lambda reply, streams=streams: (
            reply.events(*calls, "[DONE]") if streams else reply.whole({"choices": [{"message": said}]})
        )
        reply = router.ask({"model": "asked", "input": earlier, "tools": tools, "stream": streams}, RESPONSES)
        done = [event["item"] for event in reply.events if event["type"] == "response.output_item.done"]
        found, patched = done if streams else json.loads(reply.body)["output"]
        assert (found["namespace"], found["name"], found["arguments"]) == ("code", "search", "{}")
        assert (patched["type"], patched["input"]) == ("custom_tool_call", "+ 1\n")
    sent = site.remote.seen[-1].fields
    assert {tool["function"]["name"] for tool in sent["tools"]} == {"apply_patch", "search", "code_search"}
    assert "start: HUNK" in json.dumps(sent["tools"])
    assert sent["messages"][1]["tool_calls"][0]["function"]["arguments"] == '{"input": "{}"}'


@pytest.mark.parametrize("api", APIS)
def test_the_shape_of_an_answer_is_asked_for_in_the_lanes_own_way(site, api):
    site.policy(remote={"apis": [api]})
    site.remote.script = strict_remote(api)
    router, shape = site.serve(), {"name": "answer", "schema": SCHEMA}
    requests = {
        CHAT: chat(response_format={"type": "json_schema", "json_schema": shape}),
        MESSAGES: chat(max_tokens=9, output_config={"format": {"type": "json_schema", "schema": SCHEMA}}),
        RESPONSES: {"model": "asked", "input": PUBLIC, "text": {"format": {"type": "json_schema"} | shape}},
    }
    for path, body in requests.items():
        assert router.ask(body, path, {"anthropic-version": "2023-06-01"})[0] == 200
        assert json.dumps(SCHEMA) in json.dumps(site.remote.seen[-1].fields)


def test_errors_reach_the_client_in_words_that_it_knows(site):
    site.policy(remote={"apis": ["chat"]})
    router = site.serve()
    claude = anthropic.Anthropic(base_url=router.url, api_key="none", max_retries=0)
    too_long = [{"error": {"code": 400, "message": "The input token count (9) exceeds the maximum"}}]
    site.remote.script = lambda reply: reply.whole(too_long, 400)
    with pytest.raises(anthropic.BadRequestError, match="prompt is too long: The input token count"):
        claude.messages.create(**chat(), max_tokens=9)
    site.remote.script = lambda reply: reply.events(
        chunk({"content": "a"}), {"error": {"message": "it fell"}}
    )
    with pytest.raises(anthropic.APIError, match="it fell"):
        list(claude.messages.create(**chat(), max_tokens=9, stream=True))
    site.remote.script = lambda reply: reply.events(piece(0, '{"n"', "a", "f"))
    with pytest.raises(anthropic.APIError, match="broke off"):
        list(claude.messages.create(**chat(model="other"), max_tokens=9, stream=True))
    assert not site.local.seen
    site.remote.script = lambda reply: reply.whole("<html>")
    site.local.script = lambda reply: reply.whole({})
    assert router.ask(chat(), MESSAGES).ruling == ("local", "remote_unreachable")


def test_a_lane_without_the_path_is_asked_in_chat_from_then_on(site):
    site.local.script = site.remote.script = strict_remote("chat")
    router = site.serve()
    for lane, text in ((site.remote, PUBLIC), (site.local, token())):
        for _ in range(2):
            reply = router.ask(chat(text, max_tokens=9), MESSAGES)
            assert json.loads(reply.body)["stop_reason"] == "tool_use"
        assert [seen.path for seen in lane.seen] == [MESSAGES, CHAT, CHAT]


def test_what_has_no_translation(site):
    site.policy(remote={"apis": ["chat"]})
    site.remote.script = strict_remote("chat")
    router = site.serve()
    counted = router.ask(chat("word " * 800), f"{MESSAGES}/count_tokens")
    assert 1000 <= json.loads(counted.body)["input_tokens"] < 1100 and not site.remote.seen
    assert router.ask({"input": PUBLIC}, f"{RESPONSES}/compact").lane == "local"
    earlier = json.loads(router.ask({"model": "asked", "input": PUBLIC}, RESPONSES).body)["id"]
    later = router.ask({"model": "asked", "input": "Go on.", "previous_response_id": earlier}, RESPONSES)
    assert later.status == 400 and b"stored state" in later.body and len(site.remote.seen) == 1


def test_a_chat_template_that_takes_one_system_message_gets_one(site):
    def like_qwen(reply):
        roles = [turn["role"] for turn in reply.seen.fields["messages"]]
        if "system" in roles[1:]:
            return reply.whole({"error": {"message": "Jinja: System message must be at the beginning."}}, 500)
        return strict_remote("chat")(reply)

    site.local.script = like_qwen
    turns = [*chat(token())["messages"], {"role": "system", "content": "It is Monday."}]
    assert site.serve().ask(chat(messages=turns, system="Be brief."), MESSAGES).status == 200
    system, user = site.local.seen[-1].fields["messages"]
    assert system["content"] == "Be brief." and "It is Monday." in user["content"]


def test_a_long_tool_name_is_shortened_there_and_restored_here():
    name = "mcp__" + "long_server." * 8 + "__find"
    call = {"type": "tool_use", "id": "a", "name": name, "input": {}}
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a"}]}
    turns = [*chat()["messages"], {"role": "assistant", "content": [call]}, result]
    tools = {"tools": [{"name": name, "input_schema": SCHEMA}], "tool_choice": {"type": "tool", "name": name}}
    translation = Translation("messages", "chat")
    sent = translation.request(chat(messages=turns, **tools))
    short = sent["tools"][0]["function"]["name"]
    assert strict.NAME.fullmatch(short) and json.dumps(sent).count(short) == 3
    whole, _ = replies.chat(Answer(0, "", "", (short, {})), sent, True)
    assert translation.reply(whole)["content"][0]["name"] == name


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_pictures_and_tool_references_are_not_lost(api):
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    found = {"type": "tool_reference", "tool_name": "Glob"}
    calls = [{"type": "tool_use", "id": name, "name": "f", "input": {}} for name in "ab"]
    results = [
        {"type": "tool_result", "tool_use_id": n, "content": [c]} for n, c in (("a", picture), ("b", found))
    ]
    turns = [{"role": "user", "content": [picture]}, {"role": "assistant", "content": calls}]
    sent = json.dumps(
        Translation("messages", api).request(chat(messages=[*turns, {"role": "user", "content": results}]))
    )
    assert sent.count("data:image/png;base64,AAAA") == 2 and "Glob" in sent
