from pathlib import Path
from xml.etree import ElementTree

import pytest

from remit.authoring.testing.files import MAX_EVENTS, read_test_file
from remit_lang.diagnostics.render import CompileError

TOOLS = """\
actor: {properties: {id: {type: string}}, required: [id]}
tools:
  refund.create:
    effect: write
    arguments: {properties: {amount: {type: number}, note: {type: string}}, required: [amount]}
  web.fetch: {effect: read}
"""
RULESET = """\
import "tools.yaml"
grant refund.create, web.fetch
score risk in 0..1 "How risky?"
rule size on refund.create {
  deny when args.amount > 500 because "Too much."
  ask when args.amount > 100
  limit 1000 of args.amount per 24h
}
rule outside on result of web.fetch {
  mark untrusted
  redact /key-[0-9]+/
}
rule care on web.fetch { ask when marked(untrusted) and risk > 0.5 }
"""
HEAD = "defaults: {actor: {id: a1}}\ntests:\n  - name: first\n    steps:\n"


def refund(amount, rest=""):
    return f"{{tool: refund.create, arguments: {{amount: {amount}}}, {rest}}}"


@pytest.fixture
def steps(command):
    """Runs one test, whose first step is on line 5."""
    Path("tools.yaml").write_text(TOOLS)
    Path("policy.remit").write_text(RULESET)

    def run(*lines, options=()):
        Path("policy.test.yaml").write_text(HEAD + "".join(f"      - {line}\n" for line in lines), encoding="utf-8")
        return command("test", *options)

    return run


PASSING = {
    "a window slides": [
        refund(90, "repeat: 11"),
        refund(90, "expect: deny, by: [size]"),
        refund(90, "after: 86399s, expect: deny, by: size"),
        refund(120, "after: 1s, expect: ask, approve: true"),
    ],
    "only an approved ask is charged": [
        refund(500, "expect: ask, repeat: 3"),
        refund(500, "expect: ask, approve: true, repeat: 2"),
        refund(1, "expect: deny"),
    ],
    "each repeat waits": [refund(500, "expect: ask, approve: true, after: 12h, repeat: 5")],
    "time sets the clock": [
        refund(100, "time: 2030-05-01T10:00:00+02:00, repeat: 10"),
        refund(1, "time: 2030-05-02T07:59:59Z, expect: deny"),
        refund(1, "after: 1s"),
    ],
    "reports, runs and scores": [
        "{source: web.fetch, content: my key-1, redacts: [/content]}",
        "{tool: web.fetch, expect: ask, needs: [risk]}",
        "{tool: web.fetch, scores: {risk: 0}, by: []}",
        "{tool: web.fetch, run_id: other}",
        "{kind: input, content: hello}",
        "{reported_cost_usd: 1}",
    ],
    "a wrong event that is meant": [
        refund("five", "expect: deny"),
        "{tool: shell, expect: deny}",
        "{tool: refund.create, arguments: {amuont: 1}, expect: deny, by: remit.arguments}",
    ],
}


@pytest.mark.parametrize("name", PASSING)
def test_passes(steps, name):
    result = steps(*PASSING[name])
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (0, "1 passed"), result.output


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (refund(1, "expect: deny"), "expected deny, got allow"),
        (refund(100, "repeat: 12"), "expected allow, got deny, on repeat 11 of 12"),
        (refund(600, "expect: deny, by: [szie]"), "expected `by: [szie]`, got `by: [size]`"),
        (refund(1, "needs: risk"), "expected `needs: [risk]`, got `needs: []`"),
        ("{source: web.fetch, content: key-1, redacts: []}", "expected `redacts: []`, got `redacts: [/content]`"),
    ],
)
def test_fails(steps, step, message):
    result = steps(step)
    assert result.exit_code == 1
    assert f"policy.test.yaml:5: {message}\n" in result.stdout


