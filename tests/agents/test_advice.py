"""Each kind of advice is applied as it is worded, and the finding must then be gone."""

import json
import re

import pytest
import yaml
from agents.trees import AWAY, ROUTER, Files, findings, policy, verdict

from spillgate.checks.fix import plan_fixes

GITHUB = ".github/workflows/a.yml"
CHECKOUT = {"uses": "actions/checkout@v4"}
ANTHROPIC = {"remote": {"url": "https://api.anthropic.com/v1"}}
ELSEWHERE = {"remote": {"url": "https://gateway.example.com/v1"}}
SCRIPTS = {
    GITHUB: lambda lines: job([{"run": "\n".join(lines)}]),
    ".gitlab-ci.yml": lambda lines: {"a": {"script": lines}},
    ".circleci/config.yml": lambda lines: {"jobs": {"a": {"steps": [{"run": "\n".join(lines)}]}}},
    "azure-pipelines.yml": lambda lines: {"steps": [{"script": "\n".join(lines)}]},
}


def job(steps, **more):
    return {"jobs": {"a": {"runs-on": "ubuntu-latest", "steps": [CHECKOUT, *steps]} | more}}


def ways(files, **changes):
    (finding,) = findings(files, **changes)
    return finding.help.split(" Or: ")


def code_in(advice):
    return re.findall(r"`([^`]+)`", advice)


def keys_in(advice):
    """The YAML that the advice spells out."""
    return [yaml.safe_load(code) for code in code_in(advice) if ": " in code]


@pytest.mark.parametrize("path", SCRIPTS)
@pytest.mark.parametrize(
    ("command", "changes", "count"),
    [
        ("claude -p hi", {}, 2),
        ("claude -p hi", ANTHROPIC, 2),
        ("claude -p hi", ELSEWHERE, 1),
        ("codex exec hi", ELSEWHERE, 1),
        ("copilot -p hi", {}, 1),
        ("gemini -p hi", {}, 1),
        ("aider --model deepseek", {}, 1),
        ("curl https://api.anthropic.com/v1/messages", ANTHROPIC, 1),
        ("env OPENAI_API_KEY=$KEY python review.py", {}, 2),
    ],
)
def test_advice_for_a_command(path, command, changes, count):
    offered = ways({path: SCRIPTS[path]([command])}, **changes)
    assert len(offered) == count
    for way in offered:
        (code,) = code_in(way)
        lines = [f"{code} {command}"] if "in front of" in way else [code, command]
        assert verdict({path: SCRIPTS[path](lines)}, **changes) == "", way


@pytest.mark.parametrize(
    ("action", "count"), [("anthropics/claude-code-action", 2), ("google-github-actions/run-gemini-cli", 1)]
)
def test_advice_for_an_action(action, count):
    step = {"uses": f"{action}@v1"}
    offered = ways({GITHUB: job([step])})
    assert len(offered) == count
    for way in offered:
        keys = {key: value for each in keys_in(way) for key, value in each.items()}
        condition = {"if": keys.pop("if")} if "if" in keys else {}
        assert keys["with"]["no-local"] is True
        assert verdict({GITHUB: job([{"uses": "a/spillgate@v1"} | keys, step | condition])}) == "", way


def test_advice_for_another_repositorys_workflow():
    call = {
        "uses": "a/b/.github/workflows/review.yml@v1",
        "secrets": {"ANTHROPIC_API_KEY": "${{ secrets.A }}"},
    }
    (way,) = ways({GITHUB: {"jobs": {"a": call}}}, **ANTHROPIC)
    name, inputs, needs, condition = keys_in(way)
    decide = {
        "outputs": {"offload": "${{ steps.gate.outputs.offload }}"},
        "steps": [CHECKOUT, {"uses": "a/spillgate@v1"} | name | inputs],
    }
    assert verdict({GITHUB: {"jobs": {"decide": decide, "a": call | needs | condition}}}, **ANTHROPIC) == ""


def test_advice_for_a_url_of_the_steps_own():
    (way,) = ways({GITHUB: job([{"run": "claude -p hi", "env": {"ANTHROPIC_BASE_URL": AWAY}}])}, **ANTHROPIC)
    assert re.match(r"Remove \S*ANTHROPIC_BASE_URL\. ", way)
    assert verdict({GITHUB: job([{"run": f"{code_in(way)[0]} claude -p hi"}])}, **ANTHROPIC) == ""


