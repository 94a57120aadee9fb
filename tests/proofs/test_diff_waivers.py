import copy

import pytest

from remit_proofs import compare
from tests.model.generate import CATALOGUE
from tests.proofs.test_diff import moves, policy

SIZE = "rule size on pay { ask when args.amount > 100 deny when args.amount > 500 } "
WAIVER = 'waive size when args.amount < {} because "x" '.format
TWO = "rule a on pay {{ ask when args.amount > 9 {} }} rule b on pay {{ ask when args.amount < 0 {} }} waive {} ".format


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (SIZE, SIZE + WAIVER(300), {"ask→allow"}),
        (SIZE + WAIVER(300), SIZE + WAIVER(200), {"allow→ask"}),
        (SIZE + WAIVER(600), SIZE + WAIVER(700), set()),
        (SIZE, SIZE + WAIVER(50), set()),
        (TWO("", "", 'a when true because ""'), TWO("", "", 'b when true because ""'), {"ask→allow", "allow→ask"}),
        (
            TWO("", "ask when args.amount == 5", 'a when true because ""'),
            TWO("ask when args.amount == 5", "", 'a when true because ""'),
            {"ask→allow"},
        ),
    ],
)
def test_a_waiver_is_a_loosening(old, new, expected):
    assert moves(policy(old), policy(new)) == expected


def test_other_approvers_are_never_called_the_same():
    old, new = (policy(f'rule r on pay {{ ask {count} of "finance" }}').plan for count in (2, 1))
    assert compare(old, new).may_loosen
    assert compare(old, old).result == "same"


def test_a_waiver_for_unlisted_tools_is_never_called_the_same():
    waiver = 'waive remit.tool when tool == "x" because "x"'
    assert compare(policy("default ask").plan, policy(f"default ask {waiver}").plan).may_loosen


def test_a_change_that_a_baseline_would_believe_is_shown_although_no_verdict_moves():
    changed = copy.deepcopy(CATALOGUE)
    changed["tools"]["wipe"]["effect"] = "read"
    changed["tools"]["pay"]["arguments"]["properties"]["payee"]["default"] = "another"
    assert compare(policy("").plan, policy("", changed).plan).cautions == [
        "The defaults of the arguments of `pay` change.",
        "The effect of `wipe` changes from destructive to read.",
    ]
