import json
import runpy

import pytest
from support import PROJECT, random_text, token

from spillgate.checks.codeowners import is_owned
from spillgate.checks.rules import RULES
from spillgate.checks.secrets import MAX_FILE_BYTES
from spillgate.policy.rule_ids import SUPPRESSIBLE
from spillgate.repo.git import Repo
from spillgate.repo.trees import WorkingTree

PRAGMA = "pragma: allowlist secret"
MCP = {
    ".mcp.json": json.dumps(
        {"mcpServers": {h: {"type": "http", "url": f"https://{h}.example.com"} for h in "ab"}}
    )
}


@pytest.mark.parametrize("rule", RULES.values(), ids=RULES)
def test_each_rules_example_fails_and_then_passes(repo, rule):
    example = rule.example
    repo.policy(**example.policy)
    repo.commit()

    def rules_with(text):
        path = repo.root / example.path
        if text is None:
            path.unlink(missing_ok=True)
        elif example.path == "turn_deadline.json":
            repo.policy(**json.loads(text))
        else:
            repo.write({example.path: text})
        repo.stage()
        if text and "MB of data" in text:
            with open(path, "r+b") as file:
                file.truncate(MAX_FILE_BYTES + 1)
        return {found for found, _, _ in repo.findings(*["--base", "HEAD"] * (rule.id == "policy-loosened"))}

    assert rules_with(example.failing) == {rule.id}
    assert rules_with(example.passing) == set()


def test_generated_docs_are_current():
    for name, text in runpy.run_path(PROJECT / "scripts/generate_docs.py")["GENERATED"].items():
        assert (PROJECT / name).read_text(encoding="utf-8") == text, "run `make docs`"


def test_explain(repo):
    assert "weak-model: haiku" in repo.run("explain", "remote-fallback").stdout
    assert "deadline" in repo.json("explain", "deadline_miss")["meaning"]
    done = repo.run("explain", "remote-defualt")
    assert (done.returncode, 'Did you mean "remote-default"?' in done.stderr) == (2, True)
    assert set(SUPPRESSIBLE) < set(RULES)


def test_an_allow_entry_can_be_for_one_host_and_is_reported_when_unused(repo):
    entry = {"rule": "remote-mcp", "path": ".mcp.json", "reason": "public docs"}
    repo.policy(allow=[entry | {"host": "A.example.com"}, entry | {"host": "c.example.com"}])
    repo.stage(MCP)
    mcp, unused = repo.json("check")["findings"]
    assert (mcp["host"], unused["rule"]) == ("b.example.com", "allow-unused")
    assert repo.findings("--only", "secrets") == []


def test_a_host_that_looks_like_a_token_is_masked_and_can_still_be_allowed(repo):
    host = f"{token()[4:].lower()}.example.com"
    repo.policy()
    repo.stage({".mcp.json": json.dumps({"mcpServers": {"a": {"type": "http", "url": f"https://{host}"}}})})
    assert repo.json("check")["findings"][0]["host"] == "***.example.com"
    repo.policy(allow=[{"rule": "remote-mcp", "path": ".mcp.json", "reason": "ours", "host": host}])
    assert repo.findings("--only", "agents") == []


def test_an_entry_for_tracked_fixtures_stays_in_use(repo):
    repo.policy(allow=[{"rule": "protected-committed", "path": "fixtures/**", "reason": "synthetic"}])
    repo.commit({"fixtures/customers/a.txt": "a\n"})
    assert repo.findings() == []


def comment(rule, reason=""):
    return "# spillgate: " + f"allow[{rule}] {reason}"


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (f"model: gpt-4o  {comment('remote-default', 'public demo')}\n", []),
        (f"{comment('remote-default', 'public demo')}\r\nmodel: gpt-4o\r\n".encode("utf-16"), []),
        (f"model: gpt-4o  {comment('remote-default')}\n", ["remote-default", "allow-unused"]),
        (f"model: gpt-4o  {comment('remote-mcp', 'wrong rule')}\n", ["remote-default", "allow-unused"]),
        (
            f"dark-mode: true {comment('remote-default', 'other line')}\nmodel: gpt-4o\n",
            ["allow-unused", "remote-default"],
        ),
        (f'{{model: gpt-4o, message: "{comment("remote-default", "a string")}"}}\n', ["remote-default"]),
    ],
    ids=range(6),
)
def test_inline_suppressions(repo, text, rules):
    repo.policy()
    repo.stage({".aider.conf.yml": text})
    assert [rule for rule, _, _ in repo.findings()] == rules


