"""`spillgate run`, with and without --isolate."""

import json
import os
import signal
import subprocess
import sys
import tarfile
import threading

import pytest
from rig import AGENT, chat, tool_turn
from support import PUBLIC, SPILLGATE, token, wait_until

from spillgate.runner.child import Streams, run_child

JOB = ("--surface", "nightly", "--prompt", PUBLIC)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or a shell")


def python(code):
    return "--", sys.executable, "-c", code


def agent(*bodies):
    """Prints the lane of each request."""
    return *python(AGENT), *map(json.dumps, bodies)


def test_each_request_is_judged_and_counted(site):
    done = site.repo.run("run", *JOB, *agent(chat(), chat(token()), chat()))
    # These requests name no conversation, so the held one keeps the rest of the job local.
    assert (done.returncode, done.stdout.split()) == (0, ["remote", "local", "local"])
    assert done.stderr.endswith("requests: 2 local, 1 remote\n")
    first, *_, last = site.repo.ledger()
    assert (last["id"], last["event"], last["lane"], last["status"]) == (first["id"], "run", "remote", 0)


@pytest.mark.parametrize("veto", [("--secrets",), ("--offline",), ("--tool", "shell"), (".env",)], ids=str)
def test_a_job_vetoed_at_its_start_never_touches_the_remote(site, veto):
    site.repo.write({".env": "MODE=dev\n"})
    assert site.repo.run("run", *JOB, *veto, *agent(chat())).stdout.split() == ["local"]
    assert not site.remote.seen and not site.remote.probed


def test_a_split_job_keeps_its_prompt_local(site):
    done = site.repo.run("run", "--surface", "inline", "--prompt", PUBLIC, "--seconds", 5000, *agent(chat()))
    assert "split" in done.stderr and done.stdout.split() == ["local"]


def test_a_long_job_leaves_though_the_local_lane_is_idle(site):
    site.local.probes["/status"] = {"queue_depth": 0}
    assert site.repo.run("run", *JOB, "--seconds", 5000, *agent(chat())).stdout.split() == ["remote"]


def test_streams_and_exit_status_are_the_commands(site):
    code = "import sys; print(input()); print('aside', file=sys.stderr); sys.exit(3)"
    done = site.repo.run("run", *JOB, "--format", "json", *python(code), "--help", stdin="typed\n")
    aside, result = done.stderr.splitlines()
    assert (done.returncode, done.stdout, aside) == (3, "typed\n", "aside")
    assert json.loads(result)["requests"] == {"local": 0, "remote": 0} and json.loads(result)["status"] == 3


def test_a_prompt_on_standard_input_reaches_the_command_too(site):
    done = site.repo.run("run", *JOB[:2], "--prompt-file", "-", *python("print(input())"), stdin=PUBLIC)
    assert done.stdout == f"{PUBLIC}\n"


@posix_only
def test_a_signal_reaches_the_command(site):
    command = [SPILLGATE, "run", *JOB, *python("print('up', flush=True); input()")]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=site.repo.root, **pipes) as process:
        assert process.stdout.readline() == b"up\n"
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
        assert b"requests:" in process.stderr.read()


@posix_only
def test_a_signal_that_lands_on_another_thread_reaches_the_command(tmp_path):
    up = tmp_path / "up"
    command = python(f"import time; open({str(up)!r}, 'w'); time.sleep(30)")[1:]

    def signal_this_thread():
        wait_until(up.exists)
        signal.pthread_kill(threading.get_ident(), signal.SIGUSR2)

    threading.Thread(target=signal_this_thread).start()
    assert run_child(command, tmp_path, os.environ, Streams()).status == 128 + signal.SIGUSR2


@posix_only
def test_ctrl_c_at_a_terminal_reaches_the_command_once(site):
    code = """if True:
        import os, signal
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGUSR1})
        signal.alarm(60)
        print("up", flush=True)
        signal.sigwait({signal.SIGINT})
        os.kill(os.getppid(), signal.SIGUSR1)
        signal.sigwait({signal.SIGUSR1})
        print("again" if signal.sigpending() else "once")
    """
    keyboard, terminal = os.openpty()
    at_terminal = f"import os, sys; out = os.dup(1); os.login_tty({terminal}); os.dup2(out, 1)"
    start = python(f"{at_terminal}; os.execv(sys.argv[1], sys.argv[1:])")[1:]
    command = [*start, SPILLGATE, "run", *JOB, *python(code)]
    with subprocess.Popen(
        command, cwd=site.repo.root, stdout=subprocess.PIPE, pass_fds=[terminal]
    ) as process:
        assert process.stdout.readline() == b"up\n"
        os.write(keyboard, b"\x03")
        assert (process.stdout.readline(), process.wait(60)) == (b"once\n", 0)
    os.close(keyboard)
    os.close(terminal)