def test_advice_for_a_url_that_the_router_cannot_take_over():
    command = "curl https://HOST/v1/messages"
    (way,) = ways(
        {".gitlab-ci.yml": {"a": {"script": [command.replace("HOST", "a.example.com")]}}}, **ANTHROPIC
    )
    host = re.search(r"remote, (\S+)\. ", way)[1]
    script = [code_in(way)[0], command.replace("HOST", host)]
    assert verdict({".gitlab-ci.yml": {"a": {"script": script}}}, **ANTHROPIC) == ""


def test_where_no_gate_would_do_none_is_offered():
    (way,) = ways({GITHUB: job([{"run": "copilot -p hi"}])}, **ANTHROPIC)
    assert "allow entry" in way and not code_in(way)


def test_gitlab_is_told_how_to_do_without_a_checkout_in_its_own_words():
    route = {"script": ["spillgate route --surface nightly . --withhold --bundle b.tar.gz"]}
    agent = {"needs": ["a"], "script": ["gemini -p hi"]}
    (way,) = ways({".gitlab-ci.yml": {"a": route, "b": agent}})
    assert verdict({".gitlab-ci.yml": {"a": route, "b": agent | {"variables": keys_in(way)[0]}}}) == ""


def test_advice_for_a_task():
    (way,) = ways({"Makefile": "a:\n\tclaude -p hi\n"})
    assert verdict({"Makefile": f"a:\n\t{code_in(way)[0]} claude -p hi\n"}) == ""


def test_the_router_is_no_local_host_on_a_hosted_runner_until_a_step_starts_it():
    config = {".claude/settings.json": {"env": {"ANTHROPIC_BASE_URL": ROUTER}}}
    (way,) = ways(config | {GITHUB: job([{"run": "claude -p hi"}])})
    assert verdict(config | {GITHUB: job([{"run": f"{code_in(way)[0]} claude -p hi"}])}) == ""
    assert verdict(config | {GITHUB: job([{"run": "claude -p hi"}], **{"runs-on": "self-hosted"})}) == ""


@pytest.mark.parametrize(
    ("host", "is_hinted"),
    [
        ("192.168.1.5", True),
        ("gpu", True),
        ("gpu.tail1234.ts.net", True),
        ("mcp.exa.ai", False),
        ("llm.example.com", False),
        ("8.8.8.8", False),
    ],
)
def test_only_a_private_host_gets_the_hint_to_declare_it(host, is_hinted):
    (way,) = ways({".mcp.json": {"mcpServers": {"a": {"url": f"http://{host}/mcp"}}}})
    assert ("local_hosts" in way) == is_hinted


def fixed(files):
    local = {"url": "http://127.0.0.1:11434/v1", "model": "coder"}
    return list(plan_fixes(Files(files), policy(local=local), None, findings(files, local=local)))


def test_fix_leaves_a_config_that_a_job_without_a_router_reads():
    config, agent = {".pr_agent.toml": '[config]\nmodel = "gpt-4o"\n'}, {"uses": "qodo-ai/pr-agent@main"}
    serve = {"uses": "a/spillgate@v1", "with": {"command": "serve"}}
    assert fixed(config | {GITHUB: job([agent])}) == []
    assert fixed(config | {".gitlab-ci.yml": "a: {script: [pr-agent review]}"}) == []
    assert fixed(config | {GITHUB: job([serve, agent])}) == [".pr_agent.toml"]


@pytest.mark.parametrize(
    ("volume", "url", "expected", "is_fixed"),
    [
        ("../opencode.json:/c.json", "http://box:1/v1", "", False),
        ("..:/work", "http://box:1/v1", "", False),
        ("../opencode.json:/c.json", AWAY, "remote-endpoint llm.example.com", False),
        ("..:/work", AWAY, "remote-endpoint llm.example.com", True),
        ("data:/data", "http://box:1/v1", "remote-endpoint box", False),
    ],
)
def test_fix_leaves_a_config_that_is_meant_for_a_container(volume, url, expected, is_fixed):
    files = {
        "opencode.json": {"model": "a/m", "provider": {"a": {"options": {"baseURL": url}}}},
        "docker/compose.yaml": json.dumps({"services": {"box": {}, "agent": {"volumes": [volume]}}}),
    }
    assert (verdict(files), bool(fixed(files))) == (expected, is_fixed)


def test_fix_keeps_an_opencode_2_provider_in_its_own_format():
    files = {"opencode.json": {"model": "a/m", "providers": {"a": {"settings": {"baseURL": AWAY}}}}}
    local = {"url": "http://127.0.0.1:11434/v1"}
    after = plan_fixes(Files(files), policy(local=local), None, findings(files, local=local))
    assert json.loads(after["opencode.json"])["providers"] == {"a": {"settings": {"baseURL": f"{ROUTER}/v1"}}}
