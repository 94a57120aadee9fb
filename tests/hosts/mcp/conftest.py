from contextlib import ExitStack

import pytest

from tests.hosts.mcp.sites import NEW, OLD
from tests.hosts.mcp.wires import Wires


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda *args, **vouched: stack.enter_context(Wires(*args, **vouched))


@pytest.fixture
def wires(guard, connect):
    return connect(guard.gate)


@pytest.fixture(params=[OLD, NEW])
def version(request, monkeypatch):
    monkeypatch.setattr("mcp.client.session.LATEST_HANDSHAKE_VERSION", OLD)  # The SDK has no option for it.
    return request.param
