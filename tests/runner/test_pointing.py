"""What `run` and the Action's `serve` tell a command. tests/real_agents shows that the agents obey."""

import json
import os
import sys
import tomllib
from pathlib import Path

import pytest
from support import POLICY, PUBLIC, free_port

from spillgate.errors import SpillgateError
from spillgate.policy.load import parse_policy
from spillgate.runner.agent_model import CLAUDE_TIERS, AgentModel, agent_model
from spillgate.runner.environment import PLACEHOLDER_KEY
from spillgate.runner.pointing import point_at_router, variables_for_later_steps

JOB = ("--surface", "nightly", "--prompt", PUBLIC)
URL = "http://127.0.0.1:9"
MODEL = AgentModel("qwen", "qwen")
TIERS = {"*haiku*": "small", "*": "large"}


@pytest.fixture
def point(repo, tmp_path):
    def point(command=("true",), model=MODEL, empty_home=False, **environment):
        (scratch := tmp_path / os.urandom(4).hex()).mkdir()
        return point_at_router(URL, model, command, environment, repo.root, scratch, empty_home)

    return point


def chosen(url, local, remote, no_local=False, local_only=False):
    keys = {"local": {"url": f"{url}/v1", "model": local}, "remote": {"url": url, "model": remote}}
    policy = parse_policy(json.dumps(POLICY | keys).encode())
    return agent_model(policy, no_local=no_local, local_only=local_only)


@pytest.mark.parametrize(
    ("local", "remote", "lanes", "name", "haiku"),
    [
        ("qwen", "large", {}, "qwen", "large"),
        ("qwen", TIERS, {}, "qwen", "small"),
        ("qwen", TIERS, {"no_local": True}, "large", "small"),
        ("qwen", None, {"local_only": True}, "qwen", "qwen"),
        (None, "large", {}, "listed", "listed"),
        # The remote would be sent a name that it does not know.
        ("qwen", None, {}, None, None),
        # No one name means the small model on both lanes, but Claude Code's own does.
        ({"*haiku*": "tiny", "*": "qwen"}, TIERS, {}, "qwen", None),
    ],
)
def test_the_name_means_the_right_model_on_every_lane(stub, local, remote, lanes, name, haiku):
    model = chosen(stub({"/v1/models": (200, {"data": [{"id": "listed"}]})}).url, local, remote, **lanes)
    assert (model.name, dict(model.tiers).get("haiku")) == (name, haiku)


def test_no_name_is_guessed(stub):
    several = stub({"/v1/models": (200, {"data": [{"id": "one"}, {"id": "other"}]})})
    for url in (several.url, f"http://127.0.0.1:{free_port()}"):
        assert chosen(url, None, "large") == AgentModel()


def test_only_a_job_that_stays_local_is_held_to_the_local_context(stub, point):
    url = stub({"/v1/models": (200, {"data": [{"id": "qwen", "max_model_len": 80000}]})}).url
    assert chosen(url, "qwen", "large").context_tokens is None
    command, given = point(["codex"], chosen(url, "qwen", "large", local_only=True))
    assert "model_context_window=80000" in command
    assert (given["CLAUDE_CODE_MAX_CONTEXT_TOKENS"], given["CLAUDE_CODE_MAX_OUTPUT_TOKENS"]) == (
        "80000",
        "20000",
    )


def test_claude_code_is_not_told_of_a_context_too_small_to_compact_in(point):
    given = point(model=AgentModel(context_tokens=32768))[1]
    assert "CLAUDE_CODE_MAX_CONTEXT_TOKENS" not in given and given["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] == "8192"


def test_the_callers_own_choice_of_a_claude_model_stands(point):
    model = AgentModel(tiers=tuple((tier, "qwen") for tier in CLAUDE_TIERS))
    given = point(model=model, ANTHROPIC_DEFAULT_OPUS_MODEL="mine")[1]
    assert (given["ANTHROPIC_DEFAULT_OPUS_MODEL"], given["ANTHROPIC_DEFAULT_HAIKU_MODEL"]) == ("mine", "qwen")


def test_the_command_never_gets_a_real_key(site):
    real = {"SPILLGATE_REMOTE_API_KEY": "far-side", "COPY": "far-side", "URL": "https://host/?far-side"}
    real |= {"SPILLGATE_LOCAL_API_KEY": "near-side", "HEADERS": '{"Authorization": "Bearer near-side"}'}
    vendors = ("OPENAI", "OPENROUTER", "CODESTRAL", "NVIDIA_NIM", "TOGETHER_AI")
    real |= dict.fromkeys(["ANTHROPIC_AUTH_TOKEN", *(f"{name}_API_KEY" for name in vendors)], "vendor-side")
    command = ("--", sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))")
    shown = site.repo.run("run", *JOB, *command, env=real | {"NO_PROXY": "intranet"}).stdout
    assert "-side" not in shown
    given = json.loads(shown)
    assert given["OPENAI_API_KEY"] == given["ANTHROPIC_API_KEY"] == PLACEHOLDER_KEY
    assert given["OPENAI_BASE_URL"] == given["ANTHROPIC_BASE_URL"] + "/v1"
    assert given["NO_PROXY"] == "intranet,127.0.0.1"


