"""Waivers, approvers, masks, origins, lasting memory, SQL and local time: no loosening of one is called safe."""

import copy
import json

import pytest

import remit
from remit_proofs import compare
from tests.model.generate import CATALOGUE
from tests.proofs.test_diff import GRANT, LOOSER, TIGHTER, moves, policy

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


ONCE = "rule once on pay {{ deny when marked(paid, {0}) mark paid with {0} {1} }}".format
FROM = "origin ok = {} rule r on pay {{ ask unless args.payee from ok }}".format
CAP = "rule r on scale {{ remember cap[args.s] = args.n for {} deny when has(cap[args.s]) }}".format
QUERY = 'rule r on probe {{ deny unless all({} for q in sql(args.s, "postgres")) }}'.format
COLUMNS = 'rule r on probe {{ deny when any(c in {} for q in sql(args.s, "postgres") for c in q.columns) }}'.format
LOCAL = 'rule r on pay {{ deny when local(now, "{}").{} }}'.format
ON_PAY = "rule r on pay {{ {} }}".format


@pytest.mark.parametrize(
    ("template", "old", "new", "expected"),
    [
        (ON_PAY, 'ask 2 of "finance"', 'ask 1 of "finance"', "fewer-approvers"),
        (ON_PAY, 'ask 1 of "finance"', "ask", "fewer-approvers"),
        (ON_PAY, 'ask 1 of "finance" except actor.id', 'ask 1 of "finance"', "fewer-approvers"),
        (ON_PAY, 'ask 1 of "f" except [actor.id, "x"]', 'ask 1 of "f" except [actor.id]', "fewer-approvers"),
        (ON_PAY, 'ask 1 of "finance"', 'ask 1 of "all"', "fewer-approvers more-approvers"),
        (ON_PAY, 'ask ask 2 of "f" when args.amount > 5', 'ask ask 2 of "f" when args.amount > 9', "fewer-approvers"),
        (ON_PAY, 'ask 2 of "f" ask 1 of "f"', 'ask 2 of "f"', ""),
        (ON_PAY, "redact /pin \\d+/ ask", "ask", "fewer-redactions"),
        (ON_PAY, "redact [/a+/, /b+/]", "redact /a+/", "fewer-redactions"),
        (ON_PAY, "redact [/a+/, /b+/]", "redact /b+/ redact /a+/", ""),
        (ON_PAY, "redact args", "redact args.payee", "fewer-redactions"),
        ("rule r on {} {{ redact /pin/ }}".format, "input, output", "input", "fewer-redactions"),
        ("rule r on pay when {} {{ redact args.payee }}".format, "cost > 1", "cost > 2", "fewer-redactions"),
        (FROM, "input", "input, result of mail.read", "ask→allow"),
        (FROM, "result.id of order.get", "result of order.get", "ask→allow"),
        (FROM, "result of mail.read", "result of mail.*", "ask→allow"),
        (FROM, "input", "result of mail.read", "ask→allow allow→ask"),
        (FROM, "input, result of mail.read", "result of mail.read, input", ""),
        (lambda each: ONCE("args.payee", each), "for 48h", "for 24h", LOOSER),
        (lambda each: ONCE("args.payee", each), "for 48h", "for 2d", ""),
        (lambda each: ONCE("args.payee", each), "for 48h", "", f"{LOOSER} {TIGHTER}"),
        (lambda each: ONCE("(args.payee, args.amount)", each), "for 365d", "for 30d", LOOSER),
        (CAP, "2h", "1h", LOOSER),
        (ON_PAY, 'deny when (args.payee, actor.id) == ("a", "b")', 'deny when args.payee == "a"', TIGHTER),
        (ON_PAY, "deny when max([args.amount, cost]) > 5", "deny when max([args.amount, cost]) > 6", LOOSER),
        (QUERY, 'q.kind == "select"', 'q.kind in ["select", "insert"]', LOOSER),
        (QUERY, "(q.limit ?? 1000) <= 100", "(q.limit ?? 1000) <= 200", LOOSER),
        (QUERY, 'all(t in ["a"] for t in q.tables)', 'all(t in ["a", "pay"] for t in q.tables)', LOOSER),
        (COLUMNS, '["a", "b"]', '["a"]', LOOSER),
        (lambda each: LOCAL("Europe/Berlin", each), "hour >= 17", "hour >= 18", LOOSER),
        (lambda each: LOCAL("Europe/Berlin", each), "hour >= 18", "hour > 17", ""),
        (lambda each: LOCAL(each, 'weekday == "sun"'), "Europe/Berlin", "Asia/Tokyo", f"{LOOSER} {TIGHTER}"),
        (ON_PAY, "limit 2 calls per day", 'limit 2 calls per day in "Asia/Tokyo"', f"{LOOSER} {TIGHTER}"),
    ],
)
def test_an_edit_has_exactly_these_moves_and_its_reverse_the_opposite(template, old, new, expected):
    before, after = policy(template(old)), policy(template(new))
    assert moves(before, after) == set(expected.split())
    assert moves(after, before) == set(map(opposite, expected.split()))


