import shutil

import pytest
from support import PROJECT, TAG, Scratch

SHIPPED = ("pyproject.toml", "README.md", "LICENSE", "action.yml", ".pre-commit-hooks.yaml", "src", "action")


@pytest.fixture(scope="session")
def offline_pip():
    """Variables that make pip and uv install from the wheels that `make test` downloads."""
    wheels = PROJECT / ".venv/wheels"
    if not wheels.is_dir():
        pytest.skip("there are no wheels to install from; `make test` downloads them")
    pip = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels), "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    uv = {"UV_OFFLINE": "1", "UV_FIND_LINKS": str(wheels), "UV_PYTHON_DOWNLOADS": "never"}
    return pip | uv | {"VIRTUALENV_NO_PERIODIC_UPDATE": "1"}


@pytest.fixture(scope="session")
def release(tmp_path_factory, clean_environment):
    """The project as its users get it: a tagged repository, somewhere else."""
    copy = Scratch(tmp_path_factory.mktemp("release"))
    for name in SHIPPED:
        if (PROJECT / name).is_dir():
            shutil.copytree(PROJECT / name, copy.root / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(PROJECT / name, copy.root)
    copy.commit()
    copy.git("tag", TAG)
    return copy.root
