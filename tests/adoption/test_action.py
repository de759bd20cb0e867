"""The Action's own step, called as action.yml calls it."""

import json
import os
import re
import signal
import subprocess
import tarfile

import pytest
import yaml
from support import PROJECT, PUBLIC, need, random_text, token

from spillgate.action.inputs import Inputs

LOGO = b"\x89PNG\0\xff"
HOSTED = {"surface": "nightly", "no_local": "true"}


@pytest.fixture
def step(repo, tmp_path):
    def run(env=None, cwd=".", **inputs):
        files = {"RUNNER_TEMP": tmp_path, "GITHUB_ENV": tmp_path / "env"}
        files |= {"GITHUB_OUTPUT": tmp_path / "output", "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
        env = (env or {}) | {f"SPILLGATE_INPUT_{name.upper()}": value for name, value in inputs.items()}
        done = repo.run("action", cwd=cwd, env=env | {name: str(path) for name, path in files.items()})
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
    [
        {"command": "rout"},
        {"surface": ""},
        {"secrets": "yes"},
        {"seconds": "long"},
        {"jobs": "jobs.yaml"},
        {"command": "run"},
        {"run": "true"},
        {"command": "serve", "withhold": "true"},
        {"working_directory": "nowhere"},
    ],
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


def test_a_job_kept_local_with_no_runtime_leaves_a_warning(repo, lanes, step):
    repo.commit({"docs/logo.png": LOGO})
    status, _, log = step(command="route", **HOSTED)
    warning = next(line for line in log.splitlines() if line.startswith("::warning"))
    assert status == 0
    assert all(
        words in warning for words in ("1 binary (such as docs/logo.png)", "withhold", "spillgate review")
    )
    assert "::warning" not in step(command="route", surface="nightly")[2]


def test_the_warning_for_a_held_prompt_does_not_advise_withholding(lanes, step):
    log = step(command="route", prompt=token(), **HOSTED)[2]
    warning = next(line for line in log.splitlines() if line.startswith("::warning"))
    assert "out of the prompt" in warning and "withhold" not in warning


def test_a_damaged_review_file_leaves_a_warning_with_its_line(repo, lanes, step):
    repo.commit({".spillgate-reviewed.json": '{\n"version": 2}'})
    assert "::warning title=spillgate::.spillgate-reviewed.json:2:" in step(command="route", **HOSTED)[2]


def test_withheld_files_are_counted_and_not_named_in_outputs(repo, lanes, step, tmp_path):
    repo.commit({"a.png": LOGO, "b.png": LOGO, "ci.txt": token()})
    status, outputs, log = step(command="route", withhold="true", **HOSTED)
    assert (status, outputs["offload"], outputs["withheld"], "::warning" in log) == (0, "true", "3", False)
    assert "a.png" not in json.dumps(outputs)
    assert "| 2 | binary | a.png, b.png | spillgate review" in (tmp_path / "summary").read_text()


def test_run_hands_back_a_patch_and_the_commands_output_stays_text(repo, lanes, step):
    need("bwrap")
    repo.commit({"a.png": LOGO, "a.txt": "teh\n"})
    line = "test ! -e a.png\necho ::error::made up\nsed -i s/teh/the/ a.txt"
    status, outputs, log = step(command="run", run=line, **HOSTED)
    assert (status, outputs["withheld"], (repo.root / "a.txt").read_text()) == (0, "1", "teh\n")
    assert re.search(r"(?m)^::stop-commands::([\w-]+)\n::error::made up\n+::\1::$", log)
    repo.git("apply", outputs["patch"])
    assert (repo.root / "a.txt").read_text() == "the\n"


def test_run_fails_the_step_unless_the_command_ran_and_succeeded(repo, lanes, step):
    need("bwrap")
    status, outputs, log = step(command="run", run="false | true; touch never", **HOSTED)
    assert (status, outputs["patch"], "exited with 1" in log) == (1, "", True)
    status, outputs, log = step(command="run", run="echo started", prompt=token(), **HOSTED)
    assert (status, "\nstarted" in log, "::error title=secret_stays_local::Not started" in log) == (
        1,
        False,
        True,
    )


def test_serve_leaves_later_steps_neither_lanes_key(repo, lanes, step, tmp_path):
    keys = {f"SPILLGATE_{lane}_API_KEY": random_text(24, lane) for lane in ("LOCAL", "REMOTE")}
    keys["CODESTRAL_API_KEY"] = random_text(24)
    status, outputs, _ = step(env=keys, command="serve", surface="nightly")
    os.kill(int(outputs["router-pid"]), signal.SIGTERM)
    exported = dict(line.split("=", 1) for line in (tmp_path / "env").read_text().splitlines())
    assert (status, [exported[name] for name in keys]) == (0, ["", "", ""])
    assert exported["AIDER_ENV_FILE"].startswith(str(tmp_path))


def test_a_checkout_in_a_subfolder(repo, lanes, step):
    repo.commit({"docs/a b.md": "# A\n"})
    status, _, log = step(cwd="..")
    assert (status, 'set the input working-directory to "repo"' in log) == (2, True)
    status, outputs, _ = step(
        cwd="..", working_directory="repo", command="route", paths="docs/a b.md", **HOSTED
    )
    assert (status, tarfile.is_tarfile(outputs["bundle"])) == (0, True)
    assert "top of a checkout" in step(cwd="..", working_directory="repo/docs")[2]


def test_a_workspace_that_belongs_to_another_user(repo, lanes, step):
    repo.commit()
    # git's own switch for tests, since only root could give the folder away.
    env = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GITHUB_WORKSPACE": str(repo.root)}
    assert repo.run("check", env=env).returncode == 2
    assert step(env=env)[0] == 0
    assert step(env=env, command="route", **HOSTED)[1]["offload"] == "true"


def test_a_merge_group_of_several_commits_in_a_shallow_clone(repo, step, tmp_path):
    repo.policy()
    base = repo.commit({"old.py": f"a = '{token(1)}'\n"})
    repo.git("switch", "-qc", "queue")
    repo.commit({"first.py": f"a = '{token(2)}'\n"})
    repo.commit({"second.py": "b = 2\n"})
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), "../job")
    event = tmp_path / "event.json"
    event.write_text(json.dumps({"merge_group": {"base_sha": base, "base_ref": "refs/heads/main"}}))
    env = {"GITHUB_EVENT_NAME": "merge_group", "GITHUB_EVENT_PATH": str(event)}
    repo.git("-C", "../job", "remote", "set-url", "origin", str(tmp_path / "refuses"))
    status, _, log = step(env=env, cwd="../job")
    assert (status, "fetch-depth: 0" in log) == (2, True)
    repo.git("-C", "../job", "remote", "set-url", "origin", repo.root.as_uri())
    status, _, log = step(env=env, cwd="../job")
    assert (status, "file=first.py" in log, "file=old.py" in log) == (1, True, False)


@pytest.mark.parametrize(
    ("runner", "programs", "calls"),
    [
        ("github-hosted", [], ["apt-get install", "sysctl"]),
        ("github-hosted", ["bwrap"], ["sysctl"]),
        ("self-hosted", [], ["apt-get install"]),
        ("self-hosted", ["bwrap"], []),
        ("", ["bwrap"], []),
    ],
)
def test_apparmor_is_lifted_only_on_a_hosted_runner(tmp_path, runner, programs, calls):
    log = tmp_path / "log"
    log.touch()
    stand_ins = {"sudo": f'echo "$*" >>{log}', "uname": "echo Linux"} | dict.fromkeys(programs, "")
    for name, script in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": str(tmp_path), "RUNNER_ENVIRONMENT": runner}
    subprocess.run([need("bash"), PROJECT / "action/sandbox.sh"], env=env, check=True)
    assert re.findall(r"(?m)^-n (apt-get install|\w+)", log.read_text()) == calls
    assert ("apparmor_restrict_unprivileged_userns=0" in log.read_text()) == ("sysctl" in calls)