def test_a_suppressed_credential_may_be_committed_but_still_does_not_leave(repo, lanes):
    repo.stage({"a.py": f"key = '{token()}'  {comment('secret-committed', 'revoked')}\n"})
    assert repo.findings("--only", "secrets") == repo.findings("--only", "secrets", "--staged") == []
    assert repo.json("route", "a.py", "--surface", "nightly")["lane"] == "local"


@pytest.mark.parametrize(
    ("files", "owned"),
    [
        ({"CODEOWNERS": "* @a\n"}, True),
        ({"docs/CODEOWNERS": "\ufeff*.json a@example.com # why\r\n"}, True),
        ({"CODEOWNERS": "/config/ @a\n"}, True),
        ({"CODEOWNERS": "/config/* @a\n"}, False),
        ({"CODEOWNERS": "/Config/ @a\n"}, False),
        ({"CODEOWNERS": "* @a\n*.json\n"}, False),
        ({"CODEOWNERS": "# * @a\n* nobody\n"}, False),
        ({"CODEOWNERS": "* @a\n", ".github/CODEOWNERS": "/docs/ @a\n"}, False),
        ({".gitlab/CODEOWNERS": "[Security] @a\n*.json\n"}, True),
    ],
)
def test_codeowners(repo, files, owned):
    repo.write(files)
    assert is_owned(WorkingTree(Repo(repo.root)), "config/agents/policy.json") is owned


def test_fix_previews_then_writes_once(repo):
    repo.policy(local={"url": "http://127.0.0.1:8080/v1"})
    config = f"model: openai/coder\r\nopenai-api-base: https://me:{token()}@llm.example.com/v1\r\n"
    repo.write({".aider.conf.yml": config, "tls.key": ""})
    preview = repo.run("check", "--diff")
    assert "+openai-api-base: http://127.0.0.1:7466/v1" in preview.stdout
    assert token()[4:] not in preview.stdout + preview.stderr
    assert (preview.returncode, (repo.root / ".aider.conf.yml").read_bytes()) == (1, config.encode())
    assert repo.run("check", "--fix", "--strict").returncode == 0
    assert b"openai-api-base: http://127.0.0.1:7466/v1\r\n" in (repo.root / ".aider.conf.yml").read_bytes()
    assert "Fixed" not in repo.run("check", "--fix").stdout


@pytest.mark.parametrize(
    "files",
    [
        {"opencode.json": '{"model": "anthropic/claude", "provider": {"x": {"apiKey": "SECRET"}}}'},
        {".claude/settings.json": '{"env": {\n"DB_PASSWORD":\n"SECRET"\n}}'},
        {".claude/settings.json": '{"env": {"MAPS": "SECRET"}}', ".env": "MAPS=SECRET\n"},
        {".aider.conf.yml": f"model: openai/m\nopenai-api-base: https://me:SECRET@a.example.com  # {PRAGMA}"},
        {".aider.conf.yml": "model: openai/m\n", ".env": "OPENAI_API_BASE=https://a.example.com/SECRET\n"},
    ],
    ids=[
        "on the same line",
        "named on the line above",
        "in a secret file too",
        "with a pragma",
        "a secret file",
    ],
)
def test_a_preview_shows_no_secret(repo, files):
    secret = f"{random_text(6)}-{random_text(6, 1)}"
    repo.policy(local={"url": "http://127.0.0.1:8080/v1", "model": "coder"})
    repo.write({name: text.replace("SECRET", secret) for name, text in files.items()})
    done = repo.run("check", "--diff")
    assert "\n@@ " in done.stdout and secret not in done.stdout + done.stderr
