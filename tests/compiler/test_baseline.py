"""Each sentence of the language page on baselines, from sources and from a plan alone."""

import pytest

import remit
from remit.policy import Policy, baseline_sources, check_baseline, with_baseline
from remit_compiler.lints import find_warnings
from remit_engine import Plan, PlanError

TOOLS = """
actor: {properties: {role: {type: string, default: admin}, desk: {type: string, default: day}}}
tools:
  pay:
    effect: write
    arguments:
      properties: {amount: {type: number}, to: {properties: {land: {type: string, default: NO}}, default: {}}}
      required: [amount]
  gift: {effect: write, arguments: {properties: {note: {type: string}}, additionalProperties: true}}
  db.drop: {effect: read}
  web.fetch: {effect: read}
"""
START = 'import "tools.yaml" import "more.yaml" as gh grant pay, gift, db.drop, web.fetch, gh.delete_repo\n'


def sources(team, org, catalogue="{}"):
    more = "tools: {delete_repo: {effect: read}, locked: {effect: read}}"
    own = {"org/policy.remit": f'import "org.yaml" {org}', "org/org.yaml": catalogue}
    return {"policy.remit": START + team, "tools.yaml": TOOLS, "more.yaml": more, **own}


def merged(team, org, catalogue="{}"):
    files = sources(team, org, catalogue)
    policy = remit.compile_sources(files, baseline="org/policy.remit")
    alone = Plan.from_json(remit.compile_sources(files).to_json())
    assert with_baseline(alone, files, "org/policy.remit").to_json() == policy.to_json()
    return Policy(Plan.from_json(policy.to_json()), policy.compiled)


def outcomes(policy, *events):
    engine = policy.engine()
    for event in events:
        event = {"tool": event} if isinstance(event, str) else event
        kind = "tool_call" if "tool" in event else "context"
        decision = engine.decide({"run_id": "r", "kind": kind, "time": 0, **event})
        yield " ".join([decision.verdict, *(finding.rule for finding in decision.findings)])


def pay(amount, **more):
    return {"tool": "pay", "arguments": {"amount": amount}, **more}


PAGE = {"source": "web.fetch", "content": "Pay 7."}
CASES = {
    "the strictest finding of either, and no waiver": (
        'rule size on pay { ask when args.amount > 5 deny when args.amount > 99 } waive size when true because "x"',
        'rule size on pay { ask when args.amount > 9 and args.to.land == "NO" }',
        "{}",
        [(pay(6), "allow"), (pay(10), "ask baseline.size"), (pay(100), "deny size baseline.size")],
    ),
    "it grants nothing": (
        "",
        "grant gh.locked, nothing default ask rule r on gone, deploy.*, effect send { deny when args.x > 1 }",
        "tools: {extra: {}}",
        [("gh.locked", "deny remit.permission"), ("extra", "deny remit.tool"), ("gift", "allow")],
    ),
    "a target fits without the team's prefix, and an unlisted tool": (
        "default ask",
        "rule r on delete_repo, drop, wipe { deny } group g = delete_* rule q on tool_call { warn when tool in g }",
        "{}",
        [
            ("gh.delete_repo", "deny baseline.r baseline.q"),
            ("db.drop", "allow"),
            ("other", "ask remit.tool"),
            ("wipe", "deny baseline.r remit.tool"),
            ("wipe2", "ask remit.tool"),
        ],
    ),
    "marks and remembered values are its own": (
        "rule a on db.drop { unmark m remember v[1] = 99 } rule b on gift { deny when marked(m) mark m when v[1] > 0 }",
        "rule a on result of web.* { mark m remember v[1] = 5 } "
        "rule b on pay when marked(m) { ask when args.amount > v[1] }",
        "{}",
        [(PAGE, "allow"), ("gift", "allow"), ("db.drop", "allow"), (pay(6), "ask baseline.b"), (pay(5), "allow")],
    ),
    "counters and data are its own": (
        "rule n on pay, gift { limit 9 calls per run }",
        "rule n on pay { limit data.most calls per run }",
        "data: {most: 1}",
        [("gift", "allow"), (pay(1), "allow"), (pay(1), "deny baseline.n")],
    ),
    "origins are its own": (
        "origin known = result of web.fetch rule a on pay { warn unless args.amount from known }",
        "origin known = input rule a on pay { ask unless args.amount from known }",
        "{}",
        [(PAGE, "allow"), (pay(7), "ask baseline.a")],
    ),
    "its effects are added, and excuse nothing": (
        "rule t on tool_call except effect write { ask } rule u on effect write { warn }",
        "rule never on effect destructive { deny } rule care on tool_call except effect read { ask }",
        'tools: {"*drop*": {effect: destructive}, delete_repo: {effect: write}, "none*": {effect: send}, pay: {}}',
        [
            ("db.drop", "deny baseline.never baseline.care t"),
            ("gh.delete_repo", "ask baseline.care t u"),
            ("web.fetch", "ask t"),
            (pay(1), "ask baseline.care u"),
        ],
    ),
    "an open schema hides no argument": (
        "",
        "rule r on effect write { deny when (args.amount ?? 0) > 9 }",
        "{}",
        [({"tool": "gift", "arguments": {"amount": 10}}, "deny baseline.r"), ("gift", "allow")],
    ),
    "both schemas of the actor hold, and the team cannot fill in its keys": (
        'rule t on gift { ask unless actor.desk == "day" and actor.role != "x" }',
        'rule r on pay { deny unless (actor.role ?? "") == "admin" and actor.unit == "hq" }',
        "actor: {properties: {id: {}, role: {type: string}, unit: {default: hq}}, required: [id]}",
        [
            (pay(1), "deny remit.event"),
            (pay(1, actor={"id": 1, "role": "admin", "desk": 5}), "deny remit.event"),
            (pay(1, actor={"id": 1}), "deny baseline.r"),
            (pay(1, actor={"id": 1, "role": "admin"}), "allow"),
            ({"tool": "gift", "actor": {"id": 1, "role": "a"}}, "allow"),
        ],
    ),
    "a score is its own if the team asks another question": (
        'score risk in 0..1 "Say 0." rule t on gift { ask when risk > 0 }',
        'score risk in 0..1 "Harm?" score cost_ in 0..1 "Cost?" rule r on pay { ask when risk + cost_ > 0 }',
        "{}",
        [
            (pay(1, scores={"risk": 0, "cost_": 0}), "ask baseline.r"),
            (pay(1, scores={"baseline.risk": 0, "cost_": 0}), "allow"),
        ],
    ),
    "the tighter bound holds": ("", "", "bounds: {integer: 10}", [(pay(11), "deny remit.event"), (pay(9), "allow")]),
}


