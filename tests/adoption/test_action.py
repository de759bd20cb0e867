"""The Action's own step, called as action.yml calls it."""

import json
import re
import tarfile

import pytest
import yaml
from support import PROJECT, PUBLIC, token

from spillgate.action.inputs import Inputs


@pytest.fixture
def step(repo, tmp_path):
    def run(**inputs):
        files = {"RUNNER_TEMP": tmp_path}
        files |= {"GITHUB_OUTPUT": tmp_path / "output", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
        env = {f"SPILLGATE_INPUT_{name.upper()}": value for name, value in inputs.items()}
        done = repo.run("action", env=env | {name: str(path) for name, path in files.items()})
        blocks = re.findall(r"(?s)([\w-]+)<<(\w+)\n(.*?)\n\2\n", files["GITHUB_OUTPUT"].read_text())
        files["GITHUB_OUTPUT"].unlink()
        return done.returncode, {name: value for name, _, value in blocks}, done.stdout

    return run


def manifest(repo, jobs):
    repo.write({"jobs.yaml": yaml.safe_dump({"jobs": [{"surface": "nightly"} | job for job in jobs]})})


def test_every_input_is_passed_through_env_and_read():
    action = yaml.safe_load((PROJECT / "action.yml").read_text())
    steps = action["runs"]["steps"]
    names = [name.replace("-", "_") for name in action["inputs"]]
    assert set(names) == set(Inputs._fields)
    for name, field in zip(action["inputs"], names, strict=True):
        assert steps[-1]["env"][f"SPILLGATE_INPUT_{field.upper()}"] == f"${{{{ inputs.{name} }}}}"
    assert not [step for step in steps if "${{" in step["run"]]


def test_paths_default_to_the_whole_checkout(repo, lanes, step):
    repo.write({"a b/c.md": "# C\n", "src/a.py": f"a = '{token()}'\n"})
    status, outputs, _ = step(command="route", surface="nightly", prompt=PUBLIC, paths="")
    assert (status, outputs["offload"], outputs["lane"]) == (0, "false", "local")
    assert ("a.py" in outputs["decision"], outputs["bundle"]) == (False, "")
    for inputs in ({"paths": "a b"}, {"paths": "'a b' turn_deadline.json"}, {"exclude": "src/**\n*.png\n"}):
        status, outputs, _ = step(command="route", surface="nightly", **inputs)
        assert (status, outputs["offload"], json.loads(outputs["decision"])["lane"]) == (0, "true", "remote")
        assert tarfile.is_tarfile(outputs["bundle"])


def test_allowed_tools(repo, lanes, step):
    repo.policy(
        **lanes.keys | {"remote": lanes.keys["remote"] | {"tools": ["Read", "Bash(git diff:*)", "Edit"]}}
    )
    tools = {
        "": "Read,Bash(git diff:*),Edit",
        "Read Bash(git diff:*)": "Read,Bash(git diff:*)",
        "Read, Bash": "",
    }
    assert {
        given: step(command="route", surface="nightly", tools=given)[1]["allowed-tools"] for given in tools
    } == tools


@pytest.mark.parametrize(
    "inputs",
    [{"command": "rout"}, {"surface": ""}, {"secrets": "yes"}, {"seconds": "long"}, {"jobs": "jobs.yaml"}],
)
def test_bad_input_fails_and_denies(lanes, step, inputs):
    status, outputs, log = step(**{"command": "route", "surface": "nightly"} | inputs)
    assert (status, outputs["offload"], outputs["has-remote"]) == (2, "false", "false")
    assert log.startswith("::error title=spillgate::")


def test_queued_jobs_are_in_no_matrix_and_fail_the_step_after_the_outputs(repo, lanes, step):
    repo.policy(**lanes.keys, offline_policy="local_queue")
    lanes.remote.replies["*"] = (503, {})
    manifest(repo, [{"name": "public", "prompt": PUBLIC}, {"name": "held", "prompt": token()}])
    status, outputs, log = step(command="route", jobs="jobs.yaml")
    assert (status, outputs["remote-matrix"], outputs["has-remote"], outputs["has-local"]) == (
        1,
        "[]",
        "false",
        "true",
    )
    assert [job["name"] for job in json.loads(outputs["local-matrix"])] == ["held"]
    assert "::error title=remote_unreachable::public: lane queue" in log


@pytest.mark.parametrize(("count", "expected"), [(256, (0, "true")), (257, (2, "false"))])
def test_the_matrix_limit(repo, lanes, step, count, expected):
    manifest(repo, [{"name": f"job-{n}", "prompt": PUBLIC} for n in range(count)])
    status, outputs, _ = step(command="route", jobs="jobs.yaml")
    assert (status, outputs["has-remote"]) == expected


def test_check_writes_sarif_even_when_it_fails(repo, step):
    repo.policy()
    repo.stage({".aider.conf.yml": "model: gpt-4o\n"})
    assert step(sarif_file="out/report.sarif")[0] == 1
    assert (
        json.loads((repo.root / "out/report.sarif").read_text())["runs"][0]["results"][0]["ruleId"]
        == "remote-default"
    )


def test_serve_refuses_a_vetoed_job_on_a_runner_with_no_runtime(lanes, step):
    status, outputs, log = step(command="serve", surface="nightly", secrets="true", no_local="true")
    assert (status, "router-url" in outputs) == (2, False)
    assert "must stay local" in log
