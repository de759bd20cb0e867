"""From `init` to a patch, with the commands that it prints and real Claude Code."""

import json
import re
import shlex

import pytest
import yaml
from real_agents.script import Step
from support import SPILLGATE, need, token

FILES = {"docs/guide.md": "Read teh guide.\n", "docs/logo.png": b"\x89PNG\0\xff", "tests/ci.txt": token()}


@pytest.fixture
def init(stage):
    need("bwrap")
    stage.repo.commit(FILES)
    stage.script(Step("sed -i s/teh/the/ docs/guide.md"), Step(say="Fixed."))
    (stage.repo.root / "turn_deadline.json").unlink()
    lane = ("--remote", f"{stage.remote.url}/v1", "--remote-model", stage.remote.model, "--remote-path", "**")
    return lambda *options: stage.repo.run("init", *lane, *options).stdout


def takes_the_fix(stage, patch):
    stage.repo.git("apply", patch)
    return (stage.repo.root / "docs/guide.md").read_text() == "Read the guide.\n"


def test_on_a_laptop(stage, init):
    words = shlex.split(re.search(r"spillgate (run \. .*)", init())[1])
    done = stage.start("claude", [SPILLGATE, *words])
    assert (done.returncode, stage.lanes()) == (0, ["remote"] * 2)
    assert takes_the_fix(stage, re.search(r"git apply ([^\s;]+)", done.stdout)[1])


def test_in_the_action(stage, init, tmp_path):
    steps = yaml.safe_load(json.loads(init("--format", "json"))["nightly"])["jobs"]["nightly"]["steps"]
    inputs = next(step["with"] for step in steps if step.get("id") == "agent")
    env = {f"SPILLGATE_INPUT_{name.upper().replace('-', '_')}": str(value) for name, value in inputs.items()}
    done = stage.start("claude", [SPILLGATE, "action"], env=env | {"RUNNER_TEMP": str(tmp_path)})
    assert (done.returncode, stage.lanes()) == (0, ["remote"] * 2)
    assert takes_the_fix(stage, *tmp_path.glob("spillgate-*/changes.patch"))