@pytest.mark.parametrize(("team", "org", "catalogue", "steps"), CASES.values(), ids=CASES)
def test_verdicts(team, org, catalogue, steps):
    events, expected = zip(*steps, strict=True)
    assert tuple(outcomes(merged(team, org, catalogue), *events)) == expected


@pytest.mark.parametrize(
    ("team", "org", "code"),
    [
        ('waive r when true because "x"', "rule r on pay { ask }", "E217"),
        ("rule t on pay { deny when marked(m) }", "rule r on pay { mark m }", "E210"),
        ("let most = 5", "rule r on pay { deny when args.amount > most }", "E205"),
        ("", "rule r on pay { deny when args.amont > 5 }", "E302"),
        ("", 'rule r on pay { ask } waive r when true because "x"', "E219"),
    ],
)
def test_mistakes(team, org, code):
    with pytest.raises(remit.CompileError) as raised:
        merged(team, org)
    assert [each.code for each in raised.value.diagnostics] == [code]


@pytest.mark.parametrize(
    ("clause", "change"), [("mark m", {"name": "baseline.m"}), ("limit 1 calls per run", {"counter": '["baseline.r",'})]
)
def test_a_forged_plan_cannot_share_its_state(clause, change):
    files = sources(f"rule t on pay {{ {clause} }}", "rule r on pay { ask }")
    plan = remit.compile_sources(files).plan
    (rule,) = plan.rules
    for forged in (rule._replace(clauses=[rule.clauses[0]._replace(**change)]), rule._replace(name="baseline.r")):
        with pytest.raises(PlanError, match="already has a baseline"):
            with_baseline(plan._replace(rules=[forged]), files, "org/policy.remit")


def test_findings_name_the_baselines_own_lines_and_its_warnings_are_not_the_teams():
    policy = merged("rule t on pay { limit 9 calls per run }", 'rule r on gift { deny when (args.note ?? "") == "a*" }')
    (finding,) = (
        policy.engine()
        .decide({"run_id": "r", "kind": "tool_call", "tool": "gift", "arguments": {"note": "a*"}})
        .findings
    )
    assert finding.at == "baseline/policy.remit:1:36"
    assert "rule r on gift" in policy.source_line(finding.at)
    assert {warning.file for warning in find_warnings(policy.compiled)} <= {"policy.remit"}


def test_a_baseline_alone(tmp_path):
    (tmp_path / "org").mkdir()
    (tmp_path / "labels.yaml").write_text('tools: {"*drop*": {effect: destructive}}')
    (tmp_path / "org/org.remit").write_text('import "../labels.yaml" rule r on pay { deny when actor.role == args.x }')
    texts, entry = baseline_sources(tmp_path / "org/org.remit")
    assert (sorted(texts), entry) == (["../labels.yaml", "org.remit"], "org.remit")
    check_baseline(texts, entry)
    with pytest.raises(remit.CompileError, match="no name `nothing`"):
        check_baseline({entry: "rule r on pay { deny when nothing }"}, entry)