def test_a_failure_shows_the_step_and_the_findings(steps):
    assert steps(refund(1), refund(600), refund(700)).stdout.startswith("""\
FAIL first
  policy.test.yaml:6: expected allow, got deny
    - {tool: refund.create, arguments: {amount: 600}, }
  deny by size at policy.remit:5:3: Too much.
  ask by size at policy.remit:6:3: args.amount > 100

policy.test.yaml: 0 of 1 passed
""")


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (refund(1, "expcet: deny"), "did you mean `expect`?"),
        (refund(1, "expect: denied"), "did you mean `deny`?"),
        (refund(1, "expect: "), "`null` is not a verdict"),
        (refund(1, "repeat: 0"), "1 or more"),
        (refund(1, "after: 90 minutes"), "write `90m`"),
        (refund(1, "after: 5"), "not a duration"),
        (refund(1, "time: 2027-01-02"), "with an offset"),
        (refund(1, "time: 5, after: 1s"), "not both"),
        (refund(1, "approve: true"), "add `expect: ask`"),
        (refund(200, "expect: ask, approve: yes"), "`true` or `false`"),
        (refund(1, "by: [1]"), "must be a name"),
        (refund(1, "content: hello"), "`tool_call` has no `content`"),
        ("{kind: inptu}", "did you mean `input`?"),
        ("{toll: web.fetch}", "did you mean `tool`?"),
        ("{expect: deny}", "not an event"),
        ("web.fetch", "must be a map"),
        ("{tool: refund.craete, expect: deny}", "did you mean `refund.create`?"),
        ("{tool: refund.create, arguments: {amuont: 900}, expect: deny}", "did you mean `amount`?"),
        ("{tool: refund.create, arguments: {amount: 1, notes: a}, expect: deny}", "did you mean `note`?"),
        ("{source: web.fecth, content: hello}", "did you mean `web.fetch`?"),
        (refund(1, "scores: {rsik: 1}"), "did you mean `risk`?"),
        (refund(1, "expect: allow, expect: deny"), "is repeated"),
    ],
)
def test_a_mistake_in_a_step_is_one_error(steps, step, words):
    result = steps(step)
    assert (result.exit_code, result.stderr.count("error["), words in result.stderr) == (2, 1, True), result.stderr
    assert "policy.test.yaml:5:" in result.stderr


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"", "one or more `tests`"),
        (b"tests: []", "one or more `tests`"),
        (b"test: []", "did you mean `tests`?"),
        (b"tests: [{name: a}]", "one or more `steps`"),
        (b"tests: [{name: a, step: []}]", "did you mean `steps`?"),
        (b"defaults: {expect: deny}\ntests: [{steps: [{tool: a}]}]", "`defaults` has no key `expect`"),
        (b"ruleset: gone.remit\ntests: [{steps: [{tool: a}]}]", "there is no ruleset gone.remit"),
        (b"\n# caf\xe9", "other.test.yaml: line 2 is not UTF-8"),
    ],
)
def test_a_broken_file_does_not_hide_the_others(steps, text, words):
    Path("other.test.yaml").write_bytes(text)
    result = steps(refund(1))
    assert words in result.stderr
    assert (result.exit_code, result.stdout.splitlines()[-1]) == (2, "1 passed, 1 file could not be run")


def test_a_ruleset_that_does_not_compile(steps):
    Path("policy.remit").write_text(RULESET.replace("args.amount > 500", "args.amuont > 500"))
    result = steps(refund(1))
    assert (result.exit_code, "policy.remit:5:" in result.stderr) == (2, True)


def test_each_test_starts_afresh_with_its_own_defaults(steps, command):
    steps(refund(1))
    Path("more").mkdir()
    Path("more/a.test.yml").write_text(f"""\
ruleset: ../policy.remit
defaults: {{actor: {{id: a1}}, tool: refund.create}}
tests:
  - steps: [{{arguments: {{amount: 100}}, repeat: 10}}]
  - steps: [{{arguments: {{amount: 100}}, repeat: 10}}]
  - defaults: {{actor: {{id: 5}}, time: 2031-01-01T00:00:00Z}}
    steps: [{refund(1, "expect: deny, by: remit.event")}]
""")
    result = command("test")
    assert (result.stdout.splitlines()[-1], result.stdout.count("clauses covered")) == ("4 passed", 1)


