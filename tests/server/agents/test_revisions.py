"""Staged revisions, archiving, and the baseline."""

import pytest

import remit
from tests.server.harness import QUORUM, SOURCES, call, edited, new_name, plan_text, refund, web_page

BASELINE = {"org.remit": 'rule ceiling on refund.create { deny when args.amount > 50 because "Too much." }'}


@pytest.fixture
def bot(site):
    return site.deploy(sources=SOURCES)


def change(person, bot, **body):
    return person(f"PUT {bot.path}", body, {"If-Match": str(person(f"GET {bot.path}")["revision"])})


def statuses(site, bot):
    return [each["status"] for each in site.auditor(f"GET {bot.path}/revisions")["revisions"]]


def test_a_members_change_waits_while_the_live_rules_keys_and_permits_work(site, bot):
    body = bot.permitted(refund(1))
    staged = change(site.member, bot, sources=edited("> 100", "> 400"))["staged"]
    assert (staged["revision"], staged["author_name"], bot.consume(body).status) == (2, "Member", 200)
    assert bot.decide(refund(200))["verdict"] == "ask"
    assert site.admin(f"POST {bot.path}/revisions/2/promote")["revision"] == 2
    assert bot.consume(bot.permitted(refund(200))).status == 200
    assert site.auditor(f"GET {bot.path}/revisions/2")["promoted_by_name"] == "Admin"


@pytest.mark.parametrize(
    "setting",
    [
        {"mode": "observe"},
        {"actor": {"id": "u2", "role": "agent"}},
        {"facts": {"a": 1}},
        {"trusted_runs": True},
        {"scoring": True},
        {"approvers": "finance"},
        {"purpose": "Anything goes."},
    ],
    ids=str,
)
def test_a_setting_that_bears_on_safety_is_staged(site, bot, setting):
    agent = change(site.member, bot, **setting)
    assert setting.items() <= agent["staged"]["settings"].items() and not setting.items() <= agent.items()


def test_a_label_changes_at_once_and_stays_when_a_staged_change_is_promoted(site, bot):
    change(site.member, bot, mode="observe")
    assert change(site.member, bot, model="new")["model"] == "new"
    promoted = site.admin(f"POST {bot.path}/revisions/2/promote")
    assert (promoted["mode"], promoted["model"]) == ("observe", "new")


def test_only_the_revision_that_was_reviewed_is_promoted(site, bot):
    for limit in ("> 200", "> 499"):
        change(site.member, bot, sources=edited("> 100", limit))
    assert site.admin.send(f"POST {bot.path}/revisions/2/promote").status == 409
    assert statuses(site, bot) == ["staged", "withdrawn", "live"]
    assert change(site.member, bot, sources=SOURCES)["staged"] is None


def test_the_review_has_the_text_the_proof_and_the_traffic(site, bot):
    ids = [bot.decide(refund(amount))["id"] for amount in (50, 200, 450)]
    change(site.member, bot, sources=edited("> 100", "> 400"), trusted_runs=True)
    review = site.admin(f"GET {bot.path}/revisions/2/review")
    assert review["settings"] == [{"name": "trusted_runs", "old": False, "new": True}]
    assert "\n+  ask when args.amount > 400" in review["sources"][0]["diff"]
    assert review["proof"]["may_loosen"] and "loosened" in review["proof"]["text"]
    assert [(each["id"], each["old"], each["new"]) for each in review["traffic"]["changes"]] == [
        (ids[1], "ask", "allow")
    ]


def test_a_review_shows_that_a_tool_changes_its_effect(site, bot):
    sources = SOURCES | {"tools.yaml": SOURCES["tools.yaml"].replace("effect: write", "effect: read")}
    (tool,) = site.member(f"POST {bot.path}/review", {"sources": sources})["tools"]
    assert "`refund.create` changes from write to read" in tool


@pytest.mark.parametrize(("role", "now"), [("admin", ["live", "replaced"]), ("member", ["staged", "live"])])
def test_a_revision_can_be_restored(site, bot, role, now):
    change(site.admin, bot, plan=plan_text("> 100", "> 400"), mode="observe")
    getattr(site, role)(f"POST {bot.path}/revisions/1/restore")
    restored = site.member(f"GET {bot.path}/revisions/3")
    assert (restored["sources"], restored["settings"]["mode"], statuses(site, bot)[:2]) == (SOURCES, "enforce", now)


