import pytest

from tests.postgres import postgres_url  # noqa: F401
from tests.server.harness import threaded_site
from tests.server.nginx import certificate, proxy  # noqa: F401


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server for a module. Agents share nothing, so each test deploys its own."""
    with threaded_site(tmp_path_factory.mktemp("server") / "remit.db") as site:
        yield site


@pytest.fixture
def fresh_site(tmp_path):
    with threaded_site(tmp_path / "remit.db") as site:
        yield site


@pytest.fixture
def bot(site):
    return site.deploy()