@pytest.mark.parametrize(("key", "value"), [("lm-studio", "/opt/lm-studio/bin"), ("local", "local")])
def test_a_stand_in_for_a_key_empties_nothing_else(point, monkeypatch, key, value):
    monkeypatch.setenv("SPILLGATE_LOCAL_API_KEY", key)
    assert point(OTHER=value)[1]["OTHER"] == value


def test_nothing_comes_from_this_process_but_what_is_passed(point, monkeypatch):
    for name in ("NO_PROXY", "OPENCODE_CONFIG_CONTENT", "CODEX_HOME", "OTHER"):
        monkeypatch.setenv(name, "from-outside")
    assert "from-outside" not in str(point(empty_home=True))


@pytest.mark.parametrize(
    ("command", "first_option"),
    [
        (["/opt/codex", "exec"], 1),
        (["npx", "-y", "@openai/codex@1.2.3", "exec"], 3),
        (["aider.exe", "--env-file=x"], 1),
    ],
)
def test_agents_that_need_options_get_them(point, command, first_option):
    pointed = point(command)[0]
    assert pointed[:first_option] + pointed[-1:] == command
    assert f"{URL}/v1" in " ".join(pointed) and "qwen" in " ".join(pointed)
    assert point(["grep", "codex"])[0] == ["grep", "codex"]


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_an_agent_that_a_script_starts_gets_them_too(site, tmp_path):
    (tmp_path / "codex").write_text('#!/bin/sh\necho "$CODEX_HOME" "$@"\n')
    (tmp_path / "codex").chmod(0o755)
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CODEX_HOME": "/my home"}
    shown = site.repo.run("run", *JOB, "--", "sh", "-c", "codex exec", env=path).stdout
    assert shown.startswith('/my home -c model_provider="spillgate"') and shown.endswith(" exec\n")


def test_opencode_may_use_only_providers_that_were_redirected(repo, point):
    own_address = {"models": {"m": {"settings": {"baseURL": "https://llm.example.com"}}}}
    repo.write({"opencode.jsonc": '{"provider": {"first": {}}, // ours\n}'})
    repo.write({".opencode/opencode.json": json.dumps({"providers": {"second": {}, "third": own_address}})})
    given = point(OPENCODE_CONFIG_CONTENT='{"theme": "dark", "share": "auto"}')[1]
    config = json.loads(given["OPENCODE_CONFIG_CONTENT"])
    assert config["enabled_providers"] == ["anthropic", "first", "openai", "second", "spillgate"]
    assert {config["provider"][name]["options"]["baseURL"] for name in config["enabled_providers"]} == {
        f"{URL}/v1"
    }
    assert (config["theme"], config["share"], config["model"]) == ("dark", "disabled", "spillgate/qwen")


@pytest.mark.parametrize("content", ["{", "[]", '{"provider": []}', '{"providers": {"a": 1}}'])
def test_an_opencode_config_that_cannot_be_redirected_is_an_error(point, content):
    with pytest.raises(SpillgateError, match="OPENCODE_CONFIG_CONTENT"):
        point(OPENCODE_CONFIG_CONTENT=content)


def test_variables_alone_redirect_codex_in_a_ci_job(tmp_path, monkeypatch):
    monkeypatch.setenv("RUNNER_TEMP", str(tmp_path))
    monkeypatch.setenv("SPILLGATE_REMOTE_API_KEY", "far-side")
    exported = variables_for_later_steps(URL, MODEL, tmp_path)
    config = tomllib.loads(Path(exported["CODEX_HOME"], "config.toml").read_text())
    assert config["model_providers"][config["model_provider"]]["base_url"] == f"{URL}/v1"
    assert (config["model"], exported["SPILLGATE_REMOTE_API_KEY"]) == ("qwen", "")
