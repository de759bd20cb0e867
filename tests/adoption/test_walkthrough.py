"""The commands of the README's start and of the walkthrough, run as they are written."""

import os
import re
import subprocess

import pytest
from support import PROJECT, need, random_text

# It stands in for Claude Code; tests/real_agents runs the real one in the sandbox.
AGENT = """#!/usr/bin/env python3
import json, os, pathlib, urllib.request
files = {str(path): path.read_text() for path in pathlib.Path().glob("[dt]*/*")}
message = {"role": "user", "content": json.dumps(files)}
body = json.dumps({"model": "m", "max_tokens": 9, "messages": [message]}).encode()
url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
urllib.request.urlopen(urllib.request.Request(url, body, {"Content-Type": "application/json"}))
pathlib.Path("docs/guide.md").write_text("The guide.\\n")
"""
REPLY = {"type": "message", "content": [], "usage": {"input_tokens": 1234, "output_tokens": 5}}


@pytest.fixture
def follow(repo, stub, tmp_path):
    need("bwrap")
    remote = stub({"/v1/messages": (200, REPLY), "*": (200, {"data": []})})
    agent = tmp_path / "agent/bin/claude"
    agent.parent.mkdir(parents=True)
    agent.write_text(AGENT)
    agent.chmod(0o755)
    password = "Zq7" + random_text(14)
    repo.commit(
        {
            "docs/guide.md": "Teh guide.\n",
            "docs/logo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
            "tests/test_login.py": f'password = "{password}"\n',
        }
    )
    env = {"PATH": f"{agent.parent}{os.pathsep}{os.environ['PATH']}", "SPILLGATE_REMOTE_API_KEY": "stand-in"}

    def follow(script):
        # With --local, init looks for no runtime on this machine's ports.
        script = script.replace(
            "--remote https://api.anthropic.com", f"--local {remote.url} --remote {remote.url}"
        )
        done = subprocess.run(
            ["bash", "-ec", script], cwd=repo.root, env=os.environ | env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        (sent,) = [body.decode() for _, path, _, body in remote.requests if path == "/v1/messages"]
        assert "Teh guide" in sent and password not in sent
        assert (repo.root / "docs/guide.md").read_text() == "The guide.\n"
        return done

    return follow


def commands(page):
    return "".join(re.findall(r"(?s)```sh\n(.*?)```", (PROJECT / page).read_text(encoding="utf-8")))


def test_the_readme(follow):
    _install, _change_folder, *lines = commands("README.md").splitlines()
    follow("\n".join(lines))


def test_the_walkthrough(repo, follow):
    done = follow(commands("docs/walkthrough.md"))
    assert done.stderr.startswith("spillgate: remote (local_cold)") and "2 files withheld" in done.stderr
    assert re.search(r"remote +1,234 in", done.stdout)
    assert repo.json("route", ".", "--surface", "nightly", "--no-local")["lane"] == "remote"
