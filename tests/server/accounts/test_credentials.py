"""Every route with every kind of credential, and how credentials are checked."""

import pytest

from remit.gate.clock import HOUR
from remit.server.accounts import credentials
from remit.server.routes import ROUTES
from tests.server.harness import User, event, new_name, plan_text, refund

OWNERS = {"admin", "member"}
PEOPLE = {"admin", "approver", "member", "auditor"}
READERS = OWNERS | {"auditor"}
REVISION = "/platform/agents/{id}/revisions/{number}"

# Who may use each route, and whether it names something that belongs to one agent.
TABLE = {
    "POST /platform/agents": (OWNERS, False),
    "GET /platform/agents": (READERS, False),
    "GET /platform/agents/{id}": (READERS, True),
    "PUT /platform/agents/{id}": (OWNERS, True),
    "PATCH /platform/agents/{id}/state": (OWNERS, True),
    "POST /platform/agents/{id}/keys/agent": (OWNERS, True),
    "DELETE /platform/agents/{id}/keys/agent": (OWNERS, True),
    "POST /platform/agents/{id}/keys/executor": ({"admin"}, True),
    "DELETE /platform/agents/{id}/keys/executor": ({"admin"}, True),
    "POST /platform/agents/{id}/preview": (OWNERS, True),
    "POST /platform/drafts": (OWNERS, False),
    "POST /platform/baseline/check": ({"admin"}, False),
    "GET /platform/decisions": (PEOPLE, False),
    "GET /platform/decisions/{id}": (PEOPLE, True),
    "GET /platform/decisions/{id}/origins": (PEOPLE, True),
    "GET /platform/decisions/{id}/evidence": (PEOPLE, True),
    "PATCH /platform/decisions/{id}/incident": (PEOPLE - {"auditor"}, True),
    "POST /platform/decisions/{id}/approve": ({"approver"}, True),
    "POST /platform/decisions/{id}/reject": ({"approver"}, True),
    "GET /platform/agents/{id}/revisions": (READERS, True),
    f"GET {REVISION}": (READERS, True),
    f"GET {REVISION}/review": (READERS, True),
    f"POST {REVISION}/promote": ({"admin"}, True),
    f"POST {REVISION}/withdraw": (OWNERS, True),
    f"POST {REVISION}/restore": (OWNERS, True),
    "POST /platform/agents/{id}/review": (OWNERS, True),
    "GET /platform/agents/{id}/memory": (READERS, True),
    "POST /platform/agents/{id}/memory/clear": ({"admin"}, True),
    "GET /platform/baseline": (READERS, False),
    "PUT /platform/baseline": ({"admin"}, False),
    "DELETE /platform/baseline": ({"admin"}, False),
    "GET /platform/summary": (PEOPLE, False),
    "GET /platform/audit": ({"admin", "auditor"}, False),
    "GET /metrics": ({"admin", "auditor"}, False),
    "GET /platform/people": ({"admin", "auditor"}, False),
    "PATCH /platform/people/{id}": ({"admin"}, False),
    "POST /platform/people/{id}/invitation": ({"admin"}, False),
    "DELETE /platform/people/{id}": ({"admin"}, False),
    "POST /platform/invitations": ({"admin"}, False),
    "POST /platform/invitations/accept": ({"invitation"}, False),
    "POST /platform/session": (PEOPLE, False),
    "GET /platform/session": (PEOPLE, False),
    "DELETE /platform/session": (PEOPLE, False),
    "POST /v1/runtime/events": ({"agent"}, False),
    "GET /v1/runtime/decisions/{id}": ({"agent"}, True),
    "POST /v1/runtime/decisions/{id}/permit": ({"agent"}, True),
    "POST /v1/executor/consume": ({"executor"}, True),
    "POST /v1/executor/receipt": ({"executor"}, True),
    "POST /v1/executor/runs": ({"executor"}, False),
    "POST /v1/executor/events": ({"executor"}, False),
    "POST /v1/runtime/proposals": ({"agent"}, False),
    "POST /v1/runtime/proposals/latest": ({"agent"}, False),
    "POST /v1/runtime/decisions/{id}/withdraw": ({"agent"}, True),
    "POST /v1/executor/preview": ({"executor"}, False),
    "POST /v1/executor/lost": ({"executor"}, False),
    "POST /v1/executor/rules": ({"executor"}, False),
}


