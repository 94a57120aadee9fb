"""`ask N of "GROUP"`, and waivers, on every store."""

import pytest

from remit.gate import Conflict, Forbidden, Gate
from tests.gate.shop import budget_left, consume, order, page, pay, policy, refusal, rules, spend_down_to

FINANCE = 'rule large on pay { ask 2 of "finance" except (args.memo ?? "") when args.amount > 200 }\n'
LEGAL = 'rule counsel on pay { ask 1 of "legal" when marked(untrusted) }\n'


@pytest.fixture
def gate(store):
    return Gate(policy(FINANCE + LEGAL), store)


def approve(gate, record, name, *groups, **more):
    return gate.approve(record.id, name, groups=groups, **more)


def progress(record):
    return {each.group: list(each.approved_by) for each in record.quorums}


def test_a_call_waits_until_enough_different_people_have_approved(gate):
    spend_down_to(gate, 500)
    asked = gate.decide(sent := pay(300, memo="Eve"))
    first = approve(gate, asked, "Ann", "Finance", note="Fine by me.")
    assert (first.status, progress(first), budget_left(gate)) == ("pending", {"finance": ["Ann"]}, 500)
    assert refusal(gate.permit, asked.id) == "not_allowed"
    for name, groups, error, why in [
        ("ANN ", ["finance"], Conflict, "already approved"),
        ("eve", ["finance"], Forbidden, "does not let you"),
        ("Bob", [], Forbidden, "2 of finance"),
        ("Bob", ["legal"], Forbidden, "2 of finance"),
    ]:
        with pytest.raises(error, match=why):
            approve(gate, asked, name, *groups)
    assert gate.get(asked.id).approvers == ["Ann"]
    second = approve(gate, asked, "Bob", "finance")
    assert (second.status, progress(second), budget_left(gate)) == ("approved", {"finance": ["Ann", "Bob"]}, 200)
    assert gate.decide(sent).note == "Fine by me." and consume(gate, gate.permit(asked.id), sent).status == "consumed"


def test_each_finding_must_be_met(gate):
    gate.decide(page())
    asked = gate.decide(pay(300, memo="Eve"))
    assert [approve(gate, asked, name, "finance").status for name in ("Ann", "Bob")] == ["pending"] * 2
    with pytest.raises(Forbidden, match="1 of legal"):
        approve(gate, asked, "Cy", "finance")
    done = approve(gate, asked, "Eve", "legal", "finance")
    assert (done.status, progress(done)) == ("approved", {"finance": ["Ann", "Bob"], "legal": ["Eve"]})


def test_one_rejection_ends_the_call(gate):
    asked = gate.decide(pay(300, memo="Eve"))
    approve(gate, asked, "Ann", "finance")
    assert gate.reject(asked.id, "Bob").status == "rejected"
    with pytest.raises(Conflict, match="rejected by Bob"):
        approve(gate, asked, "Cy", "finance")


def test_nobody_is_counted_for_a_finding_that_they_did_not_see(store):
    gate = Gate(policy(FINANCE + 'rule late on pay { ask 1 of "finance" when total["A"] > 5 }'), store)
    gate.decide(order("A", 1))
    asked = gate.decide(pay(300, memo="Eve"))
    approve(gate, asked, "Ann", "finance")
    gate.decide(order("A", 9))
    again = approve(gate, asked, "Bob", "finance", round=0)
    assert (again.status, again.round, again.approvers, "late" in rules(again)) == ("pending", 1, [], True)
    assert [approve(gate, asked, name, "finance", round=1).status for name in ("Bob", "Ann")] == ["pending", "approved"]


def test_an_ordinary_approval_does_not_meet_a_quorum_that_comes_later(gate):
    asked = gate.decide(pay(150))
    gate.decide(page())
    assert progress(approve(gate, asked, "Ann", "legal")) == {"legal": []}
    assert approve(gate, asked, "Ann", "legal").status == "approved"


def test_a_change_of_rules_starts_the_count_again(gate):
    asked = gate.decide(pay(300, memo="Eve"))
    approve(gate, asked, "Ann", "finance")
    changed = Gate(policy(FINANCE), gate.store)
    statuses = [approve(changed, asked, name, "finance").status for name in ("Bob", "Bob", "Ann")]
    assert statuses == ["pending", "pending", "approved"]


def test_a_record_names_the_waiver_that_lifted_its_ask(store):
    gate = Gate(policy('waive size when args.amount < 150 because "January."'), store)
    record = gate.get(gate.decide(pay(120)).id)
    assert record.status == "allowed"
    assert [(each["rule"], each["because"]) for each in record.details()["waived"]] == [("size", "January.")]


@pytest.mark.parametrize(
    ("actor", "statuses"),
    [({"id": "bo"}, ["denied"]), (None, ["denied"]), ({"id": "ann", "desk": 4}, ["pending", "approved"])],
)
def test_a_waiting_call_is_never_decided_as_another_actors(store, actor, statuses):
    asked = Gate(policy(), store, actor={"id": "ann"}).decide(pay(200))
    other = Gate(policy(), store, actor=actor)
    answers = [other.approve(asked.id, "cy") for _ in statuses]
    assert [each.status for each in answers] == statuses
    assert answers[-1] or rules(answers[-1]) == ["remit.approval"]