def opposite(move):
    if "→" in move:
        return "→".join(reversed(move.split("→")))
    return move.replace("fewer", "more") if move.startswith("fewer") else move.replace("more", "fewer")


@pytest.mark.parametrize(
    ("target", "old", "new"),
    [
        ("mail.read", "mark private", "ask"),
        ("mail.read", "limit 1 calls per run mark private", "limit 1 calls per run ask"),
        ("result of mail.read", "mark private", "ask"),
        ("result of mail.read", "mark private", "deny"),
    ],
)
def test_a_tightening_does_not_hide_the_mark_that_it_replaces(target, old, new):
    rules = (
        "rule a on {} {{ {} }} rule b on probe {{ mark private }} rule c on wipe {{ deny when marked(private) }}".format
    )
    diff = compare(policy(rules(target, old)).plan, policy(rules(target, new)).plan)
    assert ("wipe", "deny → allow") in {(str(each.situation), str(each.move)) for each in diff.changes}


def test_what_follows_from_a_call_that_is_now_denied_is_no_loosening():
    rules = "rule a on mail.read {{ mark private {} }} rule c on wipe {{ deny when marked(private) }}".format
    assert not compare(policy(rules("")).plan, policy(rules("deny")).plan).may_loosen


def test_a_second_for_is_not_a_nested_any_since_one_unknown_list_makes_the_whole_unknown():
    rule = "rule r on mail.send {{ deny when {} if unknown ask }}".format
    inner = "for y in [z for z in [x] if number(z) > 0]"
    flat, nested = f'any(y == "1" for x in args.to {inner})', f'any(any(y == "1" {inner}) for x in args.to)'
    assert compare(policy(rule(nested)).plan, policy(rule(flat)).plan).may_loosen


def test_a_function_that_is_newly_taken_as_harmless_is_called_in_the_example():
    rule = 'rule r on probe {{ deny unless all(q.kind == "select" for q in sql(args.s, "postgres", {})) }}'.format
    (change,) = compare(policy(rule('["f"]')).plan, policy(rule('["f", "finance.margin"]')).plan).changes
    assert change.move.loosens
    assert "finance.margin()" in change.events[0]["arguments"]["s"]


def test_a_mask_changes_what_an_origin_holds():
    rules = "rule r on pay {{ deny when args.payee from input }} rule m on input {{ warn {} }}".format
    assert compare(policy(rules("")).plan, policy(rules("redact /a/")).plan).may_loosen


def test_another_question_for_a_score_is_undecided():
    rules = 'score risk in ["no", "yes"] "{}" rule r on wipe {{ deny when risk == "yes" }}'.format
    diff = compare(policy(rules("Is it harmful?")).plan, policy(rules("Is it harmless?")).plan)
    assert (diff.may_loosen, diff.unchanged_tools) == (True, 6)
    assert "the question of the score `risk` changes" in diff.undecided[0].reason


@pytest.mark.parametrize(
    ("old", "new", "is_caution"),
    [
        ("rule a on pay { limit 3 calls per day }", "rule b on pay { limit 3 calls per day }", False),
        ("rule a on pay { limit 3 calls per day }", "rule a on pay { limit 3 calls per month }", True),
        ("rule a on pay { limit 3 calls per 1h }", "rule a on pay { limit 3 calls per 2h }", True),
        (ONCE("args.payee", "for 1h"), ONCE("args.payee", "for 2h").replace("paid", "sent"), True),
        (ONCE("args.payee", "for 1h"), ONCE("args.payee", "for 1h").replace("paid", "sent"), False),
    ],
)
def test_state_that_would_be_lost_may_loosen(old, new, is_caution):
    diff = compare(policy(old).plan, policy(new).plan)
    assert (bool(diff.cautions), diff.may_loosen) == (is_caution, is_caution)


def test_a_removed_baseline_may_loosen_although_the_team_has_the_same_rule(tmp_path):
    files = {
        "tools.json": json.dumps(CATALOGUE),
        "org.remit": SIZE,
        "team.remit": f'import "tools.json" {GRANT} {SIZE}',
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    team = tmp_path / "team.remit"
    diff = compare(remit.load(team, baseline=tmp_path / "org.remit").plan, remit.load(team).plan)
    assert (diff.result, diff.cautions) == ("same", ["The old plan has a baseline, and the new one has none."])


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
