"""Which requests leave, through one router whose local lane is saturated."""

import gzip
import json
import os
import sys

import pytest
from rig import CHAT, Site, chat, tool_turn
from support import PUBLIC, Scratch, token, wait_until

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MESSAGES, RESPONSES = "/v1/messages", "/v1/responses"
DEFINED = {"type": "tool_definition", "definition": {"type": "web_fetch_20250910", "name": "web_fetch"}}
ROW = "Larkspur Freight, account in arrears since spring, contact by post only"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    home = tmp_path_factory.mktemp("screening").resolve()
    site = Site(Scratch(home / "repo"))
    site.policy(remote={"tools": ["code_execution", "mcp"], "max_bytes": 500_000})
    site.repo.write({"README.md": "# Demo\n", "certs/site.key": "k\n", "fixtures/customers/a b.txt": ROW})
    os.symlink("certs/site.key", site.repo.root / "innocent.txt")
    site.router = site.serve(env={"HOME": str(home), "USERPROFILE": str(home)})
    yield site
    site.stop()


def route(site, body, path=CHAT, headers=None):
    """The reason and the rules, once it is checked that only the lane that is named got the request."""
    site.local.seen.clear()
    site.remote.seen.clear()
    reply = site.router.ask(body, path, headers)
    assert (len(site.local.seen), len(site.remote.seen)) == {"local": (1, 0), "remote": (0, 1)}[reply.lane]
    return reply.ruling[1], site.router.rules(reply)


LEAVES = ("queue_exceeds_wait_budget", set())


@pytest.mark.parametrize(
    "path",
    [CHAT, "/v1/completions", RESPONSES, MESSAGES, f"{MESSAGES}/count_tokens", f"{RESPONSES}/input_tokens",
     f"/nightly{CHAT}", f"{MESSAGES}?beta=true"],
)  # fmt: skip
def test_each_api_overflows_unless_it_holds_a_token(shared, path):
    assert route(shared, chat(), path) == LEAVES
    assert route(shared, chat(token()), path)[0] == "secret_stays_local"


@pytest.mark.parametrize("path", ["/v1/embeddings", "/v1/messages/batches", "/v1/files", "/api/chat"])
def test_embeddings_and_unknown_paths_stay_local(shared, path):
    assert route(shared, chat(), path) == ("pinned_local", set())
    assert shared.local.seen[0].path == path


def test_a_named_surface_has_its_own_class(shared):
    assert route(shared, chat(), f"/inline{CHAT}")[0] == "interactive_stays_local"


@pytest.mark.parametrize(
    ("body", "path", "headers"),
    [
        (chat(**{token(): 1}), CHAT, {}),
        (f'{{"input": "{token()}", "input": "hello"}}'.encode(), RESPONSES, {}),
        (json.dumps(chat(token())).replace("ghp_", "\\u0067hp\\u005f").encode(), CHAT, {}),
        (gzip.compress(json.dumps(chat(token())).encode()), CHAT, {"Content-Encoding": "gzip"}),
        (tool_turn({"note": json.dumps({"inner": f"a\n{token()}"})}), CHAT, {}),
        (chat(), MESSAGES, {"anthropic-beta": token()}),
        (chat(), CHAT, {"User-Agent": token()}),
        (chat(), f"{CHAT}?note={token().replace('_', '%5F')}", {}),
        (chat(f"Summarise:\n{ROW}"), CHAT, {}),
        (chat(mcp_servers=[{"type": "url", "authorization_token": "short"}]), MESSAGES, {}),
    ],
    ids=["key", "repeated key", "escape", "gzip", "nested", "header", "agent", "query", "protected", "mcp"],
)
def test_a_secret_is_found_in_any_part_of_a_request(shared, body, path, headers):
    assert route(shared, body, path, headers)[0] == "secret_stays_local"


