"""The example workflows, under act, with no Docker and only loopback."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import BIN, PROJECT, TAG, need, random_text, token

EXAMPLES = PROJECT / "examples/ci"
# Stands in for the agent: says what it was given, and asks the model if it was pointed at one.
AGENT = f"""#!{sys.executable}
import json, os, pathlib, sys, urllib.request
prompt = sys.stdin.read() or sys.argv[-1]
files = sorted(str(path) for path in pathlib.Path().rglob("*") if path.is_file() and ".git" not in path.parts)
print("AGENT", json.dumps({{"args": sys.argv[1:], "prompt": prompt, "files": files}}))
if base := os.environ.get("ANTHROPIC_BASE_URL"):
    body = json.dumps({{"model": "m", "messages": [{{"role": "user", "content": prompt}}]}}).encode()
    headers = {{"Content-Type": "application/json"}}
    urllib.request.urlopen(urllib.request.Request(base + "/v1/messages", body, headers))
if "acceptEdits" in sys.argv:
    pathlib.Path("docs/guide.md").write_text("# The guide\\n")
"""
ARTIFACT_ACTION = """\
name: stand-in
description: Keeps artifacts in a folder.
inputs: {name: {description: name}, path: {description: path, default: .}}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", PLACE: "${{ inputs.path }}"}
      run: %s
