import json
from importlib.metadata import PathDistribution

import pytest
from support import token

from spillgate.setup import install_source

COMMIT = "0123abcd" * 5
PLACEHOLDER = ("https://github.com/your-org/spillgate", "your-org/spillgate@v9.1.0")


@pytest.fixture
def installed_from(tmp_path, monkeypatch):
    def source(record):
        (tmp_path / "METADATA").write_text("Name: spillgate\nVersion: 9.1.0\n")
        (tmp_path / "direct_url.json").write_text(json.dumps(record))
        monkeypatch.setattr(install_source, "distribution", lambda _: PathDistribution(tmp_path))
        found = install_source.install_source()
        return found.url, found.action

    return source


def vcs(url, revision="v9.1.0"):
    return {"url": url, "vcs_info": {"vcs": "git", "commit_id": COMMIT, "requested_revision": revision}}


@pytest.mark.parametrize(
    "record",
    [
        vcs("https://github.com/acme/gate.git"),
        vcs(f"https://me:{token()}@github.com/acme/gate?key={token(1)}"),
        vcs("ssh://git@github.com/acme/gate.git"),
        {"url": "https://github.com/acme/gate/archive/refs/tags/v9.1.0.tar.gz", "archive_info": {}},
    ],
    ids=range(4),
)
def test_a_repository_on_github(installed_from, record):
    assert installed_from(record) == ("https://github.com/acme/gate", "acme/gate@v9.1.0")


def test_a_branch_becomes_its_commit(installed_from):
    assert installed_from(vcs("https://github.com/acme/gate", "main"))[1] == f"acme/gate@{COMMIT}"


def test_another_host_serves_the_hook_but_not_the_action(installed_from):
    url = "https://git.example.com:8443/tools/gate"
    assert installed_from(vcs(url)) == (url, PLACEHOLDER[1])


def test_a_clone_stands_for_its_origin(installed_from, repo):
    record = {"url": repo.root.as_uri(), "dir_info": {}}
    assert installed_from(record) == PLACEHOLDER
    repo.git("remote", "add", "origin", "git@github.com:acme/gate.git")
    assert installed_from(record)[1] == "acme/gate@v9.1.0"


@pytest.mark.parametrize(
    "record", [{}, [], {"url": "https://files.example.com/a.whl"}, vcs("file:///srv/gate")]
)
def test_otherwise_the_placeholder_stays(installed_from, record):
    assert installed_from(record) == PLACEHOLDER
