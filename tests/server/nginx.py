"""nginx in front of two servers, ending TLS, as docs/deployment.md sets it up."""

import os
import socket
import ssl
import subprocess
import time
from contextlib import suppress

import pytest

from tests.docs.test_examples import FENCE, ROOT
from tests.programs import program

PAGE = (ROOT / "docs/deployment.md").read_text(encoding="utf-8")
FILES = {file: text for _, _, file, _, text in FENCE.findall(PAGE)}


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
