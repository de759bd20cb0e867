import os
import types

import pytest
from support import BIN, Scratch, Stub

KEPT_VARIABLES = ("PATH", "LANG", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR", "PATHEXT", "COMSPEC")
OUTER_ENVIRONMENT = dict(os.environ)


@pytest.fixture(scope="session")
def outer_environment():
    """The environment that pytest was started in, for installing packages."""
    return OUTER_ENVIRONMENT


@pytest.fixture(autouse=True, scope="session")
def clean_environment(tmp_path_factory):
    """No test sees the developer's keys, proxies, git settings or a CI's pull request."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name not in KEPT_VARIABLES and not name.startswith("PYTEST_"):
                patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("USERPROFILE", str(home))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("PATH", str(BIN), prepend=os.pathsep)
        yield


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path.resolve() / "repo")


@pytest.fixture
def stub():
    started = []

    def start(replies):
        started.append(Stub(replies))
        return started[-1]

    yield start
    for server in started:
        server.shutdown()
        server.server_close()


@pytest.fixture
def lanes(repo, stub):
    """A policy with a saturated local runtime and an open, reachable remote."""
    local = stub({"/status": (200, {"queue_depth": 5}), "*": (200, {"from": "local"})})
    remote = stub({"*": (200, {"from": "remote"})})
    keys = {
        "local": {"url": f"{local.url}/v1", "status_url": f"{local.url}/status"},
        "remote": {"url": f"{remote.url}/v1", "paths": ["**"]},
    }
    repo.policy(**keys)
    return types.SimpleNamespace(local=local, remote=remote, keys=keys)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and OUTER_ENVIRONMENT.get("SPILLGATE_NO_SKIPS"):
        report.outcome = "failed"
    return report
