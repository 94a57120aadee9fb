"""The files that docs/deployment.md gives."""

import subprocess
import sys

from remit.client import Client, Connection, Executor
from remit.gate import open_database
from tests.programs import program
from tests.server.harness import Site, served
from tests.server.nginx import FILES


def test_the_service_unit_is_well_formed(tmp_path):
    (unit := tmp_path / "remit@.service").write_text(FILES[unit.name].replace("/opt/remit/bin/remit", sys.executable))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and "remit@" not in done.stderr, done.stderr


def test_calls_go_on_through_the_proxy_when_one_server_is_killed(postgres_url, proxy):
    with served(postgres_url) as one, served(postgres_url) as other, open_database(postgres_url) as store:
        site, url, paid = Site(one.url, store), proxy(one, other), []
        bot, tools = site.deploy(), {"refund.create": lambda amount: paid.append(amount)}
        with Client(url, bot.agent.token) as client, Executor(url, bot.executor.token, tools) as executor:
            for amount in range(6):
                executor.execute(client.authorize("r1", "refund.create", {"amount": amount}))
                if amount == 2:
                    one.kill()
                    one.wait()
            assert (
                executor.report("r1", "context", source="web.fetch", content="word " * 400_000)["status"] == "allowed"
            )
        with Connection(url, site.auditor.token) as auditor:
            assert len(auditor.request("GET", "/platform/decisions?status=consumed")["decisions"]) == 6
    assert paid == [*range(6)]
