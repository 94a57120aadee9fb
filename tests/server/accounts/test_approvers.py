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
