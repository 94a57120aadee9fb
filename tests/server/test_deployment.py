"""The files that docs/deployment.md gives."""

import os
import socket
import ssl
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from remit.client import Client, Connection, Executor
from remit.gate import open_database
from tests.docs.test_examples import FENCE, ROOT
from tests.programs import program
from tests.server.harness import Site, served

PAGE = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
FILES = {file: text for _, _, file, _, text in FENCE.findall(PAGE)}


def test_the_service_unit_is_well_formed(tmp_path):
    (unit := tmp_path / "remit@.service").write_text(FILES[unit.name].replace("/opt/remit/bin/remit", sys.executable))
    done = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and "remit@" not in done.stderr, done.stderr


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    command = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    )
    more = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *command.split(), *more], cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv(ssl.get_default_verify_paths().openssl_cafile_env, str(tmp_path / "cert.pem"))


@pytest.fixture
def proxy(tmp_path, certificate):
    """Starts nginx in front of two servers, and gives its URL."""
    nginx, started = program("nginx"), []

    def start(*servers):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        text = FILES["remit.conf"].replace("443", f"127.0.0.1:{port}").replace("/etc/remit", str(tmp_path))
        for written, server in zip(("127.0.0.1:8471;", "127.0.0.1:8472;"), servers, strict=True):
            text = text.replace(written, f"{server.url.removeprefix('http://')};")
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        main = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {folders} {text} }}"
        (tmp_path / "nginx.conf").write_text(f"user root; {main}" if os.geteuid() == 0 else main)
        started.append(process := subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]))
        while process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
                return f"https://127.0.0.1:{port}"
            time.sleep(0.01)
        pytest.fail("nginx did not start")

    yield start
    for process in started:
        process.kill()
        process.wait()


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
