"""A real server for hosts to use, with an approver who answers whatever reaches its queue."""

import threading

import pytest

import remit
from tests.server.harness import threaded_site


class Served:
    """One agent on a server. `approver` gets each waiting call's reasons, and says yes, no or `None` (not yet)."""

    def __init__(self, site, ruleset, **settings):
        self.site, self.url, self.approver, self.note = site, site.url, None, ""
        self.agent = site.deploy(plan=remit.load(ruleset).to_json(), **{"actor": None, **settings})
        self.environment = {
            "REMIT_AGENT_TOKEN": self.agent.agent.token,
            "REMIT_EXECUTOR_TOKEN": self.agent.executor.token,
        }
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._answer)
        self._thread.start()

    def records(self, **filters):
        query = "&".join(
            f"{key}={value}" for key, value in {"agent": self.agent.id, "order": "oldest", **filters}.items()
        )
        return self.site.approver(f"GET /platform/decisions?{query}")["decisions"]

    def _answer(self):
        while not self._stopped.wait(0.03):
            for record in self.records(status="pending", kind="tool_call") if self.approver else ():
                answer = self.approver("; ".join(finding["message"] for finding in record["findings"]))
                if answer is not None:
                    route = f"POST /platform/decisions/{record['id']}/{'approve' if answer else 'reject'}"
                    self.site.approver.send(route, {"note": self.note})

    def stop(self):
        self._stopped.set()
        self._thread.join()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with threaded_site(tmp_path_factory.mktemp("server") / "remit.db") as site:
        yield site


@pytest.fixture
def serve(site, monkeypatch):
    """`serve(ruleset)` publishes it as a new agent, and puts its keys in the environment."""
    started = []

    def serve(ruleset, **settings):
        started.append(Served(site, ruleset, **settings))
        for name, token in started[-1].environment.items():
            monkeypatch.setenv(name, token)
        return started[-1]

    yield serve
    for each in started:
        each.stop()
