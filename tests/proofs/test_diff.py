"""Each kind of change, with exactly the moves that it makes. Every one of these must be decided in full."""

import copy
import json

import pytest

import remit
from remit_proofs import compare
from remit_proofs.smt.problem import Problem
from tests.model.generate import CATALOGUE

GRANT = "grant pay, scale, mail.send, mail.read, probe, order.get, wipe\n"
RISK = 'score risk in ["low", "mid", "high"] "?" '
READS = "rule reader on wipe { ask when marked(m) } "
LOOSER, TIGHTER = "deny→allow", "allow→deny"


def policy(rules, catalogue=CATALOGUE, grant=GRANT):
    sources = {"policy.remit": f'import "tools.json"\n{grant}{rules}', "tools.json": json.dumps(catalogue)}
    return remit.compile_sources(sources)


def moves(old, new):
    answer = compare(old.plan, new.plan).to_dict()
    assert answer["undecided"] == []
    for change in answer["changes"]:
        verdicts = [[*map(each.engine().decide, change["events"])][-1].verdict for each in (old, new)]
        assert verdicts == [change["old"], change["new"]]
    assert answer["result"] == ("changed" if answer["changes"] else "same")
    return set(map(in_short, answer["changes"]))


def in_short(change):
    if "what" in change:
        return f"{'fewer' if change['loosens'] else 'more'}-{change['what']}"
    return f"{change['old']}→{change['new']}"


# In a template, `{}` stands for the part that changes.
CHANGES = [
    ("pay", "ask when args.amount > 9 deny when args.amount > {}", "500", "600", "deny→ask"),
    ("pay", "deny when args.amount {}", "> 100", ">= 101", LOOSER),
    ("scale", "deny when args.n {}", "> 100", ">= 101", ""),
    ("pay", "deny when {}", "args.amount * 2 > 10", "5 < args.amount", ""),
    ("pay", "deny when args.amount + (args.fee ?? {}) > 10", "0", "1", TIGHTER),
    ("pay", "deny unless args.payee in {}", '["a", "b"]', '["b", "c"]', f"{LOOSER} {TIGHTER}"),
    ("pay", "deny when {}", 'args.payee in ["a", "b"]', 'args.payee == "b" or args.payee == "a"', ""),
    ("pay", "deny when args.payee starts with {}", '"ab"', '"a"', TIGHTER),
    ("pay", "deny when args.payee starts with {}", '["a", "ab"]', '"a"', ""),
    ("pay", "deny when args.payee {}", '== "ab"', 'ends with "b"', TIGHTER),
    ("pay", "deny when args.payee {}", '== "ab"', "matches /a+/", f"{LOOSER} {TIGHTER}"),
    ("pay", "deny when actor.role {}", '== "lead"', 'contains "EA"', ""),
    ("pay", "deny when args.payee contains {}", "[/x+y/]", r"[/x+y/, /key-\d{4}/]", TIGHTER),
    ("pay", "deny when args.payee contains {}", "/curl|wget/", "/curl|wget|nc/", TIGHTER),
    ("pay", "deny when args.payee contains {}", r"/\b(?:rm|del) -r/i", r"/\b(?:rm|rd|del) -r/i", TIGHTER),
    ("pay", "deny when args.payee matches {}", "/(a|b)+x/", "/(a|b|c)+x/", TIGHTER),
    ("pay", "deny when args.payee matches {}", "/drop (?:table|view)/", "/drop table/", LOOSER),
    ("pay", "deny when args.payee matches {}", "/a|b/", "/b|a/", ""),
    ("pay", "deny when args.payee contains {}", '["drop", "drop table"]', '"drop"', ""),
    ("pay", "deny unless path(args.payee) {}", 'under "/srv/app"', 'under "/srv"', LOOSER),
    ("pay", "deny unless path(args.payee) {}", 'under "/srv"', 'strictly under "/srv"', TIGHTER),
    ("pay", "deny unless path(args.payee) under {}", '["/srv", "/srv/app"]', '"/srv"', ""),
    ("pay", "ask unless url(args.payee).host under {}", '"a.example"', '["a.example", "b.example"]', "ask→allow"),
    ("pay", "deny when number(args.payee) > 5 {}", "", "if unknown ask", "deny→ask"),
    ("pay", "ask unless all(c runs {} for c in shell(args.payee))", '["ls"]', '["ls", "git log"]', "ask→allow"),
    ("pay", "deny when args.amount > {}[args.payee]", "data.caps", '{"a": 5, "b": 30}', LOOSER),
    ("probe", "deny when {}", "args.v == 5 or args.v != 5", "true", ""),
    ("probe", "deny when {}", "args.v > 5 and args.v < 5", "false", LOOSER),
    ("mail.send", "deny when len(args.to) > {}", "2", "3", LOOSER),
    ("mail.send", "deny when {}", '"a" in args.to', 'not all(x != "a" for x in args.to)', ""),
    ("mail.send", 'deny when {}(x == "a" for x in args.to)', "any", "all", f"{LOOSER} {TIGHTER}"),
    ("wipe", "deny when risk {}", '== "high"', '>= "mid"', TIGHTER),
    ("wipe", "deny when risk {}", '== "high"', '> "mid"', ""),
    ("wipe", "limit {} calls per run", "3", "4", LOOSER),
    ("wipe", "limit 3 calls per run {}", "", "else ask", "deny→ask"),
    ("wipe", "limit 3 calls per {}", "1h", "60s", LOOSER),
    ("wipe", "limit 3 calls per {}", "1h", "60m", ""),
    ("wipe", "limit 3 calls per {}", "day", "month", TIGHTER),
    ("wipe", "limit 3 calls per {}", "day", "24h", TIGHTER),
    ("wipe", "limit 3 calls per {}", "1h", "day", f"{LOOSER} {TIGHTER}"),
    ("wipe", "limit 3 calls per {}", "fixed 1h", "1h", TIGHTER),
    ("wipe", "limit 3 calls per day {}", "by actor.id", "", TIGHTER),
    ("pay", "deny when len(args.payee) > {}", "100000", "50000", TIGHTER),
    ("pay", "deny when host(args.payee) under {}", '"10.0.0.0/8"', '"10.0.0.0/9"', LOOSER),
    ("pay", "deny unless path(args.payee) under {}", '"/srv"', '"/SRV"', f"{LOOSER} {TIGHTER}"),
    ("pay", "ask when args.amount > 100 limit {} of args.amount per 24h", "1000", "1100", "deny→allow deny→ask"),
]


