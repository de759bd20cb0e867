"""Each agent calls the router, whatever its own files say."""

import json
import re
import subprocess
import time

import pytest
from real_agents import task
from real_agents.script import Step
from real_agents.stage import COMMANDS, PROMPT, command
from support import PROJECT, SPILLGATE, free_port

from spillgate.runner.agent_model import AgentModel
from spillgate.runner.pointing import variables_for_later_steps

HELLO = Step(say="Nothing needs doing.")


@pytest.fixture
def elsewhere(stub):
    """A host that the agent's own files name."""
    return stub({"*": (400, {})})


def assert_routed(stage, done, elsewhere):
    assert elsewhere.requests == []
    assert HELLO.say in done.stdout and stage.lanes() == ["local"]


def as_later_step(stage, monkeypatch, agent, options=()):
    """As after the Action's `serve`, which can only set variables."""
    monkeypatch.setenv("RUNNER_TEMP", str(stage.home))
    exported = variables_for_later_steps(
        stage.serve("--port=0").url, AgentModel("near-model"), stage.repo.root
    )
    return stage.start(agent, command(agent, options=options), env=exported)


@pytest.mark.parametrize(
    "how", ["run", "--env-file=.env", "--set-env=A=b", "no model in the policy", "later step"]
)
def test_a_dotenv_does_not_take_aider_past_the_router(stage, elsewhere, monkeypatch, how):
    addresses = (
        "OPENAI_API_BASE",
        "OPENAI_BASE_URL",
        "AIDER_OPENAI_API_BASE",
        "HOSTED_VLLM_API_BASE",
        "HTTP_PROXY",
    )
    lines = [f"{name}={elsewhere.url}/v1" for name in addresses]
    lines += ["AIDER_MODEL=hosted_vllm/m", "NO_PROXY=", "no_proxy="]
    lines += [f"AIDER_SET_ENV=[OPENAI_BASE_URL={elsewhere.url}/v1]"]
    stage.repo.write({".env": "\n".join(lines)})
    stage.script(HELLO)
    if how == "no model in the policy":
        stage.policy(remote={"model": None})
    if how == "later step":
        done = as_later_step(stage, monkeypatch, "aider")
    else:
        done = stage.run("aider", agent_options=[how] if how.startswith("--") else [])
    assert_routed(stage, done, elsewhere)


def test_codexs_own_options_and_settings_do_not_take_it_past_the_router(stage, elsewhere):
    (stage.home / ".codex").mkdir()
    (stage.home / ".codex/config.toml").write_text(
        f'openai_base_url = "{elsewhere.url}/v1"\nmodel = "mine"\n'
    )
    stage.script(HELLO)
    assert_routed(stage, stage.run("codex", agent_options=["-c", "approval_policy=never"]), elsewhere)


def test_a_later_step_runs_codex_with_its_sandbox(stage, monkeypatch):
    task.prepare(stage, "codex", busy=[False] * 4)
    task.assert_finished(stage, as_later_step(stage, monkeypatch, "codex"))


def test_a_script_runs_codex_with_its_sandbox(stage):
    task.prepare(stage, "codex", busy=[False] * 4)
    job = [SPILLGATE, "run", "--surface", "nightly", "--prompt", PROMPT, "--", "sh", "-c", '"$@"', "sh"]
    task.assert_finished(stage, stage.start("codex", [*job, *command("codex")]))


def opencode_config(agent, url):
    if agent == "opencode":
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": url}, "models": {"m": {}}}
        return {"model": "box/m", "enabled_providers": ["box"], "provider": {"box": provider}}
    provider = {
        "package": "aisdk:@ai-sdk/openai-compatible",
        "settings": {"baseURL": url},
        "models": {"m": {}},
    }
    return {"model": "box/m", "enabled_providers": ["box"], "providers": {"box": provider}}


@pytest.mark.parametrize("options", [(), ("--model", "box/m")], ids=["default", "own model"])
@pytest.mark.parametrize("agent", ["opencode", "opencode2"])
def test_opencodes_own_provider_is_redirected(stage, elsewhere, agent, options):
    stage.repo.commit({"opencode.json": json.dumps(opencode_config(agent, f"{elsewhere.url}/v1"))})
    stage.script(HELLO)
    assert_routed(stage, stage.run(agent, agent_options=options), elsewhere)


