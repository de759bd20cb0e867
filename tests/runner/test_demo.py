"""`make demo`, with bubblewrap and without it."""

import os
import re
import subprocess
import sys

from support import BIN, PROJECT, need


def demo(path):
    command = [sys.executable, PROJECT / "examples/demo/run.py"]
    done = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_project_with_a_logo_and_a_password_offloads_in_the_sandbox():
    need("bwrap")
    shown = demo(os.environ["PATH"])
    (seen,) = re.findall("I can see (.*)", shown)
    assert "docs/rates.md" in seen and "logo" not in seen and "test_login" not in seen
    assert "answered by the remote lane" in shown and "1 file changed" in shown


def test_without_bubblewrap_it_says_so_and_shows_the_bundle(tmp_path):
    (tmp_path / "git").symlink_to(need("git"))
    shown = demo(f"{BIN}{os.pathsep}{tmp_path}")
    (bundled,) = re.findall("The bundle holds (.*)", shown)
    assert "bubblewrap is not installed" in shown and "rates.md" in bundled and "logo" not in bundled
