"""The resident process: it answers as the hook itself would, and its absence or death changes no verdict."""

import fcntl
import os
import signal
import socket
import subprocess
import sys
import time

import pytest

from remit.hosts.hooks import client, resident
from tests.hosts import shop
from tests.hosts.drivers import hook
from tests.hosts.hooks.test_claude_code import SILENT, after, before, refund, verdict

pytestmark = pytest.mark.skipif(os.name != "posix", reason="there is a resident process only on POSIX")


@pytest.fixture
def process(ruleset, monkeypatch):
    started, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *words, **options: started.append(popen(*words, **options)))
    monkeypatch.setattr(client, "_READY_SECONDS", 30)
    monkeypatch.delenv("REMIT_HOOK_RESIDENT")
    try:
        assert hook(before("send", "first", to="ada"), ruleset) == SILENT
        assert started == []
        assert hook(before("send", "second", to="ada"), ruleset) == SILENT
        resident.start()  # One is running, so this starts none.
        monkeypatch.setattr(subprocess, "Popen", popen)
        monkeypatch.setattr(resident, "start", lambda: None)
        [only] = started
        yield only
    finally:
        for each in started:
            each.kill()
            each.wait()


def test_it_sees_each_edit_and_environment_and_ends_with_its_socket(process, ruleset, tmp_path, monkeypatch):
    monkeypatch.setattr("remit.cli.commands.hook.answer_here", None)
    assert [verdict(hook(refund(amount, "a"), ruleset)) for amount in (1, 150, 900)] == [None, "ask", "deny"]
    shop.write_ruleset(tmp_path, shop.RULES.replace("> 500", "> 5"))
    assert verdict(hook(refund(9, "b"), ruleset)) == "deny"

    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(tmp_path))
    hook(after(before("fetch", page="x"), "hello"), ruleset)
    assert verdict(hook(before("send", "c", to="ada"), ruleset)) == "deny"
    for file in (tmp_path / "home").rglob("hosts.db*"):
        file.unlink()
    assert hook(before("send", "d", to="ada"), ruleset) == SILENT

    assert os.stat(os.path.dirname(client.socket_path())).st_mode & 0o077 == 0
    os.remove(client.socket_path())
    assert process.wait(20) == 0


def test_a_lost_reply_a_stall_and_a_death_change_no_verdict(process, ruleset, monkeypatch):
    def unnamed_refund():
        return verdict(hook({**refund(100, ""), "tool_use_id": None}, ruleset))

    with monkeypatch.context() as patch:
        receive = client.receive
        patch.setattr(client, "receive", lambda connection: receive(connection)[:3])
        assert unnamed_refund() is None  # Decided twice, and charged once.
    monkeypatch.setattr(client, "_READY_SECONDS", 0.05)
    process.send_signal(signal.SIGSTOP)
    assert unnamed_refund() is None
    process.kill()
    process.wait()
    assert [unnamed_refund(), unnamed_refund()] == [None, "deny"]
    with open(f"{client.socket_path()}.lock") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # So the next hook starts another.


def test_a_folder_that_others_can_enter_is_not_used(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run").chmod(0o770)
    with pytest.raises(PermissionError):
        client.at_socket(print, str(tmp_path / "run" / "socket"))


@pytest.mark.parametrize("why", ["idle", "upgraded"])
def test_it_ends_by_itself(tmp_path, monkeypatch, why):
    listener, caller = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    client.at_socket(listener.bind, path := str(tmp_path / "socket"))
    listener.listen()
    monkeypatch.setattr(client, "socket_path", lambda: path)
    monkeypatch.setattr(resident, "_POLL_SECONDS", 0.01)
    if why == "idle":
        monkeypatch.setattr(resident, "IDLE_SECONDS_PER_EVENT", 0.02)
    else:
        monkeypatch.setattr(resident, "stamp", lambda file: file == path or time.perf_counter_ns())
        client.at_socket(caller.connect, path)
    with listener, caller:
        resident.serve(listener, None)
        assert why == "idle" or caller.recv(1) == b""


def test_the_client_imports_almost_nothing():
    code = "import sys; before = set(sys.modules); import remit.__main__, remit.hosts.hooks.client; "
    done = subprocess.run([sys.executable, "-c", code + "print(*set(sys.modules) - before)"], capture_output=True)
    assert {name for name in done.stdout.decode().split() if not name.startswith("remit")} <= {"_socket"}
