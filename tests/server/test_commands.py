"""`remit serve`, `remit keys create` and `remit publish`."""

import os
import re
import shutil
import sys

import pytest
from click.testing import CliRunner

from remit.cli.main import cli
from remit.gate import open_database
from remit.server import running
from remit.server.accounts.access import OPERATOR, Caller
from remit.server.accounts.roles import Role
from remit.server.agents.registry import Agents
from tests.server.harness import User, refund, served, write_ruleset

ACTOR = ("--actor", '{"id": "u1", "role": "agent"}')


def remit(*arguments, **environment):
    return CliRunner().invoke(cli, [str(each) for each in arguments], env=environment)


@pytest.fixture
def ruleset(tmp_path):
    return write_ruleset(tmp_path / "shop")


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Everything up to serving."""
    monkeypatch.setattr(running, "run", lambda app, listener: None)
    return lambda *arguments: remit("serve", "--store", tmp_path / "remit.db", "--port", 0, *arguments)


def test_keys_create_prints_a_token_alone(site):
    created = [
        remit("keys", "create", "--store", site.store.name, "--role", "member", "--name", "CI") for _ in range(2)
    ]
    assert all(re.fullmatch(r"[0-9a-f]{64}\n", each.stdout) and not each.stderr for each in created)
    first, second = (User(site.url, each.stdout.strip())("GET /platform/session") for each in created)
    assert first == second and (first["name"], first["role"]) == ("CI", "member")


def test_keys_create_tells_of_a_store_that_had_nobody(tmp_path):
    created = remit("keys", "create", "--store", tmp_path / "slip.db", "--role", "admin", "--name", "Admin")
    assert len(created.stdout) == 65 and "first token in" in created.stderr


@pytest.mark.skipif(os.name != "posix", reason="elsewhere, `terminate` kills")
def test_a_server_that_was_stopped_leaves_everything_in_the_one_file(tmp_path, ruleset):
    with served(tmp_path / "remit.db", ruleset, *ACTOR) as server:
        User(server.url, server.printed["REMIT_AGENT_TOKEN"])("POST /v1/runtime/events", refund(1))
        server.terminate()
        server.wait()
    shutil.copy(tmp_path / "remit.db", tmp_path / "copy.db")
    assert remit("audit", "export", "--store", tmp_path / "copy.db").stdout.count("refund.create") == 1


def test_audit_takes_an_agents_name_or_id(site):
    pair, *twins = site.twins()
    bots = [site.deploy(name="alone"), *twins]
    for amount, bot in enumerate(bots):
        bot.decide(refund(amount))

    def audit(*arguments):
        return remit("audit", *arguments, "--store", site.store.name)

    assert '"amount":0' in audit("export", "--agent", "alone").stdout
    assert '"amount":2' in audit("export", "--agent", bots[2].id).stdout
    assert bots[0].id in audit("entries", "--chain", "alone").stdout
    assert bots[1].id in audit("export", "--agent", pair).stderr


def test_a_ruleset_gives_credentials_once_and_listens_on_loopback(serve, ruleset):
    first, second = serve(ruleset, *ACTOR), serve(ruleset)
    names = ["AGENT_ID", "AGENT_TOKEN", "EXECUTOR_TOKEN", "ADMIN_TOKEN", "APPROVER_TOKEN", "URL"]
    assert re.findall(r"(?m)^REMIT_(\w+)=\S+$", first.stdout) == names
    assert re.fullmatch(r"REMIT_URL=http://127\.0\.0\.1:\d+\n", second.stdout) and "already has" in second.stderr


def test_a_restart_applies_an_edited_ruleset_but_undoes_nothing_that_was_published(serve, ruleset, tmp_path):
    serve(ruleset, *ACTOR)
    ruleset.write_text(ruleset.read_text().replace("> 100", "> 50"))
    assert "revision 2" in serve(ruleset).stderr
    with open_database(tmp_path / "remit.db") as store:
        agents = Agents(store)
        agent, rules = agents.get(agents.all(OPERATOR)[0].id, OPERATOR)
        assert set(rules.sources) == {"policy.remit", "tools.yaml"}
        agents.revise(
            agent, agents.draft(agent.profile._replace(purpose="New"), rules), Caller(Role.ADMIN, agent.owner, None)
        )
        ruleset.write_text(ruleset.read_text().replace("> 50 ", "> 400 "))
        assert "NOT applied" in serve(ruleset).stderr
        assert agents.all(OPERATOR)[0].digest == agent.digest


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--actor"),
        (["--actor", "{"], "not JSON"),
        (["--actor", '{"id": "u1"}'], "`role` is missing"),
        ([*ACTOR, "--store", "mysql://u:secret@h/d"], "a store is"),
        ([*ACTOR, "--retention-days", 0], "1 to"),
        ([*ACTOR, "--scorer-model", "m"], "go together"),
    ],
)
def test_a_bad_start_gets_one_message_and_creates_nothing(serve, ruleset, arguments, cause):
    failed = serve(ruleset, *arguments)
    assert (failed.exit_code, failed.stdout) == (2, "")
    assert cause in failed.stderr and "Traceback" not in failed.stderr and "secret" not in failed.stderr
    assert "REMIT_AGENT_TOKEN" in serve(ruleset, *ACTOR).stdout


def test_a_restart_keeps_the_baseline_and_does_not_undo_an_admins(serve, ruleset, tmp_path):
    (file := tmp_path / "org.remit").write_text("rule ceiling on refund.create { deny when args.amount > 50 }")
    assert "revision 1" in serve(ruleset, *ACTOR, "--baseline", file).stderr
    serve(ruleset)
    with open_database(tmp_path / "remit.db") as store:
        agents = Agents(store)
        (agent,) = agents.all(OPERATOR)
        assert agents.gate(agent.id, OPERATOR).preview(refund(60)).verdict == "deny"
        stricter = {"org.remit": file.read_text().replace("50", "5")}
        agents.set_baseline(stricter, "org.remit", Caller(Role.ADMIN, agent.owner, None))
        assert "NOT applied" in (restarted := serve("--baseline", file)).stderr and restarted.exit_code == 0
        file.write_text(file.read_text().replace("50", "500"))
        assert serve("--baseline", file).exit_code == 2 and agents.baseline().sources == stricter


def test_publish_sets_the_settings_and_warns_of_a_budget_that_refills(site, ruleset):
    def publish(*arguments):
        return remit("publish", ruleset, "--name", "set", *arguments, REMIT_URL=site.url, REMIT_TOKEN=site.admin.token)

    path = f"GET /platform/agents/{publish(*ACTOR, '--trusted-runs', '--approvers', 'finance').stdout.strip()}"
    ruleset.write_text(ruleset.read_text().replace("per 24h", "per day"))
    said = publish("--mode", "observe", "--approvers", "").stderr
    assert "The change is live" in said and "starts counting from nothing" in said
    assert {"mode": "observe", "trusted_runs": True, "approvers": None}.items() <= site.admin(path).items()
    assert site.admin(path)["sources"]["policy.remit"] == ruleset.read_text()


def test_a_port_that_is_taken_is_named(serve, site):
    port = site.url.rpartition(":")[2]
    assert f"cannot listen on 127.0.0.1, port {port}" in serve("--port", port).stderr


def test_an_empty_store_says_how_to_get_in(serve):
    assert "remit keys create" in serve().stderr


def test_a_missing_extra_is_named(serve, monkeypatch):
    monkeypatch.delitem(sys.modules, "remit.server.app")
    monkeypatch.setitem(sys.modules, "starlette.routing", None)
    assert "[server]" in serve().stderr


def test_publish_creates_an_agent_and_then_revises_it(site, ruleset):
    def publish(*arguments):
        return remit("publish", ruleset, *arguments, REMIT_URL=site.url, REMIT_TOKEN=site.member.token)

    id = publish("--name", "shop", *ACTOR).stdout.strip()
    site.admin(f"POST /platform/agents/{id}/keys/executor")
    assert "already has these rules" in publish("--name", "Shop").stderr
    ruleset.write_text(ruleset.read_text().replace("> 100", "> 50"))
    revised = publish("--agent", id)
    assert (revised.exit_code, revised.stdout) == (0, f"{id}\n") and "Revision 2 is staged" in revised.stderr
    agent = site.member(f"GET /platform/agents/{id}")
    assert (agent["revision"], agent["staged"]["settings"]["actor"]["id"], agent["keys"]) == (1, "u1", ["executor"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--agent", "none"], "no agent with that id"),
        (["--name", "a", "--token", "wrong"], "credential is unknown"),
        (["--name", "a", "--token", "a\nb"], "not one that Remit gave"),
        (["--name", "a", "--url", "remit.example"], "URL is like"),
        (["--name", "{twins}"], "choose one with --agent"),
        ([], "--agent or --name"),
    ],
)
def test_publish_says_why_it_could_not(site, ruleset, arguments, cause):
    arguments = [each.format(twins=site.twins()[0]) for each in arguments]
    failed = remit("publish", ruleset, "--url", site.url, "--token", site.member.token, *arguments)
    assert failed.exit_code == 2 and cause in failed.stderr and "Traceback" not in failed.stderr