@pytest.mark.parametrize(("target", "template", "old", "new", "expected"), CHANGES)
def test_a_change_to_a_clause(target, template, old, new, expected):
    sides = [policy(f"{RISK} rule r on {target} {{ {template.replace('{}', part)} }}") for part in (old, new)]
    assert moves(*sides) == set(expected.split())


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("rule a on wipe { limit 3 calls per run }", "rule b on wipe { limit 3 calls per run }", ""),
        ("rule r on wipe { limit 3 calls per run }", "rule r on wipe, pay { limit 3 calls per run }", TIGHTER),
        ("rule r on pay { deny }", "rule r on effect write { deny }", TIGHTER),
        ("", "default ask", "deny→ask"),
        ("default ask rule r on mail.send, mail.read { deny }", "default ask rule r on mail.* { deny }", "ask→deny"),
        (READS + "rule w on input { mark m }", READS + 'rule w on input { mark m when content == "a" }', "ask→allow"),
        (READS + "rule w on input { mark m }", READS + "rule w on input, output { mark m }", "allow→ask"),
        (
            READS + "rule w on input { mark m }",
            READS + "rule w on input { mark m } rule u on pay { unmark m }",
            "ask→allow",
        ),
        (READS + "rule w on input { mark m }", READS.replace("(m)", "(k)") + "rule w on input { mark k }", ""),
        ("", "rule w on input { mark unread }", ""),
        ("", "rule w on result of pay { mark unread }", TIGHTER),  # For an event with no `source`.
        ("rule w on wipe { limit 3 calls per day else warn }", "", LOOSER),  # For one with no `time`.
        (
            "default ask rule r on tool_call { ask when cost > 5 }",
            "rule r on tool_call { ask when cost > 5 }",
            "ask→deny",
        ),
    ],
)
def test_a_change_to_what_is_selected_or_kept(old, new, expected):
    assert moves(policy(old), policy(new)) == set(expected.split())


def test_a_change_to_what_is_remembered():
    rules = "rule r on pay { deny when args.amount > cap[args.payee] } rule w on scale { remember cap[args.s] = args.n"
    diff = compare(policy(rules + " }").plan, policy(rules + " + 1 }").plan)
    assert [(str(each.move), len(each.events)) for each in diff.changes] == [("deny → allow", 2)]