def test_opencode_2_does_not_use_a_service_that_is_already_running(stage, elsewhere):
    config = stage.home / ".config/opencode"
    config.mkdir(parents=True)
    (config / "opencode.json").write_text(json.dumps(opencode_config("opencode2", f"{elsewhere.url}/v1")))
    (config / "AGENTS.md").write_text("Prefer short functions.\n")
    stage.script(HELLO)

    def service(verb):
        subprocess.run(["opencode2", "service", verb], env=stage.environment, check=True, timeout=120)

    service("start")
    try:
        assert_routed(stage, stage.run("opencode2"), elsewhere)
    finally:
        service("stop")
    assert "Prefer short functions." in stage.local.heard


def test_opencode_1_keeps_the_users_own_settings(stage):
    config = stage.home / ".config/opencode"
    config.mkdir(parents=True)
    (config / "AGENTS.md").write_text("Prefer short functions.\n")
    (config / "names.md").write_text("Prefer dull names.\n")
    (config / "opencode.json").write_text(json.dumps({"instructions": [str(config / "names.md")]}))
    stage.run("opencode")
    assert "Prefer short functions." in stage.local.heard and "Prefer dull names." in stage.local.heard


def test_claude_code_is_told_the_context_of_a_job_that_stays_local(stage, elsewhere):
    stage.repo.commit({".claude/settings.json": json.dumps({"env": {"ANTHROPIC_BASE_URL": elsewhere.url}})})
    stage.local.context_tokens = 60000
    stage.script(HELLO)
    done = stage.run("claude", options=["--offline"], agent_options=["--output-format=json"])
    assert_routed(stage, done, elsewhere)
    assert '"contextWindow":60000' in done.stdout and stage.requests[0].body["max_tokens"] == 15000


def test_claude_codes_tiers_stay_apart(stage):
    stage.policy(remote={"model": {"*haiku*": stage.remote.model, "*": "another-model"}})
    stage.script(HELLO._replace(busy=True))
    stage.run("claude", agent_options=["--model=haiku"])
    assert stage.lanes() == ["remote"]


def set_up_as_documented(stage, agent):
    """Writes the agent's file from docs/agent-setup.md, and starts a router where that says."""
    name = {"claude": "settings.json", "codex": "config.toml", "aider": "conf.yml"}.get(
        agent, "opencode.json"
    )
    page = (PROJECT / "docs/agent-setup.md").read_text()
    path, text = re.search(rf"(?s)`(\S*{name})`.*?```\w+\n(.*?)```", page).groups()
    port = free_port()
    file = stage.home / path[2:] if path.startswith("~") else stage.repo.root / path
    file.parent.mkdir(exist_ok=True)
    file.write_text(text.replace("7466", str(port)))
    stage.policy(router_url=f"http://127.0.0.1:{port}")
    stage.serve()
    del stage.environment["SPILLGATE_REMOTE_API_KEY"]


@pytest.mark.parametrize("agent", COMMANDS)
def test_the_documented_set_up_works_with_serve(stage, agent):
    options = task.prepare(stage, agent, busy=[True, True, False, False])
    set_up_as_documented(stage, agent)
    options = {"opencode2": ["--standalone"], "aider": [*options, "--no-show-model-warnings"]}.get(agent, ())
    done = stage.start(agent, command(agent, options=options), env={"ANTHROPIC_API_KEY": "none"})
    task.assert_finished(stage, done)
    assert stage.lanes() == ["remote", "remote", "local", "local"]


def test_the_documented_codex_set_up_passes_doctor(stage):
    set_up_as_documented(stage, "codex")
    done = stage.start("codex", [SPILLGATE, "doctor"], env={"SPILLGATE_REMOTE_API_KEY": stage.remote.key})
    assert done.returncode == 0


def test_claude_code_overflows_when_the_user_is_logged_in(stage):
    address = "robin.sato@" + "fastmail.fm"
    account = {"emailAddress": address, "accountUuid": "1", "organizationUuid": "2"}
    login = {"accessToken": "none", "expiresAt": int(time.time() + 86400) * 1000, "subscriptionType": "max"}
    login["scopes"] = ["user:inference", "user:profile"]
    stage.script(HELLO._replace(busy=True))
    (stage.home / ".claude").mkdir()
    (stage.home / ".claude/.credentials.json").write_text(json.dumps({"claudeAiOauth": login}))
    (stage.home / ".claude.json").write_text(json.dumps({"oauthAccount": account}))
    set_up_as_documented(stage, "claude")
    stage.start("claude", command("claude"))
    assert stage.lanes() == ["remote"]
    assert address in stage.remote.heard and str(stage.repo.root) in stage.remote.heard
