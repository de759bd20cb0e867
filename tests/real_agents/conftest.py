"""These tests run only when SPILLGATE_AGENTS names the folder that install.sh filled."""

import os
from pathlib import Path

import pytest
from real_agents.namespace import leave_the_network
from real_agents.stage import Stage

# Read now, because the tests themselves get an emptied environment.
AGENTS = os.environ.get("SPILLGATE_AGENTS") and Path(os.environ["SPILLGATE_AGENTS"]).resolve()
collect_ignore_glob = [] if AGENTS else ["test_*.py"]


def pytest_configure():
    # With -n, the workers are started inside the namespace.
    if AGENTS and "PYTEST_IN_NAMESPACE" not in os.environ:
        leave_the_network()
        os.environ["PYTEST_IN_NAMESPACE"] = "1"


@pytest.fixture
def stage(tmp_path):
    stage = Stage(tmp_path.resolve(), AGENTS)
    yield stage
    stage.stop()