def request_for(line, site, bot):
    """A request that succeeds for whoever may send it."""
    last = line.rpartition("/")[2]
    id, body = bot.id, None
    if "/decisions/{id}" in line:
        id = bot.decide(refund(1 if last == "permit" else 200))["id"]
    elif "/people/{id}" in line:
        id = site.person("member").id
    elif "{number}" in line:
        site.member(f"PUT {bot.path}", {"mode": "observe"}, {"If-Match": "1"})
    if line == "PATCH /platform/people/{id}":
        body = {"groups": ["finance"]}
    elif last == "consume":
        body = bot.permitted(refund(1))
    elif last == "receipt":
        body = {"decision_id": bot.consume(bot.permitted(refund(1))).body["id"], "status": "succeeded"}
    elif not line.startswith(("GET", "DELETE")):
        body = {
            "agents": {"name": new_name(), "plan": plan_text()},
            "{id}": {"name": new_name()},
            "review": {"mode": "observe"},
            "baseline": {"sources": {"base.remit": 'rule base on output { warn when content contains "x" }'}},
            "check": {"sources": {"base.remit": ""}},
            "drafts": {"plan": plan_text()},
            "state": {"paused": True},
            "preview": refund(1),
            "incident": {"status": "resolved", "note": "Seen."},
            "invitations": {"name": bot.id, "role": "member"},
            "events": event("usage", reported_cost_usd=0),
            "runs": {"run_id": "r1"},
            "lost": {"run_id": "r1"},
            "proposals": refund(1),
            "latest": {"run_id": "r1", "call_id": "c1"},
            "rules": {},
            "clear": {"only_unknown": True},
        }.get(last)
    return line.format(id=id, number=2), body, {} if last == "baseline" else {"If-Match": '"1"'}


def sign_in(person):
    reply = person.send("POST /platform/session")
    return {"Cookie": reply.headers["set-cookie"].split(";")[0], "X-CSRF-Token": reply.body["csrf"]}


@pytest.fixture(scope="module")
def outsiders(site):
    """Those whose credentials are another agent's, or are no good at all."""
    stranger, removed, spent = site.person("member"), site.person("admin"), site.deploy()
    other = site.deploy(stranger)
    spent.decide(refund(1))
    spent.executor("POST /v1/executor/runs", {"run_id": "r1"})
    for path in (f"{spent.path}/keys/agent", f"{spent.path}/keys/executor", f"/platform/people/{removed.id}"):
        site.admin(f"DELETE {path}")
    bad = [User(site.url), User(site.url, "0" * 64), removed, spent.agent, spent.executor]
    return {"member": stranger, "agent": other.agent, "executor": other.executor}, bad


def test_the_table_has_every_route():
    assert set(TABLE) == {f"{route.method} {route.path}" for route in ROUTES}


@pytest.mark.parametrize("line", TABLE)
def test_a_route_takes_only_its_own_credentials(site, outsiders, line, monkeypatch):
    monkeypatch.setattr(credentials, "MAX_FAILURES", 10_000)
    (roles, is_owned), (others, bad), bot = TABLE[line], outsiders, site.deploy()
    request = request_for(line, site, bot)
    invitation = site.admin("POST /platform/invitations", {"name": f"guest {bot.id}", "role": "admin"})
    own = {role: getattr(site, role) for role in PEOPLE} | {"invitation": User(site.url, invitation["token"])}
    own |= {"agent": bot.agent, "executor": bot.executor}
    heads = site.store.verify()

    assert [user.send(*request).status for user in bad] == [401] * len(bad)
    assert {role: own[role].send(*request).status for role in own.keys() - roles} == dict.fromkeys(
        own.keys() - roles, 403
    )
    for role, other in others.items():
        if role not in roles:
            assert other.send(*request).status == 403
        elif is_owned:
            assert other.send(*request).refusal in ((404, "not_found"), (403, "unknown_permit"))
    assert site.store.verify() == heads, "a refused request changed something"

    for role in sorted(roles):
        own[role](*request)
        if role in PEOPLE and line != "POST /platform/session":
            path, body, headers = request_for(line, site, site.deploy())
            User(site.url)(path, body, headers | sign_in(own[role]))
        request = request_for(line, site, site.deploy()) if len(roles) > 1 else request


def test_a_key_that_was_in_use_is_told_of_its_revocation_whatever_it_sends(fresh_site):
    bot = fresh_site.deploy()
    bot.decide(refund(1))
    fresh_site.member(f"DELETE {bot.path}/keys/agent")
    assert bot.agent.send("POST /v1/runtime/events", b"{").status == 401