def test_finding_tests(steps, command):
    assert command("test").exit_code == 1
    steps(refund(1))
    for hidden in (".venv", "node_modules"):
        Path(hidden).mkdir()
        Path(hidden, "a.test.yaml").write_text("broken")
    assert command("test", ".", "policy.remit", "./policy.test.yaml").stdout.endswith("\n1 passed\n")
    assert command("test", ".", "missing").exit_code == 2


def test_a_plan_can_be_tested(steps, command):
    assert command("compile", "policy.remit", "-o", "plan.json").exit_code == 0
    Path("a.test.yaml").write_text(f"ruleset: plan.json\n{HEAD}      - {refund(600, 'expect: deny')}")
    assert command("test", "a.test.yaml").exit_code == 0


def test_coverage(steps):
    lines = [refund(200, "expect: ask"), refund("x", "expect: deny"), "{source: web.fetch, content: hello}"]
    result = steps(*lines, options=["--min-coverage", 17])
    assert result.exit_code == 1
    assert result.stdout.splitlines()[2:] == [
        "policy.remit: 1 of 6 clauses covered (16%)",
        "  policy.remit:5:3: never fired: size: deny when args.amount > 500",
        "  policy.remit:6:3: never stayed quiet: size: ask when args.amount > 100",
        "  policy.remit:7:3: never fired: size: limit 1000 of args.amount per 24h",
        "  policy.remit:11:3: never fired: outside: redact /key-[0-9]+/",
        "  policy.remit:13:26: never ran: care: ask when marked(untrusted) and risk > 0.5",
        "",
        "1 passed, 1 ruleset below 17% coverage",
    ]
    assert steps(*lines, options=["--min-coverage", 16]).exit_code == 0
    every = [*lines, refund(1), refund(2000, "expect: deny"), *PASSING["reports, runs and scores"]]
    assert steps(*every, options=["--min-coverage", 100]).exit_code == 0


def test_junit_holds_hostile_text_as_text(steps):
    Path("broken.test.yaml").write_text("tests: 1")
    Path("odd.test.yaml").write_text(
        'ruleset: policy.remit\ntests: [{name: "<a>\\e[2J\\n::error::\\uFFFF", steps: [{tool: web.fetch}]}]'
    )
    result = steps(refund(1), options=["--junit", "out.xml"])
    root = ElementTree.parse("out.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    failed = root.find(".//testcase[failure]")
    assert (failed.get("name"), failed.get("line")) == ("<a>\\x1b[2J\\n::error::\ufffd", "2")
    assert "\x1b" not in result.stdout and "\n::" not in result.stdout


def test_events_are_limited():
    def read(repeat):
        return read_test_file(f"tests: [{{steps: [{{tool: a}}, {{tool: a, repeat: {repeat}}}]}}]", "f")

    assert read(MAX_EVENTS - 1).tests[0].steps[1].repeat == MAX_EVENTS - 1
    with pytest.raises(CompileError, match="more than 1,000,000 events"):
        read(MAX_EVENTS)


@pytest.mark.parametrize(("by", "notes"), [("", 1), (", by: [remit.arguments]", 0)])
def test_a_step_that_is_denied_before_any_rule_gets_a_note(steps, by, notes):
    result = steps(refund('"600"', f"expect: deny, repeat: 2{by}"), refund(600, "expect: deny"))
    assert result.exit_code == 0
    assert result.stderr.count("policy.test.yaml:5: no rule saw this step") == result.stderr.count("note:") == notes


@pytest.mark.parametrize(("more", "is_covered"), [("", False), (", approve: true", True)])
def test_a_mark_on_an_ask_is_covered_only_once_it_is_approved(steps, more, is_covered):
    with Path("policy.remit").open("a") as file:
        file.write("rule note on refund.create { mark refunded } rule after on output { warn when marked(refunded) }")
    result = steps(refund(200, f"expect: ask{more}"), options=["--min-coverage", 100])
    assert ("note: mark refunded" not in result.stdout) is is_covered, result.stdout
