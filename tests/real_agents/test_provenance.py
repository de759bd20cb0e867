"""Real agents' own requests: what must stay local does, and their ordinary business leaves."""

import pytest
from conversation import CSV, ROW, SUMMARY
from real_agents.script import Step
from real_agents.stage import COMMANDS

TOOL_USERS = ("claude", "codex", "opencode")


@pytest.mark.parametrize("agent", TOOL_USERS)
def test_ordinary_work_leaves_until_a_result_is_from_a_secret_file(stage, agent):
    stage.repo.commit({".gitignore": ".env\n", "src/app.py": "DOOR = None\n"})
    stage.repo.write({".env": "DOOR=4821\n"})
    stage.script(
        Step("ls -A .. . && cd src && grep -rn DOOR --exclude=.env ..", busy=True),
        # In Claude Code's shell, `grep` is a function that skips ignored files.
        Step(f"command grep -rn DOOR {stage.repo.root}", busy=True),
        Step(say="Done.", busy=True),
    )
    assert stage.run(agent).returncode == 0
    assert stage.lanes() == ["remote", "remote", "local"]
    assert "DOOR=4821" not in stage.remote.heard


def test_claude_code_may_write_its_plan_and_read_its_saved_output(stage):
    plan = {"file_path": str(stage.home / ".claude/plans/tidy.md"), "content": "Read the tests.\n"}
    stage.script(
        Step(call=("Write", plan), busy=True),
        Step("seq 100000", busy=True),
        Step("head -3 ~/.claude/projects/*/*/tool-results/*", busy=True),
        Step(say="Done.", busy=True),
    )
    assert stage.run("claude").returncode == 0
    assert stage.lanes() == ["remote"] * 4 and "tool-results" in stage.remote.heard


def test_aider_keeps_an_answer_local_after_its_file_is_dropped(stage):
    stage.repo.commit({"fixtures/customers/a.csv": CSV})
    stage.script(Step(say=SUMMARY, busy=True), Step(say="Dear customer", busy=True))
    url = stage.serve("--port", "0").url
    aider = [
        *COMMANDS["aider"][:-1],
        "--model=openai/m",
        f"--openai-api-base={url}/v1",
        "--openai-api-key=none",
    ]
    typed = "/add fixtures/customers/a.csv\n/ask Who owes us?\n/drop\n/ask Draft a reminder.\n"
    typed += "/clear\n/ask Hello?\n"
    stage.start("aider", [*aider, "--no-show-model-warnings"], typed)
    assert stage.lanes() == ["local", "local", "remote"]
    assert ROW not in stage.remote.heard and SUMMARY not in stage.remote.heard
