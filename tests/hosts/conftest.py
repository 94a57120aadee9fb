import pytest

from remit.hosts.guard import Guard
from tests.cli.conftest import command  # noqa: F401
from tests.hosts import shop
from tests.hosts.serving import serve, site  # noqa: F401


@pytest.fixture(autouse=True)
def scratch_home(tmp_path, monkeypatch):
    """No test touches real settings or state, and no framework sends a trace."""
    for name in ("XDG_STATE_HOME", "CLAUDE_PROJECT_DIR", "CLAUDE_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setenv("LANGCHAIN_TRACING_V2", "false")
    monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ruleset(tmp_path):
    return shop.write_ruleset(tmp_path)


@pytest.fixture
def guard(ruleset):
    return Guard(ruleset, "memory:")
