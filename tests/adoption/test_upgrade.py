"""What version 0.1.0 stored opens whole. That version is taken from git, and writes the files itself."""

import io
import json
import subprocess
import sys
import tarfile

import pytest
from rig import chat
from support import PROJECT, PUBLIC, token

RELEASED = "df959aa"
JOB = ("docs", "--surface", "nightly", "--prompt", PUBLIC)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """The variables under which the `spillgate` command is the released one."""
    archive = subprocess.run(["git", "archive", RELEASED, "src"], cwd=PROJECT, capture_output=True)
    if archive.returncode:
        pytest.skip("this clone lacks the released commit")
    folder = tmp_path_factory.mktemp("released")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return {"PYTHONPATH": str(folder / "src")}


@pytest.fixture
def project(site, released):
    site.repo.commit({"docs/a.md": "# A\n", "docs/run.sh": "#!/bin/sh\n"})
    assert "release" not in site.repo.run("--help", env=released).stdout
    return site.repo


def test_a_policy_that_init_wrote(repo, site, released):
    (repo.root / "turn_deadline.json").unlink()
    repo.commit({"docs/a.md": "# A\n", "deploy/tls.key": "x\n"})
    lanes = ("--local", f"{site.local.url}/v1", "--model", "near", "--remote", f"{site.remote.url}/v1")
    assert repo.run("init", *lanes, "--remote-path", "docs/**", env=released).returncode == 0
    repo.commit()
    assert repo.findings() == repo.findings(env=released)
    for path, lane in (("docs", "remote"), ("deploy", "local"), ("turn_deadline.json", "local")):
        job = ("route", path, "--surface", "nightly", "--no-local")
        assert repo.json(*job)["lane"] == repo.json(*job, env=released)["lane"] == lane


def test_a_ledger(project, released):
    project.run("route", *JOB, env=released)
    project.run("route", "--surface", "sidebar", "--prompt", token(), env=released)
    project.run("run", *JOB, "--", sys.executable, "-c", "", env=released)
    written = project.ledger()
    project.run("route", *JOB)
    summary = project.json("audit")
    assert (summary["decisions"], summary["damaged_lines"], len(written)) == (4, 0, 4)
    for record in written:
        story = project.json("audit", record["id"])
        read = story["outcomes"][0] if "event" in record else story["decision"]
        for finding, same in zip(record.pop("findings", ()), read.get("findings", ()), strict=True):
            assert finding.items() <= same.items()
        assert record.items() <= read.items()


def test_a_queue(project, site, released):
    site.policy(offline_policy="local_queue")
    project.commit()
    listing = site.remote.probes.pop("/v1/models")
    code = "import sys; open('docs/a.md', 'a').write(sys.stdin.read())"
    job = ("docs", "--surface", "nightly", "--prompt-file", "-", "--isolate", "--patch", "../out.patch")
    assert (
        project.run("run", *job, "--", sys.executable, "-c", code, stdin=PUBLIC, env=released).returncode
        == 75
    )
    assert project.json("queue", "list") == project.json("queue", "list", env=released)
    site.remote.probes["/v1/models"] = listing
    assert [job["state"] for job in project.json("queue", "drain")["jobs"]] == ["done"]
    assert f"+{PUBLIC}" in (project.root.parent / "out.patch").read_text()


def test_a_bundle_keeps_its_members_and_its_manifest(project, released):
    def sealed(env):
        assert project.run("route", *JOB, "--bundle", "../out.tar.gz", env=env).returncode == 0
        with tarfile.open(fileobj=io.BytesIO((project.root.parent / "out.tar.gz").read_bytes())) as bundle:
            members = {each.name: (each.mode, bundle.extractfile(each).read()) for each in bundle}
        return json.loads(members.pop("manifest.json")[1]), members

    (old_manifest, old_members), (manifest, members) = sealed(released), sealed({})
    assert members == old_members
    assert old_manifest.items() <= manifest.items()


def test_conversation_marks_and_the_remotes_state(project, site, released):
    site.remote.script = lambda reply: reply.whole({"id": "resp_1", "object": "response", "output": []})
    old = site.serve(env=released)
    assert old.ask(chat(token()), headers={"session-id": "marked"}).lane == "local"
    assert old.ask({"model": "m", "input": PUBLIC}, "/v1/responses").lane == "remote"
    old.stop()
    for _ in ("as it was left", "after git clean"):
        new = site.serve()
        assert new.ask(chat(), headers={"session-id": "marked"}).ruling == ("local", "pinned_local")
        assert new.ask(chat(), headers={"session-id": "other"}).lane == "remote"
        follow_up = {"model": "m", "input": PUBLIC, "previous_response_id": "resp_1"}
        assert new.ask(follow_up, "/v1/responses").ruling == ("remote", "pinned_remote")
        new.stop()
        project.git("clean", "-xfdq")