def test_an_archived_agent_is_stopped_keeps_its_records_and_frees_its_name(site):
    bot = site.deploy(name=(name := new_name()))
    id = bot.decide(refund(200))["id"]
    assert site.member.send("POST /platform/agents", {"name": name.upper(), "plan": plan_text()}).status == 409
    site.member(f"PATCH {bot.path}/state", {"archived": True})
    assert bot.agent.send("POST /v1/runtime/events", refund(1)).status == 401
    listed = [site.member(f"GET /platform/agents?archived={which}")["agents"] for which in ("false", "true")]
    assert [bot.id in [agent["id"] for agent in each] for each in listed] == [False, True]
    assert site.member(f"GET /platform/decisions/{id}")["status"] == "expired"
    site.deploy(name=name)
    assert site.member.send(f"PATCH {bot.path}/state", {"archived": False}).status == 409


def test_a_baseline_is_under_every_agent_whatever_a_member_sends(fresh_site):
    site = fresh_site
    earlier = site.deploy()
    body = earlier.permitted(refund(60))
    assert site.admin("PUT /platform/baseline", {"sources": BASELINE})["author_name"] == "Admin"
    assert earlier.consume(body).refusal == (409, "changed")
    change(site.member, earlier, sources=edited("rule refund_size", "rule ceiling"))
    site.admin(f"POST {earlier.path}/revisions/2/promote")
    for bot in (earlier, site.deploy()):
        assert [each["rule"] for each in bot.decide(refund(60))["findings"]] == ["baseline.ceiling"]
    lax = {"org.remit": BASELINE["org.remit"].replace("50", "5000")}
    own = remit.compile_sources(SOURCES | lax, baseline="org.remit").to_json()
    assert site.member.send("POST /platform/agents", {"name": "a", "plan": own}).status == 400
    assert site.admin.send("DELETE /platform/baseline", None, {"If-Match": "0"}).refusal == (412, "outdated")
    site.admin("DELETE /platform/baseline", None, {"If-Match": "1"})
    assert earlier.decide(refund(60))["verdict"] == "allow"


def test_a_baseline_that_does_not_suit_an_agent_changes_nothing(fresh_site):
    bot = fresh_site.deploy(name="shop")
    sources = {"org.remit": BASELINE["org.remit"].replace("args.amount", "args.order")}
    reply = fresh_site.admin.send("PUT /platform/baseline", {"sources": sources})
    assert reply.status == 400 and "shop" in reply.body["message"]
    assert fresh_site.member("GET /platform/baseline")["sources"] is None and bot.decide(refund(60))["findings"] == []


def test_a_rename_keeps_a_budget_and_a_mark_and_any_other_loss_of_state_is_told(site, bot):
    bot.decide(web_page())
    assert [bot.decide(refund(100))["verdict"] for _ in range(10)] == ["allow"] * 10
    renamed = {**SOURCES, "policy.remit": edited("untrusted", "tainted")["policy.remit"].replace("refund_size", "size")}
    assert change(site.admin, bot, sources=renamed)["state_changes"] == []
    assert [bot.decide(each)["verdict"] for each in (refund(1), call("email.send", {}))] == ["deny", "ask"]
    (told,) = change(site.member, bot, sources=edited("per 24h", "per day"))["state_changes"]
    assert "starts counting from nothing" in told
    assert site.admin(f"GET {bot.path}/revisions/3/review")["state"] == [told]
    assert site.admin(f"POST {bot.path}/revisions/3/promote")["state_changes"] == [told]


def test_the_traffic_shows_what_a_change_of_mode_or_of_named_approvers_lets_through(site):
    def traffic(**body):
        shown = site.member(f"POST {bot.path}/review", body)["traffic"]
        changes = [(each["old"], each["new"], each.get("approval")) for each in shown["changes"]]
        return shown["loosened"], shown["tightened"], shown["masked"], changes

    bot = site.deploy(plan=plan_text(*QUORUM))
    for sent in (refund(50), refund(400), refund(600), call("email.send", {"password": "hunter2"})):
        bot.decide(sent)
    assert traffic(mode="observe") == (2, 0, 1, [("ask", "allow", None), ("deny", "allow", None)])
    assert traffic(plan=plan_text()) == (1, 0, 1, [("ask", "ask", "easier")])
    assert traffic(plan=plan_text(QUORUM[0], QUORUM[1].replace("2 of", "3 of"))) == (
        0,
        1,
        1,
        [("ask", "ask", "harder")],
    )
