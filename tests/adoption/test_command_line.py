import os
import re
import subprocess
import sys

import pytest
from support import PUBLIC, SPILLGATE, TAG, need, token

from spillgate.cli import COMMANDS


@pytest.mark.parametrize("name", COMMANDS)
def test_help_shows_an_example(repo, name):
    assert f"spillgate {name}" in repo.run(name, "--help").stdout.partition("Example")[2]


def test_completion(repo):
    def complete(words):
        env = {
            "_SPILLGATE_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        return repo.run(env=env).stdout.split()

    assert complete("spillgate ch") == ["plain,check"]
    assert complete("spillgate check --only se") == ["plain,secrets"]
    assert complete("spillgate explain remote-m") == ["plain,remote-model", "plain,remote-mcp"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_colour_on_a_terminal(repo, env, coloured):
    ours, theirs = os.openpty()
    subprocess.run([SPILLGATE, "check"], cwd=repo.root, stdout=theirs, env=os.environ | env)
    shown = os.read(ours, 4096)
    assert (b"policy-missing" in shown, b"\x1b[" in shown) == (True, coloured)
    os.close(ours)
    os.close(theirs)


def test_a_closed_pipe_is_quiet_and_no_offload(repo, lanes):
    reading, writing = os.pipe()
    os.close(reading)
    command = [SPILLGATE, "route", "--surface", "nightly", "--prompt", PUBLIC]
    done = subprocess.run(command, cwd=repo.root, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.returncode != 0
    assert b"Traceback" not in done.stderr


def test_another_locale(repo):
    repo.policy()
    repo.stage({"\u5bc6\u7801.py": f"# \u5bc6\u7801\na = '{token()}'\n"})
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": "cp1252"}
    for args in ([], ["--staged"]):
        assert ".py:2:6: error secret-committed" in repo.run("check", *args, env=env).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_main_job_runs_when_installed(repo, lanes, release, offline_pip, tmp_path, source):
    def uv(*args):
        subprocess.run([need("uv"), "--quiet", *args], env=os.environ | offline_pip, cwd=tmp_path, check=True)

    uv("venv", "--python", sys.executable)
    if source == "wheel":
        uv("build", "--wheel", "--python", sys.executable, "--out-dir", ".", release)
    uv(
        "pip",
        "install",
        *(tmp_path.glob("*.whl") if source == "wheel" else [f"git+{release.as_uri()}@{TAG}"]),
    )
    assert list(tmp_path.glob(".venv/**/spillgate/py.typed"))
    (program,) = tmp_path.glob(".venv/[bS]*/spillgate*")

    def run(*args):
        return subprocess.run([program, *args], cwd=repo.root, capture_output=True, text=True)

    repo.stage({".aider.conf.yml": "model: gpt-4o\n"})
    assert "remote-default" in run("check", "--staged").stdout
    assert run("route", "--surface", "nightly", "--prompt", PUBLIC).returncode == 0
    assert "secret_stays_local" in run("route", "--surface", "nightly", "--prompt", token()).stdout
    without_extra = run("serve")
    assert (without_extra.returncode, without_extra.stderr.count("\n")) == (2, 1)
    assert "[router]" in without_extra.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
@pytest.mark.parametrize("megabytes", [64, 128])
@pytest.mark.parametrize("command", ["check --staged", "classify .", "route . --surface nightly"])
def test_a_cap_on_memory_is_named(repo, lanes, command, megabytes):
    repo.stage({"large.txt": "an ordinary line,\\n with an escape\n" * 1_500_000})
    script = f"ulimit -v {megabytes * 1000}; exec spillgate {command}"
    done = subprocess.run(["bash", "-c", script], cwd=repo.root, capture_output=True, text=True, timeout=120)
    assert done.returncode in (1, 2)
    assert re.search("out.of.memory", done.stdout + done.stderr), done.stdout + done.stderr


def test_no_summary_is_cut_short(repo):
    assert [line for line in repo.run("--help").stdout.splitlines()[1:] if line.endswith("...")] == []