@pytest.mark.parametrize(
    ("body", "rule"),
    [
        (b'{"messages": [', "unparsable"),
        (b"[1]", "unparsable"),
        (b"", "unparsable"),
        (b'{"a": NaN}', "unparsable"),
        (b'{"a": "caf\xe9"}', "unparsable"),
        (b'{"a":' * 5000 + b"1" + b"}" * 5000, "unparsable"),
        (b'{"tools": [{"type": "web_search"}], "tools": []}', "unparsable"),
        (chat([{"type": "image_url", "image_url": {"url": "https://example.com/a.png"}}]), "attachment"),
        (chat([{"type": "input_file", "file_id": "file-1"}]), "attachment"),
        (chat([{"type": "tool_result", "content": [{"type": "image", "source": {}}]}]), "attachment"),
        (chat([{"type": "document", "source": {"type": "base64", "data": "AAAA"}}]), "attachment"),
        ({"prompt": [15, 2, 77]}, "token-ids"),
        (chat("word " * 100_000), "over-max-bytes"),
        (tool_turn({"command": " ".join(map(str, range(30_000)))}), "tool-call-too-long"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_cleared_stays_local(shared, body, rule):
    reason, rules = route(shared, body)
    assert reason == "unknown_stays_local" and rule in rules


def test_a_body_in_zstd_is_screened_and_limited_like_any(shared):
    def ask(text):
        return shared.router.ask(
            zstd.compress(json.dumps(chat(text)).encode()), CHAT, {"Content-Encoding": "zstd"}
        )

    assert (ask(PUBLIC).lane, ask(token()).lane, ask(" " * 40_000_000).status) == ("remote", "local", 413)


def test_a_key_in_the_query_is_not_passed_to_the_remote(shared):
    assert route(shared, chat(), f"{CHAT}?api-key=abc") == ("unknown_stays_local", {"credential-in-query"})


def test_a_clients_own_names_are_not_taken_for_the_apis(shared):
    schema = {"properties": {"image_url": {"type": "string"}, "file_id": {"type": "string"}}}
    body = chat(
        [
            {"type": "tool_use", "name": "find", "input": {"type": "file", "file_id": "7"}},
            {"type": "document", "source": {"type": "text", "data": PUBLIC}},
        ],
        tools=[{"name": "find", "input_schema": schema}, {"type": "bash_20250124", "name": "bash"}],
        response_format={"type": "json_schema", "json_schema": {"schema": schema}},
    )
    assert route(shared, body, MESSAGES) == LEAVES


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"tools": [{"type": "web_search_20250305"}]}, "tool_not_allowed"),
        ({"input": [{"type": "additional_tools", "tools": [{"type": "file_search"}]}]}, "tool_not_allowed"),
        ({"tools": [{"type": "namespace", "tools": [{"type": "brand_new"}]}]}, "tool_not_allowed"),
        ({"web_search_options": {}}, "tool_not_allowed"),
        ({"tools": [{"google_search": {}}]}, "tool_not_allowed"),
        ({"Tools": [{"type": "web_search"}]}, "tool_not_allowed"),
        ({"model": "openai/gpt-5:online"}, "tool_not_allowed"),
        ({"models": ["openai/gpt-5:online"]}, "tool_not_allowed"),
        (chat([{"type": "tool_addition", "tool": DEFINED}]), "tool_not_allowed"),
        (chat([{"type": "tool_addition", "tool": {"type": "tool_reference", "name": "find"}}]), LEAVES[0]),
        ({"enable_search": False}, LEAVES[0]),
        ({"tools": [{"type": "code_execution_20250825"}, {"type": "function"}]}, LEAVES[0]),
        ({"mcp_servers": [{"type": "url", "name": "docs"}], "tools": [{"type": "mcp_toolset"}]}, LEAVES[0]),
    ],
)
def test_tools_that_the_provider_runs_need_the_allowlist(shared, fields, reason):
    assert route(shared, chat(**fields), RESPONSES)[0] == reason


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": "api/.env"},
        {"path": "fixtures/customers/gone for good.txt"},
        {"file_path": "innocent.txt"},
        {"command": "head -3 .env.local | sort"},
        {"command": "cat .env*"},
        {"command": "cat deploy.key"},
        {"command": "git show HEAD:api/.env"},
        {"command": "grep -r arrears fixtures/customers"},
        {"command": "cd fixtures && cat 'customers/a b.txt'"},
        {"command": "cd certs; python -c \"print(open('site.key').read())\""},
        {"cmd": "cat customers/list.csv", "workdir": "fixtures"},
        {"command": ["bash", "-lc", "cat $HOME/.aws/credentials"]},
        {"patch": "*** Begin Patch\n*** Update File: .env\n+A=1\n*** End Patch"},
    ],
    ids=str,
)
def test_a_tool_call_counts_as_the_secret_file_it_names(shared, arguments):
    reason, rules = route(shared, tool_turn(arguments))
    assert reason == "secret_stays_local" and "tool-names-secret-file" in rules