def test_what_has_nowhere_to_run_is_not_started(site):
    assert site.repo.run("run", *JOB, "--secrets", "--no-local", *python("print(1)")).returncode == 75
    del site.local.probes["/status"]
    done = site.repo.run("run", *JOB, *python("print(1)"))
    assert (done.returncode, done.stdout) == (75, "") and "not started" in done.stderr


def test_a_missing_command_is_a_clear_error(site):
    assert site.repo.run("run", *JOB).returncode == 2
    done = site.repo.run("run", *JOB, "--", "no-such-program")
    assert done.returncode == 127 and "cannot start the command" in done.stderr


def test_a_bundle_is_written_only_for_what_may_leave(site):
    bundle = site.repo.root.parent / "job.tar.gz"
    site.repo.run("run", *JOB, "--bundle", bundle, *python(""))
    with tarfile.open(bundle) as archive:
        assert "prompt.txt" in archive.getnames()
    site.repo.run("run", *JOB, "--secrets", "--bundle", bundle, *python(""))
    assert not bundle.exists()


@pytest.fixture
def monorepo(site):
    site.policy(remote={"paths": ["docs/**"]})
    site.repo.commit({"docs/a.md": b"one\r\n", "docs/old.md": "old\n", "src/price.py": "private = 1\n"})
    site.repo.write({".gitignore": "*.log\n"})
    return site


def test_under_a_narrow_allowlist_only_an_isolated_command_offloads(monorepo):
    reads_real = tool_turn({"path": str(monorepo.repo.root / "src/price.py")})
    requests = agent(chat(), tool_turn({"path": "docs/a.md"}), reads_real)
    assert monorepo.repo.run("run", "docs", *JOB, *requests).stdout.split() == ["local"] * 3
    isolated = monorepo.repo.run("run", "docs", *JOB, "--isolate", *requests)
    assert isolated.stdout.split() == ["remote", "remote", "local"]


def test_an_isolated_command_sees_only_cleared_files_and_hands_back_a_patch(monorepo):
    repo = monorepo.repo
    code = """if True:
        import os, pathlib, subprocess
        print(os.getcwd(), *os.listdir(), flush=True)
        subprocess.run(["git", "log", "--all", "--name-only", "--format="])
        pathlib.Path("docs/a.md").write_bytes(b"two\\r\\n")
        subprocess.run(["git", "commit", "-qam", "Edit"], check=True)
        pathlib.Path("docs/new.bin").write_bytes(b"\\0\\1")
        pathlib.Path("noise.log").write_text("ignored")
        os.remove("docs/old.md")
    """
    hook = {"GIT_DIR": str(repo.root / ".git")}
    done = repo.run("run", "docs", *JOB, "--isolate", "--format", "json", *python(code), env=hook)
    copy, *seen = done.stdout.split()
    assert sorted(seen) == [".git", "docs", "docs/a.md", "docs/old.md"] and not os.path.exists(copy)
    assert repo.git("status", "--short") == "?? .gitignore"

    repo.git("apply", json.loads(done.stderr)["patch"])
    changed = {path.name: path.read_bytes() for path in (repo.root / "docs").iterdir()}
    assert changed == {"a.md": b"two\r\n", "new.bin": b"\0\1"} and not (repo.root / "noise.log").exists()


def test_a_named_patch_replaces_an_older_one_even_when_nothing_changed(monorepo):
    patch = monorepo.repo.root.parent / "out.patch"
    patch.write_text("stale")
    assert monorepo.repo.run("run", "docs", *JOB, "--isolate", "--patch", patch, *python("")).returncode == 0
    assert patch.read_text() == ""


def test_isolate_does_not_start_on_files_that_were_not_cleared(monorepo):
    done = monorepo.repo.run("run", "docs", "src", *JOB, "--isolate", *python("print(1)"))
    assert (done.returncode, done.stdout) == (75, "") and "--withhold" in done.stderr


def test_work_that_cannot_become_a_patch_is_kept(monorepo, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    code = f"import os; open('docs/new.md', 'w').write('work'); os.rmdir({str(out)!r})"
    options = ("--isolate", "--patch", out / "x.patch")
    done = monorepo.repo.run("run", "docs", *JOB, *options, *python(code), env={"TMPDIR": str(tmp_path)})
    assert done.returncode == 2 and "the work is kept in" in done.stderr
    assert [path.read_text() for path in tmp_path.glob("spillgate-kept-*/work/docs/new.md")] == ["work"]


def test_a_command_in_the_checkout_does_not_offload_when_only_its_bundle_was_cleared(site):
    site.repo.commit({"a.md": "Notes\n"})
    run = ("run", ".", *JOB, "--withhold", "--bundle", "../job.tar.gz", *agent(chat()))
    assert site.repo.run(*run).stdout.split() == ["remote"]
    site.repo.commit({"keys.txt": token()})
    done = site.repo.run(*run)
    assert done.stdout.split() == ["local"] and "only the bundle was cleared" in done.stderr
