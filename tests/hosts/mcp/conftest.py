from contextlib import ExitStack

import pytest

from tests.hosts.mcp.wires import Wires


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda *args, **vouched: stack.enter_context(Wires(*args, **vouched))


@pytest.fixture
def wires(guard, connect):
    return connect(guard.gate)
