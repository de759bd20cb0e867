import os
import subprocess

import pytest
from support import wait_until

from spillgate.repo.changes import Changes

PATHS = ("a/", "a/b/", "a/b/file", "link/", "link/inner/", "missing")


@pytest.fixture(params=["polling", "watching"])
def changed_by(request, tmp_path):
    """Runs a shell command beside tracked paths, and gives those that are then said to have changed."""
    setup = "mkdir -p a/b one/inner two/inner; echo 1 > a/b/file; ln a/b/file hard; ln -s one link"
    subprocess.run(setup, shell=True, cwd=tmp_path, check=True)

    def settled():
        changes = Changes()
        if request.param == "watching":
            changes.watch()
        for path in PATHS:
            changes.track(f"{tmp_path}/{path}", even_if_missing=True)
        return None if changes.take() else changes

    def run(command, then=lambda changes: None):
        changes = wait_until(settled)
        subprocess.run(command, shell=True, cwd=tmp_path, check=True)
        then(changes)
        return {path.removeprefix(f"{tmp_path}/") for path in changes.take()}

    return run


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat a/b/file; ls -R", set()),
        ("touch a/b/new", {"a/b/"}),
        ("echo 2 > a/b/file", {"a/b/file"}),
        ("echo 2 > hard", {"a/b/file"}),
        ("echo 2 > draft; mv draft a/b/file", {"a/b/", "a/b/file"}),
        ("touch missing", {"missing"}),
        ("mv a old; mkdir -p a/b", {"a/", "a/b/", "a/b/file"}),
        ("ln -sfn two link", {"link/", "link/inner/"}),
    ],
)
def test_a_change_is_known_at_once(changed_by, command, expected):
    assert changed_by(command) == expected


def test_a_forked_process_takes_no_change_from_its_parent(changed_by):
    def in_a_child(changes):
        if (pid := os.fork()) == 0:
            os._exit(len(changes.take()))
        assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == 1

    assert len(changed_by("touch a/b/new", in_a_child)) == 1
