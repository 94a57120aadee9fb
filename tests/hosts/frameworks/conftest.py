import pytest


@pytest.fixture
def start(ruleset):
    return lambda host, **options: host(ruleset, store="memory:", **options)
