import os
import subprocess
import types
import urllib.request

import pytest
from support import BIN, Scratch, Stub, free_port, need, wait_until

from spillgate.policy.load import loaded_patterns

KEPT_VARIABLES = (
    "PATH",
    "LANG",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "TMPDIR",
    "PATHEXT",
    "COMSPEC",
    "SPILLGATE_AGENTS",
)
SKIPS_FAIL = bool(os.environ.get("SPILLGATE_NO_SKIPS"))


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


@pytest.fixture(autouse=True)
def no_earlier_patterns():
    """Or one test's policy would mask the output of the next."""
    loaded_patterns.clear()


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path.resolve() / "repo")


@pytest.fixture
def site(repo):
    from rig import Site

    site = Site(repo)
    yield site
    site.stop()


@pytest.fixture
def stub():
    started = []

    def start(replies, tls=None):
        started.append(Stub(replies, tls=tls))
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


@pytest.fixture
def llama(tmp_path):
    """Starts real llama-servers, each with one slot. Later flags override these."""
    from tiny_model import write_tiny_model

    program, model, started = need("llama-server"), tmp_path / "tiny.gguf", []
    write_tiny_model(model)

    def start(*flags):
        port = free_port()
        command = [program, "--model", model, "--host", "127.0.0.1", "--port", port, "--offline", "--metrics"]
        command += ["--threads", 1, "--threads-http", 32, "--parallel", 1, "--ctx-size", 32768, *flags]
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        started.append(process)
        url = f"http://127.0.0.1:{port}"
        wait_until(lambda: _answers(f"{url}/health"), 60)
        return types.SimpleNamespace(url=url, process=process)

    yield start
    for process in started:
        process.kill()
        process.wait()


def _answers(url):
    try:
        with urllib.request.urlopen(url, timeout=5):
            return True
    except OSError:
        return False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and SKIPS_FAIL:
        report.outcome = "failed"
    return report
