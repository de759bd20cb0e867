"""Each agent finishes its task while the conversation changes lanes."""

import pytest
from real_agents import task
from real_agents.replies import seal
from real_agents.script import Step
from real_agents.scripted_model import write_scripted_model
from real_agents.stage import COMMANDS, PROMPT, command
from real_agents.strict import REMOTES, Rejected

each_agent = pytest.mark.parametrize("agent", COMMANDS)


@pytest.mark.parametrize("api", REMOTES)
@each_agent
def test_local_then_remote_then_local(stage, agent, api):
    stage.remote.apis = [api]
    stage.policy()
    options = task.prepare(stage, agent, busy=[False, True, True, False])
    task.assert_finished(stage, stage.run(agent, agent_options=options))
    assert stage.lanes() == ["local", "remote", "remote", "local"]
    assert "return a - b" in stage.remote.heard and "AssertionError" in stage.remote.heard
    assert_each_lane_got_only_its_own_reasoning(stage)


@pytest.mark.parametrize(
    ("agent", "api"),
    [
        ("claude", "chat"),
        ("codex", "responses"),
        ("opencode", "messages"),
        ("opencode2", "chat"),
        ("aider", "messages"),
    ],
)
def test_with_a_real_llama_server(stage, llama, tmp_path, agent, api):
    stage.remote.apis = [api]
    stage.policy()
    options = task.prepare(stage, agent, busy=[False, True, True, False])
    write_scripted_model(tmp_path / "scripted.gguf", stage.steps, agent)
    stage.local.llama_url = llama("--model", tmp_path / "scripted.gguf", "--ctx-size", 65536).url
    task.assert_finished(stage, stage.run(agent, agent_options=options))
    assert stage.lanes() == ["local", "remote", "remote", "local"]


def test_codex_under_its_default_model_works_on_a_real_llama_server(stage, llama, tmp_path):
    stage.script(Step(say=task.DONE))
    write_scripted_model(tmp_path / "scripted.gguf", stage.steps, "codex")
    stage.local.llama_url = llama("--model", tmp_path / "scripted.gguf", "--ctx-size", 65536).url
    provider = f'model_providers.near={{name = "near", base_url = "{stage.serve("--port=0").url}/v1"}}'
    done = stage.start("codex", command("codex", options=["-c", "model_provider=near", "-c", provider]))
    assert done.returncode == 0 and task.DONE in done.stdout


@each_agent
def test_a_prompt_beyond_the_local_context_goes_remote(stage, agent):
    stage.local.context_tokens = 8192
    options = task.prepare(stage, agent, busy=[False] * 4)
    prompt = PROMPT + " Give each helper a name that says what it returns." * 1000
    task.assert_finished(stage, stage.run(agent, prompt, agent_options=options))
    assert stage.lanes() == ["remote"] * 4


@pytest.mark.parametrize(
    ("agent", "failure"),
    [
        ("claude", Rejected("Your credit balance is too low to access the Anthropic API.")),
        ("codex", Rejected("You exceeded your current quota.", 429, code="insufficient_quota")),
        (
            "opencode",
            Rejected("Request too large on tokens per minute (TPM)", 413, code="rate_limit_exceeded"),
        ),
        ("opencode2", Rejected("Overloaded", 529, type="overloaded_error")),
        ("aider", Rejected("Insufficient Balance", 402)),
    ],
    ids=lambda value: getattr(value, "status", None),
)
def test_a_remote_that_fails_is_not_the_agents_problem(stage, agent, failure):
    stage.remote.failure = failure
    options = task.prepare(stage, agent, busy=[True] * 4)
    task.assert_finished(stage, stage.run(agent, agent_options=options))
    assert stage.lanes() == ["local"] * 4
    assert 1 <= sum(request.lane == "remote" for request in stage.requests) <= 3


def assert_each_lane_got_only_its_own_reasoning(stage):
    seals = [seal(text) for step in (1, 2) for text in (f"Thinking about move {step}.", f"rs_{step}")]
    assert not any(value in stage.local.heard for value in seals)
    assert "Thinking about move 0." not in stage.remote.heard
