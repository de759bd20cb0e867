"""Parking jobs while the remote is out of reach, and draining them, with real processes."""

import json
import os
import subprocess
import sys
import time

import pytest
from rig import AGENT, chat
from support import PUBLIC, SPILLGATE, token, wait_until

from spillgate.repo.git import Repo
from spillgate.state.queue import Queue

NOTE_RUN = "import os, sys, time; open(os.environ['RUNS'], 'a').write(sys.argv[1] + ' ')"
WAIT = f"{NOTE_RUN}\nfor _ in range(3000): os.path.exists(os.environ['RUNS'] + '.go') or time.sleep(0.02)"


class Backlog:
    def __init__(self, site):
        self.site = site
        self.repo = site.repo
        self.runs = site.repo.root.parent / "runs"
        self.runs.touch()
        self.env = {"RUNS": str(self.runs)}
        site.policy(offline_policy="local_queue")
        self.go_offline()

    def go_offline(self):
        self.site.remote.probe_status = 503

    def go_online(self):
        self.site.remote.probe_status = 200

    def park(self, *paths, code=NOTE_RUN, name="job", **options):
        job = ("--surface", "nightly", "--prompt", PUBLIC, "--format", "json")
        done = self.repo.run("run", *paths, *job, "--", sys.executable, "-c", code, name, **options)
        assert (done.returncode, done.stdout) == (75, "")
        return json.loads(done.stderr)["decision"]["id"]

    def drain(self, *args):
        return self.repo.run("queue", "drain", *args, env=self.env)

    def start_drain(self):
        quiet = subprocess.DEVNULL
        command = [SPILLGATE, "queue", "drain"]
        return subprocess.Popen(command, cwd=self.repo.root, env=os.environ | self.env, stderr=quiet)

    def states(self):
        return {job["id"]: job["state"] for job in self.repo.json("queue", "list")["jobs"]}

    def ran(self):
        return self.runs.read_text().split()

    def kept(self):
        return b"".join(path.read_bytes() for path in (self.repo.root / ".spillgate").iterdir())


@pytest.fixture
def backlog(site):
    backlog = Backlog(site)
    yield backlog
    backlog.runs.with_suffix(".go").touch()


def test_a_job_waits_until_it_can_start_and_then_runs_once(backlog):
    job = backlog.park(name="argument-text", env={"SOME_SETTING": "environment-value"})
    assert backlog.repo.ledger()[-1]["event"] == "parked"
    assert b"environment-value" not in backlog.kept()
    listed = backlog.repo.run("queue", "list").stdout
    assert job in listed and "argument-text" not in listed and PUBLIC not in listed

    assert backlog.drain().returncode == 0
    assert (backlog.states(), backlog.ran()) == ({job: "parked"}, [])
    backlog.go_online()
    assert [backlog.drain().returncode for _ in range(2)] == [0, 0]
    assert (backlog.states(), backlog.ran()) == ({}, ["argument-text"])
    assert PUBLIC.encode() not in backlog.kept()


def test_a_job_is_decided_afresh_on_the_files_as_they_are_now(backlog):
    backlog.repo.write({"docs/a.md": "Public.\n"})
    backlog.park("a.md", code=f"open('a.md')\n{AGENT}", name=json.dumps(chat()), cwd="docs")
    backlog.repo.write({"docs/a.md": token()})
    backlog.repo.root = backlog.repo.root.rename(backlog.repo.root.with_name("moved"))
    backlog.go_online()
    (job,) = backlog.repo.json("queue", "drain")["jobs"]
    assert (job["state"], job["decision"]["reason"]) == ("done", "secret_stays_local")
    assert job["requests"] == {"local": 1, "remote": 0}


def test_a_failed_job_stays_and_runs_again_only_by_name(backlog):
    failing = backlog.park(code=f"{NOTE_RUN}; sys.exit(4)", name="bad")
    backlog.park(name="good")
    backlog.go_online()
    assert backlog.drain().returncode == 1
    assert failing in backlog.drain().stderr
    assert (backlog.states(), backlog.ran()) == ({failing: "failed"}, ["bad", "good"])
    assert backlog.drain(failing).returncode == 1
    assert backlog.ran() == ["bad", "good", "bad"]


