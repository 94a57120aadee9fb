"""Managing agents."""

import json

import pytest

from tests.server.harness import ACTOR, SOURCES, call, new_name, plan_text, refund, web_page

AGENTS = "POST /platform/agents"


@pytest.mark.parametrize("form", [lambda text: {"plan": text}, lambda text: {"plan": json.loads(text)}, None])
def test_an_agent_is_made_from_a_plan_or_from_sources(site, form):
    reply = site.member.send(
        AGENTS, {"name": new_name(), "model": "m", **(form(plan_text()) if form else {"sources": SOURCES})}
    )
    assert (reply.status, reply.body["revision"], reply.headers["ETag"]) == (201, 1, '"1"')
    agent = site.member(f"GET /platform/agents/{reply.body['id']}")
    assert (agent["digest"], agent["model"], agent["keys"]) == (json.loads(plan_text())["digest"], "m", [])
    assert agent["sources"] == (None if form else SOURCES)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"name": " "}, "`name`"),
        ({"name": "a\nb"}, "`name`"),
        ({"name": None}, "`name`"),
        ({"mode": "audit"}, "`mode`"),
        ({"trusted_run": True}, "has a key"),
        ({"trusted_runs": "yes"}, "`trusted_runs`"),
        ({"purpose": "x" * 2001}, "`purpose`"),
        ({"actor": {"id": "u1"}}, "`role` is missing"),
        ({"facts": []}, "`facts`"),
        ({"plan": {}}, "not a plan"),
        ({"sources": SOURCES}, "not both"),
    ],
)
def test_settings_are_checked_at_once(site, change, cause):
    reply = site.member.send(AGENTS, {"name": new_name(), "plan": plan_text(), **change})
    assert reply.status == 400 and cause in reply.body["message"]


@pytest.mark.parametrize(("files", "status"), [(100, 201), (101, 400)])
def test_the_number_of_sources_is_limited(site, files, status):
    sources = SOURCES | {f"{number}.remit": "" for number in range(files - len(SOURCES))}
    assert site.member.send(AGENTS, {"name": new_name(), "purpose": "x" * 2000, "sources": sources}).status == status


def test_the_list_shows_a_members_own_agents_with_their_risks_and_activity(site):
    owner = site.person("member")
    bot = site.deploy(owner, plan=plan_text("limit 1000 of args.amount per 24h"), mode="observe", actor=None)
    (listed,) = owner("GET /platform/agents")["agents"]
    assert {"W009", "observing", "own_runs", "no_defaults"} <= {warning["code"] for warning in listed["warnings"]}
    assert (listed["events_seen"], listed["receipts_seen"], listed["keys"]) == (False, False, ["agent", "executor"])
    bot.decide(refund(1))
    assert owner("GET /platform/agents")["agents"][0]["events_seen"]
    assert bot.id in [agent["id"] for agent in site.admin("GET /platform/agents")["agents"]]
    assert bot.id not in [agent["id"] for agent in site.member("GET /platform/agents")["agents"]]


@pytest.mark.parametrize(
    ("tag", "status"), [(None, 428), ("*", 428), ('"2"', 412), ('"1"', 200), ('W/"1"', 200), ("1", 200)]
)
def test_a_change_names_the_revision_that_it_replaces(site, bot, tag, status):
    assert site.admin.send(f"PUT {bot.path}", {"name": new_name()}, tag and {"If-Match": tag}).status == status
    assert site.admin(f"GET {bot.path}")["revision"] == (2 if status == 200 else 1)


@pytest.mark.parametrize(("role", "live"), [("admin", 2), ("member", 1)])
def test_only_an_admins_change_is_live_at_once_and_no_change_revokes_a_key(site, role, live):
    bot, person = site.deploy(trusted_runs=True), getattr(site, role)
    same = person(f"PUT {bot.path}", {"plan": plan_text()}, {"If-Match": "1"})
    assert (same["revision"], same["staged"]) == (1, None)
    changed = person(f"PUT {bot.path}", {"plan": plan_text("> 100", "> 400")}, {"If-Match": "1"})
    assert (changed["revision"], changed["keys"]) == (live, ["agent", "executor"])
    assert (changed["trusted_runs"], changed["actor"]) == (True, ACTOR), "what was left out must stay"


def test_sending_the_plan_that_the_sources_gave_changes_nothing(site):
    bot = site.deploy(sources=SOURCES)
    assert site.member(f"PUT {bot.path}", {"plan": plan_text()}, {"If-Match": "1"})["revision"] == 1


def test_sending_the_sources_of_the_live_plan_keeps_them_and_stages_nothing(site, bot):
    agent = site.member(f"PUT {bot.path}", {"sources": SOURCES}, {"If-Match": "1"})
    assert (agent["revision"], agent["staged"], site.member(f"GET {bot.path}")["sources"]) == (1, None, SOURCES)


def test_an_executor_key_can_be_tied_to_the_revision_that_was_reviewed(site, bot):
    site.admin(f"PUT {bot.path}", {"mode": "observe"}, {"If-Match": "1"})
    replies = [site.admin.send(f"POST {bot.path}/keys/executor", None, {"If-Match": tag}) for tag in "12"]
    assert [reply.status for reply in replies] == [412, 201]


def test_a_new_plan_takes_effect_and_keeps_what_was_spent(site, bot):
    assert [bot.decide(refund(100))["verdict"] for _ in range(3)] == ["allow"] * 3
    site.admin(f"PUT {bot.path}", {"plan": plan_text("limit 1000", "limit 350")}, {"If-Match": "1"})
    assert [bot.decide(refund(amount))["verdict"] for amount in (51, 50)] == ["deny", "allow"]