def test_the_cookie_is_hidden_from_scripts_and_other_sites(site):
    cookie = site.admin.send("POST /platform/session").headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie and "secure" not in cookie
    assert site.admin.token not in cookie
    over_tls = site.admin.send("POST /platform/session", None, {"Origin": "https://remit.example"})
    assert "Secure" in over_tls.headers["set-cookie"]


@pytest.mark.parametrize("line", [line for line in TABLE if "/platform/" in line and not line.startswith("GET")])
def test_the_cookie_alone_changes_nothing(site, line):
    role = min(TABLE[line][0] & PEOPLE, default="admin")
    session, another = sign_in(getattr(site, role)), sign_in(getattr(site, role))
    for csrf in ({}, {"X-CSRF-Token": another["X-CSRF-Token"]}, {"X-CSRF-Token": "é"}):
        reply = User(site.url).send(line.replace("{id}", "x"), {}, {"Cookie": session["Cookie"], **csrf})
        assert reply.status == 403 and "CSRF" in reply.body["message"]


def test_each_kind_of_token_works_only_in_its_own_place(site, bot):
    session, nobody = sign_in(site.admin), User(site.url)
    bot.decide(refund(1))
    assert User(site.url, session["Cookie"].partition("=")[2]).send("GET /platform/agents").status == 401
    assert nobody.send("GET /platform/agents", None, {"Cookie": f"remit_session={site.admin.token}"}).status == 401
    assert (
        nobody.send("POST /v1/runtime/events", refund(1), {"Cookie": f"remit_session={bot.agent.token}"}).status == 401
    )
    assert nobody.send("GET /platform/agents", None, {"Authorization": f"Basic {site.admin.token}"}).status == 401
    assert nobody.send("POST /platform/session", None, session).status == 403


def test_signing_in_on_a_second_tab_keeps_the_first_working_unless_it_is_someone_else(site):
    first = sign_in(site.admin)
    cookie = {"Cookie": first["Cookie"]}
    assert site.admin("POST /platform/session", None, cookie)["csrf"] == first["X-CSRF-Token"]
    assert site.member("POST /platform/session", None, cookie)["csrf"] != first["X-CSRF-Token"]
    assert User(site.url).send("DELETE /platform/session", None, cookie).refusal == (403, "csrf")
    User(site.url)("DELETE /platform/session", None, first)


def test_a_session_ends_on_signing_out_and_after_twelve_hours(fresh_site):
    nobody, first, second = User(fresh_site.url), sign_in(fresh_site.admin), sign_in(fresh_site.admin)
    nobody("DELETE /platform/session", None, first)
    assert nobody.send("GET /platform/session", None, first).status == 401
    fresh_site.clock.ahead = 11 * HOUR
    assert nobody("GET /platform/session", None, second)["csrf"] == second["X-CSRF-Token"]
    fresh_site.clock.ahead = 12 * HOUR
    assert nobody.send("GET /platform/session", None, second).status == 401


@pytest.mark.parametrize(("tokens", "limit"), [(1000, credentials.MAX_WRONG_TOKENS), (1, credentials.MAX_FAILURES)])
def test_failed_sign_ins_are_limited_and_lock_nobody_out(fresh_site, tokens, limit, monkeypatch):
    monkeypatch.setattr(credentials, "FAILURE_WINDOW_SECONDS", 3600)
    tries = [User(fresh_site.url, f"wrong{n % tokens}").send("POST /platform/session") for n in range(limit + 1)]
    assert [reply.status for reply in tries] == [401] * limit + [429]
    assert tries[-1].headers["Retry-After"]
    assert fresh_site.admin.send("POST /platform/session").status == 200
    monkeypatch.setattr(credentials, "FAILURE_WINDOW_SECONDS", 0)
    assert User(fresh_site.url, "wrong").send("POST /platform/session").status == 401


def test_the_store_holds_no_token(fresh_site, tmp_path):
    bot = fresh_site.deploy()
    permit = bot.permitted(refund(1))["permit"].partition(".")[2]
    session = sign_in(fresh_site.admin)["Cookie"].partition("=")[2]
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("remit.db*"))
    for token in (fresh_site.admin.token, bot.agent.token, bot.executor.token, permit, session):
        assert len(bytes.fromhex(token)) == 32 and token.encode() not in stored
