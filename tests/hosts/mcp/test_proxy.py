"""Which state and which run a proxy uses, and what it says at start-up."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import remit
from remit.hosts.mcp import proxy
from remit.hosts.mcp.clients import process_tree, stdio
from tests.hosts import shop


@pytest.fixture
def start(monkeypatch, capsys):
    """Gives what a proxy says as it starts, and its gate."""

    def start(ruleset, **options):
        async def serve(setup, run_id):
            gates.append(setup.gate)

        gates = []
        monkeypatch.setattr(stdio, "serve", serve)
        proxy.serve(ruleset, ["true"], options)
        return capsys.readouterr().err, gates[0]

    return start


@pytest.mark.parametrize("plan_first", [False, True])
def test_a_ruleset_and_its_plan_share_their_state_also_after_an_edit(start, tmp_path, plan_first):
    agents, plan = set(), tmp_path / "home" / "plan.json"
    for rules in (shop.RULES, shop.RULES.replace("500", "400")):
        ruleset = shop.write_ruleset(tmp_path, rules)
        plan.write_text(remit.load(ruleset).to_json())
        for file in [str(plan), ruleset][:: 1 if plan_first else -1]:
            said, gate = start(file)
            agents.add(gate.agent)
            assert f"`{gate.agent}` in {tmp_path}/home/.local/state/remit/hosts.db" in said
    assert agents == {f"proxy {plan if plan_first else ruleset}"}
    assert start(shop.write_ruleset(tmp_path / "home", rules))[1].agent not in agents  # A copy is another ruleset.


def test_the_store_may_come_from_the_environment(start, ruleset, command, monkeypatch):
    monkeypatch.setenv("REMIT_STORE", "chosen.db")
    said, gate = start(ruleset)
    gate.decide({"event_id": "e", "run_id": "r", "kind": "tool_call", "tool": "wipe"})
    gate.close()
    assert ("in chosen.db" in said, Path("chosen.db").exists(), "wipe" in command("log").stdout) == (True,) * 3


@pytest.mark.parametrize(
    ("window", "run", "durable"), [("run", None, False), ("run", "mine", True), ("24h", None, True)]
)
def test_it_waits_for_the_disk_if_its_state_outlives_a_power_cut(start, tmp_path, monkeypatch, window, run, durable):
    def noting(url, *, durable):
        asked.append(durable)
        return remit.gate.open_store("memory:")

    asked = []
    monkeypatch.setattr("remit.hosts.standalone.open_store", noting)
    start(shop.write_ruleset(tmp_path, f'import "tools.yaml" rule r on send {{ limit 1 calls per {window} }}'), run=run)
    assert asked[-1] == durable


def test_a_baseline_objects_too_and_starts_no_new_state(start, ruleset):
    Path("org.remit").write_text('rule quiet on send { deny because "No mail." }')
    (_, alone), (_, under) = start(ruleset), start(ruleset, baseline="org.remit")
    call = {"run_id": "r", "kind": "tool_call", "tool": "send", "arguments": {"to": "ada"}}
    assert [[each.rule for each in gate.preview(call).findings] for gate in (alone, under)] == [[], ["baseline.quiet"]]
    assert alone.agent == under.agent


def test_launchers_between_the_client_and_the_proxy_start_no_new_run():
    """The last is a wrapper of no known name, which hands its input on."""
    source = Path(process_tree.__file__).read_text().replace("from remit_engine import digest", "digest = str")
    Path("run_id.py").write_text(source + "print(client_run_id())")
    direct = [sys.executable, "-S", "run_id.py"]
    wrapper = [sys.executable, "-S", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", *direct]
    commands = [direct, ["sh", "-c", f"cat | bash -c '{shlex.join(direct)}; true'"], ["timeout", "60", *direct]]
    for command in [*commands, *[wrapper] * os.path.exists("/proc/self")]:
        said = subprocess.run(command, input="", capture_output=True, text=True).stdout
        assert re.match(f"client-{os.getpid()}-", said), command


def test_start_up_says_what_it_costs_that_no_words_of_the_user_are_seen(start, tmp_path):
    rules = """
        import "tools.yaml"
        grant send, refund, fetch
        origin named = input
        origin read = result of fetch
        rule recipient on send { ask unless args.to from named }
        rule order on refund { ask unless args.order from read }
        rule note on input { mark asked when content contains "look up" }
        rule unasked on fetch { ask unless marked(asked) }
    """
    said = start(shop.write_ruleset(tmp_path, rules))[0].splitlines()[-1]
    assert ("user's words" in said, said.endswith(": recipient, unasked.")) == (True, True)
