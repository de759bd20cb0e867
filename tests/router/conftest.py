import pytest
from router.rig import Site


@pytest.fixture
def site(repo):
    site = Site(repo)
    yield site
    site.stop()