"""
UPLOAD = 'mkdir -p "$HOME/$NAME"; if [ -d "$PLACE" ]; then PLACE="$PLACE/."; fi; cp -r "$PLACE" "$HOME/$NAME"'
DOWNLOAD = 'mkdir -p "$PLACE"; cp -r "$HOME/$NAME/." "$PLACE"'


class Run:
    def __init__(self, done, posts):
        self.status, self.text, self.posts = done.returncode, done.stdout + done.stderr, posts
        self.events = [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]
        said = (event["msg"].strip() for event in self.events)
        self.agents = [json.loads(line[6:]) for line in said if line.startswith("AGENT ")]
        self.outputs = {e["name"]: e["arg"] for e in self.events if e.get("command") == "set-output"}


@pytest.fixture
def project(repo):
    shutil.copytree(EXAMPLES, repo.root, dirs_exist_ok=True)
    repo.commit({"docs/guide.md": "# Guide\n", "fixtures/customers/a.txt": "hello\n"})
    return repo


def use_loopback_lanes(project, **keys):
    policy = json.loads((EXAMPLES / "turn_deadline.json").read_text())
    policy["local"]["status_url"] = "http://127.0.0.1:8080/status"
    policy["remote"]["url"] = "http://127.0.0.1:8443/v1"
    return project.commit({"turn_deadline.json": json.dumps(policy | keys, indent=2)})


@pytest.fixture
def act(project, tmp_path, release, offline_pip):
    program, unshare = need("act"), need("unshare")
    files = {"bin/claude": AGENT, "bin/npm": "#!/bin/sh\n", "bin/sudo": "#!/bin/sh\n"}
    files |= {"up/action.yml": ARTIFACT_ACTION % UPLOAD, "down/action.yml": ARTIFACT_ACTION % DOWNLOAD}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    environment = offline_pip | {
        "HOME": str(tmp_path / "home"),
        "PATH": os.pathsep.join([str(tmp_path / "bin"), str(BIN), "/usr/bin", "/bin"]),
        "ACT_DISABLE_VERSION_CHECK": "1",
        "DOCKER_HOST": f"unix://{tmp_path}/none.sock",
    }
    stand_ins = {
        f"your-org/spillgate@{TAG}": release,
        "actions/upload-artifact@v4": tmp_path / "up",
        "actions/download-artifact@v4": tmp_path / "down",
    }

    def run(workflow, event="workflow_dispatch", payload=None):
        (tmp_path / "event.json").write_text(json.dumps(payload or {}))
        command = [
            unshare,
            "--net",
            # A router that the Action starts ends with the namespace, as it would with a real job.
            "--pid",
            "--fork",
            "--mount-proc",
            "--map-root-user",
            sys.executable,
            Path(__file__).with_name("in_namespace.py"),
        ]
        command += [
            tmp_path / "posts.json",
            program,
            event,
            "-W",
            f".github/workflows/{workflow}.yml",
            "--json",
        ]
        command += [
            "-P",
            "ubuntu-latest=-self-hosted",
            "-P",
            "self-hosted=-self-hosted",
            "-e",
            tmp_path / "event.json",
        ]
        command += ["--no-cache-server", "--action-offline-mode", "--container-daemon-socket", "-"]
        command += [
            "-s",
            f"SPILLGATE_REMOTE_API_KEY={random_text(24)}",
            "-s",
            "GITHUB_TOKEN=none-at-all",
            "--env-file",
            os.devnull,
            "--secret-file",
            os.devnull,
        ]
        command += [f"--local-repository={name}={folder}" for name, folder in stand_ins.items()]
        done = subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True)
        assert (tmp_path / "posts.json").exists(), done.stderr
        return Run(done, json.loads((tmp_path / "posts.json").read_text()))

    return run


def test_the_examples_pass_our_own_check(project):
    assert project.findings() == []


def test_the_linters_are_clean(project):
    for root in (PROJECT, project.root):
        workflows = list((root / ".github/workflows").iterdir())
        subprocess.run([need("actionlint"), *workflows], cwd=root, check=True)
    subprocess.run([need("zizmor"), "--offline", "action.yml", ".github"], cwd=PROJECT, check=True)
    subprocess.run([need("pre-commit"), "validate-manifest", PROJECT / ".pre-commit-hooks.yaml"], check=True)


def test_a_pull_request_is_annotated_with_what_it_brings_in(project, act):
    base = project.commit({"old.py": f"a = '{token(1)}'\n"})
    use_loopback_lanes(project)
    project.commit({"new.py": f"a = '{token()}'\n", "pip/__init__.py": "raise SystemExit('shadowed')\n"})
    run = act("check", "pull_request", {"number": 1, "pull_request": {"base": {"ref": "main", "sha": base}}})
    assert run.status == 1
    for words in (
        "::error file=new.py,line=1",
        "title=policy-loosened",
        "1 older finding",
        "### spillgate check",
    ):
        assert words in run.text
    assert "file=old.py" not in run.text
    assert token()[4:] not in run.text


def test_a_gated_agent_gets_the_bundle_and_its_tools(project, act):
    use_loopback_lanes(project)
    run = act("gated-agent")
    assert run.status == 0, run.text
    prompt = (EXAMPLES / "prompts/proofread.md").read_text()
    args = ["-p", "--tools", "Read,Edit", "--allowedTools", "Read,Edit"]
    assert run.agents == [{"args": args, "prompt": prompt, "files": ["docs/guide.md"]}]


def test_a_gated_agent_does_not_start_on_a_secret(project, act):
    project.write({"docs/setup.md": f"Use {token()}\n"})
    use_loopback_lanes(project)
    run = act("gated-agent")
    assert (run.status, run.agents, run.outputs["reason"]) == (0, [], "secret_stays_local")


def test_the_nightly_job_offloads_beside_images_and_test_keys(project, act, tmp_path):
    need("bwrap")
    held = {"docs/logo.png": b"\x89PNG\0\xff", "tests/tls.key": "made up\n", "tests/ci.txt": token()}
    project.write(held)
    use_loopback_lanes(project)
    run = act("nightly")
    assert (run.status, run.outputs["withheld"], len(run.posts["remote"])) == (0, "4", 1), run.text
    assert "docs/guide.md" in run.agents[0]["files"] and held.keys().isdisjoint(run.agents[0]["files"])
    project.git("apply", tmp_path / "home/patch/changes.patch")
    assert (project.root / "docs/guide.md").read_text() == "# The guide\n"


def test_fan_out(project, act):
    use_loopback_lanes(project)
    run = act("fan-out")
    assert run.status == 0, run.text
    remote, local = sorted(run.agents, key=lambda agent: len(agent["files"]))
    assert remote["files"] == ["docs/guide.md"]
    assert "customer fixtures" in local["prompt"]
    assert (len(run.posts["local"]), run.posts["remote"]) == (1, [])


def test_run_and_serve(project, act):
    use_loopback_lanes(project)
    run = act("run")
    assert run.status == 0, run.text
    assert (len(run.agents), len(run.posts["remote"]), run.posts["local"]) == (2, 2, [])