def test_concurrent_drains_run_each_job_once(backlog):
    for name in "abcd":
        backlog.park(code=WAIT, name=name)
    backlog.go_online()
    drains = [backlog.start_drain() for _ in range(3)]
    wait_until(lambda: len(backlog.ran()) == 3, 60)
    backlog.runs.with_suffix(".go").touch()
    assert [drain.wait(60) for drain in drains] == [0, 0, 0]
    assert (backlog.states(), sorted(backlog.ran())) == ({}, list("abcd"))


@pytest.mark.parametrize("ending", ["kill", "terminate"])
def test_an_interrupted_job_is_shown_and_not_run_again_unasked(backlog, ending):
    first, second = backlog.park(code=WAIT, name="first"), backlog.park(name="second")
    backlog.go_online()
    drain = backlog.start_drain()
    wait_until(backlog.ran, 60)
    assert backlog.states() == {first: "running", second: "parked"}
    assert backlog.repo.run("queue", "drop", first).returncode == 2
    getattr(drain, ending)()
    assert drain.wait(60) != 0
    assert backlog.states() == {first: "interrupted", second: "parked"}

    backlog.runs.with_suffix(".go").touch()
    backlog.drain()
    assert (backlog.states(), backlog.ran()) == ({first: "interrupted"}, ["first", "second"])
    assert backlog.drain(first).returncode == 0 and backlog.states() == {}


def test_wherever_a_drain_is_killed_no_job_is_lost_or_repeated(backlog):
    names = {backlog.park(name=name): name for name in "abcd"}
    backlog.go_online()
    # The delays only spread the kills; what is asserted holds wherever they land.
    for step in range(12):
        drain = backlog.start_drain()
        time.sleep(0.1 + step * 0.05)
        drain.kill()
        drain.wait()
    backlog.drain()
    left, ran = backlog.states(), backlog.ran()
    assert set(left.values()) <= {"interrupted"} and len(ran) == len(set(ran))
    assert {*ran, *map(names.get, left)} == set("abcd")


def test_drop_removes_jobs_and_their_text(backlog):
    first, second = backlog.park(), backlog.park()
    for mistake in ((), (first, "no-such-job")):
        assert backlog.repo.run("queue", "drop", *mistake).returncode == 2
    assert backlog.repo.json("queue", "drop", first) == {"dropped": [first]}
    assert backlog.repo.json("queue", "drop", "--all") == {"dropped": [second]}
    assert PUBLIC.encode() not in backlog.kept()


def test_a_queue_that_came_with_the_repository_is_not_run(backlog):
    backlog.park()
    backlog.repo.git("add", "--force", ".spillgate/queue.sqlite3")
    backlog.go_online()
    done = backlog.drain()
    assert (done.returncode, backlog.ran()) == (2, []) and "not trusted" in done.stderr


def test_a_damaged_queue_is_reported_and_left_as_it_is(repo):
    repo.write({".spillgate/queue.sqlite3": "damaged " * 100})
    done = repo.run("queue", "list")
    assert done.returncode == 2 and "cannot use .spillgate/queue.sqlite3" in done.stderr
    assert (repo.root / ".spillgate/queue.sqlite3").read_text() == "damaged " * 100


def test_many_processes_can_park_at_once(repo):
    code = (
        "import sys; from spillgate.repo.git import Repo; from spillgate.state.queue import Queue\n"
        "for n in range(10): Queue(Repo.find()).park(f'{sys.argv[1]}-{n}', b'{}')"
    )
    parkers = [subprocess.Popen([sys.executable, "-c", code, name], cwd=repo.root) for name in "abcd"]
    assert [parker.wait(60) for parker in parkers] == [0] * 4
    assert len(Queue(Repo(repo.root)).jobs()) == 40