def test_a_new_plan_must_suit_the_defaults_that_stay(site, bot):
    sources = {**SOURCES, "tools.yaml": SOURCES["tools.yaml"].replace("[intern, agent]", "[intern, lead]")}
    assert site.admin.send(f"PUT {bot.path}", {"sources": sources}, {"If-Match": "1"}).status == 400


def test_a_paused_agent_is_denied(site, bot):
    assert site.member(f"PATCH {bot.path}/state", {"paused": True})["paused"]
    assert bot.decide(refund(1))["findings"][0]["rule"] == "remit.paused"
    site.member(f"PATCH {bot.path}/state", {"paused": False})
    assert bot.decide(refund(1))["status"] == "allowed"


def test_a_preview_reads_the_state_and_saves_nothing(site, bot):
    bot.decide(web_page())
    heads = site.store.verify()
    assert site.member(f"POST {bot.path}/preview", call("email.send", {}))["verdict"] == "ask"
    answers = [site.member(f"POST {bot.path}/preview", refund(100)) for _ in range(11)]
    assert all(answer["verdict"] == "allow" and "id" not in answer for answer in answers)
    assert site.store.verify() == heads


def test_a_draft_is_compiled_and_tried(site):
    review = site.member("POST /platform/drafts", {"sources": SOURCES, "actor": ACTOR, "event": refund(200)})
    assert review["decision"]["verdict"] == "ask" and "refund.create" in review["tools"]
    broken = {**SOURCES, "policy.remit": SOURCES["policy.remit"].replace("args.amount > 500", "args.amuont > 500")}
    reply = site.member.send("POST /platform/drafts", {"sources": broken})
    (error,) = reply.body["diagnostics"]
    assert reply.refusal == (400, "compile_error")
    assert (error["file"], error["line"]) == ("policy.remit", 9) and "amount" in error["fix"]


def test_a_draft_of_an_agent_meets_its_state_and_the_limits_of_its_key(site, bot):
    def tried(event, **changes):
        review = site.member("POST /platform/drafts", {"agent": bot.id, "event": event, **changes})
        return review["decision"]["verdict"], review["refused"]

    for _ in range(10):
        bot.decide(refund(100))
    assert tried(refund(1)) == ("deny", None)
    assert tried(refund(1), plan=plan_text("limit 1000", "limit 2000")) == ("allow", None)
    assert "may not send" in tried(refund(1, actor=ACTOR))[1]
    assert "has not opened this run" in tried(refund(1), trusted_runs=True)[1]
    assert site.person("member").send("POST /platform/drafts", {"agent": bot.id}).status == 404
    assert len(site.admin(f"GET /platform/decisions?agent={bot.id}")["decisions"]) == 10


def test_a_pause_stops_an_agent_in_observe_mode_too(site):
    bot = site.deploy(mode="observe")
    assert bot.decide(sent := refund(900))["status"] == "observed"
    site.member(f"PATCH {bot.path}/state", {"paused": True})
    assert [bot.decide(each)["status"] for each in (refund(1), web_page())] == ["denied"] * 2
    assert bot.agent.send("POST /v1/runtime/events", sent).refusal == (409, "paused")


@pytest.mark.parametrize("pausers", [["admin"], ["member", "admin"], ["admin", "member"]], ids=str)
def test_only_an_admin_resumes_what_an_admin_paused(site, bot, pausers):
    for role in pausers:
        getattr(site, role)(f"PATCH {bot.path}/state", {"paused": True})
    for archived in (True, False):
        site.member(f"PATCH {bot.path}/state", {"archived": archived})
    assert site.member.send(f"PATCH {bot.path}/state", {"paused": False}).status == 403
    assert not site.admin(f"PATCH {bot.path}/state", {"paused": False})["paused"]


def test_a_stale_page_ends_no_key_that_it_did_not_show(site, bot):
    seen, path = site.admin(f"GET {bot.path}")["keys_issued"]["agent"], f"{bot.path}/keys/agent?replaces="
    fresh = bot.agent._replace(token=site.member(f"POST {path}{seen}")["token"])
    for line in (f"POST {path}{seen}", f"POST {path}none", f"DELETE {path}{seen}"):
        assert site.admin.send(line).refusal == (412, "outdated")
    assert fresh("POST /v1/runtime/events", refund(1))["status"] == "allowed"


def test_lasting_entries_are_listed_and_an_admin_clears_them(site):
    once = 'deny when marked(paid, args.order ?? "")\n  mark paid with (args.order ?? "") for 30d\n  limit 1000'
    bot = site.deploy(plan=plan_text("limit 1000", once))

    def verdicts():
        return [bot.decide(call("refund.create", {"order": order, "amount": 1}))["verdict"] for order in "AB"]

    assert (verdicts(), verdicts()) == (["allow"] * 2, ["deny"] * 2)
    entries = site.auditor(f"GET {bot.path}/memory?name=paid")["entries"]
    assert [(each["name"], each["is_known"]) for each in entries] == [("paid", True)] * 2
    site.admin(f"POST {bot.path}/memory/clear", {"name": "paid", "key": "A"})
    assert verdicts() == ["allow", "deny"]
    for entry in entries:
        site.admin(f"POST {bot.path}/memory/clear", {"name": "paid", "id": entry["id"]})
    assert verdicts() == ["allow"] * 2
    for body, status in [({}, 400), ({"key": "A"}, 400), ({"name": "piad"}, 404)]:
        assert site.admin.send(f"POST {bot.path}/memory/clear", body).status == status
    for odd in ({"id": "\0"}, {"key": []}, {"key": [{}, None]}, {"key": 1e300}):
        assert site.admin.send(f"POST {bot.path}/memory/clear", {"name": "paid", **odd}).status in (200, 400)
    assert verdicts() == ["deny"] * 2