@pytest.mark.parametrize(
    "call",
    [
        {"type": "tool_use", "name": "Read", "input": {"file_path": ".env"}},
        {"type": "function_call", "name": "shell", "arguments": '{"cmd": "cat .env"}'},
        {"type": "custom_tool_call", "name": "exec", "input": 'await tools.run({cmd: "cat .env"})'},
        {"type": "custom", "custom": {"name": "exec", "input": "cat .env"}},
        {"type": "local_shell_call", "action": {"command": ["cat", ".env"]}},
    ],
    ids=lambda call: call["type"],
)
def test_tool_calls_are_read_in_every_dialect(shared, call):
    assert route(shared, {"input": [call]}, RESPONSES) == ("secret_stays_local", {"tool-names-secret-file"})


@pytest.mark.parametrize("path", ["~/notes.txt", "../other/main.py", "${HOME}/x", ".spillgate/queue.sqlite3"])
def test_a_private_file_outside_the_repository_is_unknown(shared, path):
    expected = ("unknown_stays_local", {"tool-names-private-file"})
    assert route(shared, tool_turn({"command": f"cat {path}"})) == expected


@pytest.mark.parametrize(
    "arguments",
    [
        {"path": ".env.example"},
        {"path": "~/repo/README.md"},
        {"path": ".gitignore", "content": ".env\n*.pem\n"},
        {"command": "cd certs && cat ../README.md /etc/os-release", "description": "Not the .env file"},
        {"command": "grep -rn process.env src"},
        {"command": "cat > app.js <<EOF\nif (event.key) run(self.env)\nEOF"},
        {"pattern": "item.key"},
        {"patch": "*** Begin Patch\n*** Update File: README.md\n+Copy it to .env\n*** End Patch"},
    ],
    ids=str,
)
def test_an_ordinary_tool_call_leaves(shared, arguments):
    assert route(shared, tool_turn(arguments)) == LEAVES


def test_the_same_call_is_judged_again_once_its_path_is_a_link(shared):
    call = tool_turn({"path": "later.txt"})
    assert route(shared, call) == LEAVES
    os.symlink("certs/site.key", shared.repo.root / "later.txt")
    assert route(shared, call)[0] == "secret_stays_local"


def test_nothing_kept_or_shown_holds_request_text(shared):
    secret, session = token(7), "session-of-its-own"
    reply = shared.router.ask(chat(f"{PUBLIC} {secret}"), f"/v1/{secret}?q={secret}", {"session-id": session})
    wait_until(lambda: reply.headers["x-spillgate-id"] in shared.router.output())
    files = [shared.router.log, *(shared.repo.root / ".spillgate").iterdir()]
    kept = b"".join(file.read_bytes() for file in files)
    assert not [text for text in (secret[4:], session, PUBLIC) if text.encode() in kept]
