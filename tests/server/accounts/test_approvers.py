"""Groups, and the named approvers that a rule or an agent asks for."""

import pytest

from tests.server.harness import QUORUM, plan_text, refund


@pytest.fixture
def bot(site):
    return site.deploy(plan=plan_text(*QUORUM))


@pytest.fixture
def finance(site):
    return [site.person("approver", groups=["finance"]) for _ in range(3)]


def approve(person, id, **body):
    return person.send(f"POST /platform/decisions/{id}/approve", body)


def read(person, id):
    return person(f"GET /platform/decisions/{id}")


def test_a_requester_cannot_pass_her_own_payment_and_the_evidence_names_those_who_did(site, bot, finance):
    eve = site.person("approver", "Eve Ash", ["finance"])
    bot.executor("POST /v1/executor/runs", {"run_id": "r1", "actor": {"id": "eve ash", "role": "agent"}})
    id = bot.decide(sent := refund(400))["id"]
    assert approve(finance[0], id, note="Checked.").body["status"] == "pending"
    for person, status in ((eve, 403), (site.approver, 403), (finance[0], 409)):
        refused = approve(person, id)
        assert (refused.status, refused.body["message"]) == (status, read(person, id)["cannot_approve"])
    assert read(finance[1], id)["cannot_approve"] is None
    assert approve(finance[1], id).body["status"] == "approved"
    answers = site.auditor(f"GET /platform/decisions/{id}/evidence")["record"]["answers"]
    names = [person("GET /platform/session")["name"] for person in finance[:2]]
    assert [each["name"] for each in answers if each["time"]] == names
    assert bot.decide(sent)["note"] == "Checked." and bot.consume(bot.permitted(sent)).status == 200


LOSSES = {
    "removed": lambda site, person: site.admin(f"DELETE /platform/people/{person.id}"),
    "moved": lambda site, person: site.admin(f"PATCH /platform/people/{person.id}", {"groups": ["sales"]}),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_an_approval_lapses_with_its_givers_standing(site, bot, finance, loss):
    id = bot.decide(sent := refund(400))["id"]
    approve(finance[0], id)
    LOSSES[loss](site, finance[0])
    record = read(site.auditor, id)
    assert (record["approvers"], record["quorums"][0]["approved_by"], record["answers"][0]["lapsed"]) == ([], [], True)
    assert [approve(person, id).body["status"] for person in finance[1:]] == ["pending", "approved"]
    body = bot.permitted(sent)
    LOSSES[loss](site, finance[1])
    assert bot.consume(body).refusal == (403, "revoked")


def test_an_agent_can_be_limited_to_a_groups_approvers(site, finance):
    id = site.deploy(approvers="Finance").decide(refund(200))["id"]
    for verb in ("approve", "reject"):
        assert site.approver.send(f"POST /platform/decisions/{id}/{verb}").status == 403
    assert "Finance" in read(site.approver, id)["cannot_answer"]
    assert approve(finance[0], id).body["status"] == "approved"


def test_a_change_of_rules_shows_a_waiting_call_again(site, finance):
    bot = site.deploy()
    id = bot.decide(refund(400))["id"]
    site.admin(f"PUT {bot.path}", {"plan": plan_text(*QUORUM)}, {"If-Match": "1"})
    record = read(finance[0], id)
    assert (record["status"], record["round"], record["quorums"][0]["needed"]) == ("pending", 1, 2)
    assert approve(finance[0], id, round=0).status == 409
    assert [approve(person, id, round=1).body["status"] for person in finance[:2]] == ["pending", "approved"]


@pytest.mark.parametrize("rules_change", [False, True])
def test_a_requester_cannot_pass_her_payment_once_its_run_is_someone_elses(site, bot, rules_change):
    requester = site.person("approver", name := f"requester {rules_change}", ["finance"])
    bot.executor("POST /v1/executor/runs", {"run_id": "r1", "actor": {"id": name, "role": "agent"}})
    id = bot.decide(sent := refund(400))["id"]
    bot.executor("POST /v1/executor/runs", {"run_id": "r1", "actor": {"id": "next user", "role": "agent"}})
    if rules_change:
        site.admin(
            f"PUT {bot.path}", {"plan": plan_text(QUORUM[0], QUORUM[1].replace("2 of", "1 of"))}, {"If-Match": "1"}
        )
    assert approve(requester, id).body["status"] == "denied"
    assert "`actor` has changed" in bot.decide(sent)["findings"][0]["message"]


def test_an_agent_warns_while_too_few_people_can_approve_its_calls(site):
    def warnings(shown):
        return [each["message"] for each in shown["warnings"] if each["code"] == "few_approvers"]

    bot = site.deploy(plan=plan_text(QUORUM[0], QUORUM[1].replace("finance", "treasury")))
    site.person("approver", groups=["Treasury"])
    site.person("approver", "Member", ["treasury"])  # The owner, who cannot answer.
    (warning,) = warnings(site.member(f"GET {bot.path}"))
    assert "2 of treasury" in warning and "only 1" in warning
    site.person("approver", groups=["treasury"])
    assert warnings(site.member(f"GET {bot.path}")) == []
    staged = site.member(f"PUT {bot.path}", {"approvers": "tresury"}, {"If-Match": "1"})["staged"]
    for shown in (staged, site.admin(f"GET {bot.path}/revisions/2/review")):
        assert [("tresury" in warning) for warning in warnings(shown)] == [True]