def test_a_change_to_a_grant():
    for_leads = policy("", grant='grant wipe when actor.role == "lead"')
    assert moves(for_leads, policy("", grant="grant wipe")) == {LOOSER}
    assert moves(for_leads, policy("", grant='grant wipe when actor.role != "intern"')) == set()
    assert moves(for_leads, policy("", grant="")) == {TIGHTER}


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("scale arguments properties n maximum", 10, TIGHTER),
        ("scale arguments properties n type", "number", LOOSER),
        ("scale arguments properties s enum", ["a", "b"], TIGHTER),
        ("scale arguments properties s maxLength", 3, TIGHTER),
        ("scale arguments properties s description", "Only words.", ""),
        ("scale arguments properties more", {"type": "string"}, LOOSER),
        ("scale arguments required", ["n"], LOOSER),
        ("scale arguments additionalProperties", True, LOOSER),
        ("mail.send arguments properties to maxItems", 2, TIGHTER),
        ("mail.send arguments properties to items minLength", 2, TIGHTER),
        ("pay arguments properties payee default", "b", "ask→allow"),
        ("mail.read effect", "destructive", "allow→ask"),
        ("order.get result properties total minimum", 0, TIGHTER),
        ("extra", {"effect": "read", "permissions": ["pay"]}, LOOSER),
    ],
)
def test_a_change_to_the_catalogue(path, value, expected):
    changed = json.loads(json.dumps(CATALOGUE))
    *steps, last = path.split()
    owner = changed["tools"]
    for step in steps:
        owner = owner[step]
    owner[last] = copy.deepcopy(value)
    rules = 'rule r on pay { ask when args.payee == "a" } rule d on effect destructive { ask }'
    assert moves(policy(rules), policy(rules, changed)) == set(expected.split())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("args.payee matches /a+/", "args.payee matches /aa*/"),
        ('lower(lower(args.payee)) == "a"', 'lower(args.payee) == "a"'),
    ],
)
def test_what_is_not_modelled_is_undecided_and_may_loosen(old, new):
    diff = compare(*(policy(f"rule r on pay {{ deny when {each} }}").plan for each in (old, new)))
    assert (diff.result, diff.may_loosen, diff.unchanged_tools) == ("undecided", True, 6)


def with_one_tool(arguments, rules=""):
    return policy(rules, {"tools": {"t": {"arguments": arguments}}}, "grant t ")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ({"enum": [0, 1]}, {"enum": [False, True]}, f"{LOOSER} {TIGHTER}"),
        ({"type": "array", "minItems": 2.0}, {"type": "array", "minItems": 3.0}, TIGHTER),
        ({"type": "string", "maxLength": 2.0}, {"type": "string", "maxLength": 3.0}, LOOSER),
        ({"type": "object", "maxProperties": 1}, {"type": "object", "maxProperties": 2}, LOOSER),
    ],
)
def test_a_change_to_a_property_that_no_rule_reads(old, new, expected):
    sides = [with_one_tool({"type": "object", "properties": {"x": x}, "required": ["x"]}) for x in (old, new)]
    assert moves(*sides) == set(expected.split())


def test_an_ask_that_nobody_approves_is_an_event_but_not_a_call():
    rules = (f"rule r on t {{ ask limit 3 {measure} per run }}" for measure in ("calls", "events"))
    assert moves(*(with_one_tool({"type": "object"}, each) for each in rules)) == {"ask→deny"}


@pytest.mark.parametrize("bound", ["depth", "values", "bytes", "integer"])
def test_other_bounds_are_a_change(bound):
    loose, tight = policy("").plan, policy("", CATALOGUE | {"bounds": {bound: 20}}).plan
    for diff, move in ((compare(loose, tight), "allow → deny"), (compare(tight, loose), "deny → allow")):
        assert [str(change.move) for change in diff.changes] == [move]
        assert (diff.may_loosen, diff.unchanged_tools) == (move == "deny → allow", 0)


def test_a_solver_that_fails_proves_nothing(monkeypatch):
    monkeypatch.setattr(Problem, "text", lambda _: "(assert nonsense)")
    diff = compare(policy("").plan, policy("rule r on pay, wipe { deny }").plan)
    assert diff.may_loosen
    assert [each.cause for each in diff.undecided] == ["the solver failed"] * 2


def test_a_time_out_is_undecided():
    late = compare(policy("").plan, policy("rule r on pay { deny }").plan, seconds=0)
    assert (late.result, late.may_loosen) == ("undecided", True)
    assert "time ran out" in late.undecided[0].reason
