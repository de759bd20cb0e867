import pytest
from support import need, token


@pytest.fixture
def project(site):
    """A repository to sandbox, with one file to withhold."""
    need("bwrap")
    ignored = ".env\n.venv\nnode_modules\n__pycache__\n"
    site.repo.commit({"src/app.py": "one\n", "keys.txt": token(), ".gitignore": ignored})
    return site.repo
