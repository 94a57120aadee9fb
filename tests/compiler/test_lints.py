import pytest

import remit
from remit_compiler.lints import find_warnings, risks
from remit_engine import Plan
from remit_lang.formatting.formatter import format_source

TOOLS = """
actor: {type: object, properties: {role: {type: string}}}
data: {nobody: [], somebody: [a], roots: [/srv]}
tools:
  probe:
    effect: write
    arguments:
      type: object
      properties:
        {s: &text {type: string}, body: *text, filePath: *text, url: *text, domain: *text, command: *text,
         paths: &texts {type: array, items: *text}, cc: *texts, note: *text, fee: {type: number},
         force: {type: boolean}, more: {type: object, properties: {depth: {type: number}}}, free: {}}
      required: [s, body, filePath, url, domain, command, paths]
  pay: {effect: write, arguments: {type: object, properties: {amount: {type: number}}, required: [amount]}}
  both: {effect: write, permissions: [one, other]}
  files.read: {effect: read}
  inbox.list: {effect: read}
  web.fetch: {effect: read}
  wipe: {effect: destructive}
  unstated: {}
  mail: {effect: send, arguments: {type: object, properties: {to: *text, body: *text}, required: [to, body]}}
  open.plain: {effect: send, arguments: {type: object}}
  open.said: {effect: send, arguments: {properties: {to: *text}, additionalProperties: *text}}
  open.read: {effect: read, arguments: {type: object}}
  closed.parts: {effect: send, arguments: {allOf: [{properties: {a: *text}}, {properties: {b: *text}}]}}
  closed.choice: {effect: send, arguments: {oneOf: [{properties: {a: *text}}, {properties: {b: *text}}]}}
  closed.tree: {effect: send, arguments: {properties: {next: {$ref: "#"}}}}
"""
BUDGET = "rule budget on tool_call { limit 9 calls per run }"
CARE = "rule care on effect send { ask }"


def compiled(text, **files):
    sources = {"policy.remit": f'import "tools.yaml"\n{text}', "tools.yaml": TOOLS}
    return remit.compile_sources(sources | {f"{name}.remit": text for name, text in files.items()}).compiled


def codes(text, **files):
    return " ".join(warning.code for warning in find_warnings(compiled(text, **files)))


@pytest.mark.parametrize(
    ("condition", "wanted"),
    [
        ("has(args.fee) and args.fee > 5", "W004"),
        ("not (not has(args.fee) or args.fee <= 5)", "W004"),
        ('has(args["fee"]) and args["fee"] > 5', "W004"),
        ("has(args.more.depth) and args.more.depth > 5", "W004"),
        ("has(args.more) and (args.more.depth ?? 0) > 5", "W004"),
        ('has(args.note) and args.note not contains "ticket"', "W004"),
        ('has(args.note) and args.note != "ok"', "W004"),
        ("not has(args.fee) or args.fee > 5", ""),
        ("(args.fee ?? 0) > 5", ""),
        ("has(args.fee)", ""),
        ("has(args.force) and args.force", ""),
        ('has(args.cc) and "bob" in args.cc', ""),
        ('has(args.note) and args.note contains "secret"', ""),
        ('has(actor.role) and actor.role == "intern"', ""),
        ('args.filePath starts with "src"', "W005"),
        ('lower(args.filePath) contains [".ssh", ".env"]', "W005"),
        ('any(each not starts with "a" for each in args.paths)', "W005"),
        ('args.s starts with "/etc"', "W005"),
        ('args.filePath starts with (actor.role ?? "x") + "/"', "W005"),
        ("args.s starts with data.roots", "W005"),
        ('(args.note ?? "") starts with "https://example.com"', ""),
        ('args.s starts with "https://example.com"', "W005"),
        ('args.url contains "example.com"', "W005"),
        ('args.domain ends with "example.com"', "W005"),
        ('args.command starts with "ls"', "W005"),
        ('args.s contains "rm -rf"', "W005"),
        ('args.filePath ends with ".md"', ""),
        ("args.command contains /AKIA[A-Z]{16}/", ""),
        ('args.body contains "https://example.com"', ""),
        ('content contains "/etc/passwd"', ""),
        ('args.s starts with "A-"', ""),
        ('url(args.url).path starts with "/api"', ""),
        ('any(c.program starts with "mkfs" for c in shell(args.command))', ""),
        ("args.s in []", "W006"),
        ("args.s not in data.nobody", "W006"),
        ("host(args.domain) under data.nobody", "W006"),
        ("any(args.s == each for each in data.nobody)", "W006"),
        ('args.s starts with ["a", ""]', "W006"),
        ("args.s in data.somebody", ""),
        ("args.s in (args.cc ?? [])", ""),
        ("args.paths == []", ""),
        ('args.s == "a\u202eb"', "W012"),
        (r'args.s == "a\u202eb"', ""),
        ('args.s == "👩\u200d💻"', ""),
    ],
)
def test_conditions(condition, wanted):
    assert codes(f"rule r on probe {{ deny when {condition} }}") == wanted


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("let a = 1 let b = a", "W001 W001"),
        ("group g = pay", "W001"),
        ("import std.pii", "W001"),
        ('score s in 0..1 "?"', "W001"),
        ("let f(a, b) = a > 1 rule r on pay { deny when f(1, 2) }", "W001"),
        ("group g = pay group h = g let a = 1 let b = a rule r on h { deny when args.amount > b }", ""),
        ("grant pay grant pay", "W002"),
        ("grant pay when has(actor.role) grant pay", "W002"),
        ('grant pay when has(actor.role) grant pay when (actor.role ?? "") == ""', ""),
        ("grant one", "W002"),
        ("grant one, other", ""),
        ("rule r on input { mark m } rule q on output { unmark m }", "W003"),
        ('rule r on pay { remember m["k"] = 1 }', "W003"),
        ('rule r on pay { remember m["k"] = 1 mark n ask when marked(n) and has(m["k"]) }', ""),
        ("rule r on probe when has(args.fee) { deny when args.fee > 5 ask when args.fee > 1 }", "W004"),
        ("rule r on probe when has(args.fee) { limit 5 of args.fee per run }", "W004"),
        ("let costly = has(args.fee) and args.fee > 5 rule r on probe { deny when costly }", "W004"),
        ("rule r on probe when has(args.fee) { deny when args.fee > 5 deny unless has(args.fee) }", "W004"),
        ("rule r on probe when has(args.fee) { deny when args.fee > 5 } rule q on * { ask unless has(args.fee) }", ""),
        ("rule r on pay, wipe when has(args.amount) { deny when args.amount > 5 }", ""),
        (
            'let inside(p) = p starts with "/srv" rule r on probe { deny when inside(args.s) or inside(args.url) }',
            "W005",
        ),
        ("let none = [] rule r on probe { deny when args.s in none }", "W006"),
        ("grant wipe", "W007"),
        ("grant unstated", "W007"),
        ("grant wipe rule r on wipe { warn limit 1 calls per run else warn }", "W007"),
        ("grant wipe rule r on result of wipe { deny }", "W007"),
        ("grant wipe rule r on effect destructive except wipe { ask }", "W007"),
        ("grant wipe rule r on wipe { limit 1 calls per run }", ""),
        ("grant wipe rule r on tool_call { ask }", ""),
        (f"grant open.plain, open.said {CARE}", "W008 W008"),
        (f"grant open.read, closed.parts, closed.choice, closed.tree {CARE}", ""),
        ("grant open.plain rule r on open.* { deny }", ""),
        ("grant web.fetch, files.read, mail", "W007 W010"),
        ("grant inbox.list, mail rule r on mail { limit 1 calls per run }", "W010"),
        ('grant web.fetch, files.read, mail rule r on mail { deny when args.body contains "key" }', "W010"),
        ('grant web.fetch, files.read, mail rule r on mail { deny unless args.to == "me" }', ""),
        (f"grant web.fetch, files.read, mail {CARE}", ""),
        ("grant web.fetch, mail rule r on mail { limit 1 calls per run }", ""),
        ("grant files.read, mail rule r on mail { limit 1 calls per run }", ""),
        ("rule r on pay {}", "W011"),
        ("rule r on result of pay { limit 1 calls per run }", "W011"),
        ("rule r on any { limit 1 calls per run }", ""),
        ('rule r on input { mark m ask when marked(m, "x") }', "W013"),
        ('rule r on input { mark m mark m with "x" ask when marked(m, "x") }', ""),
        ("rule r on result of pay, effect send { warn }", "W014"),
        ("rule r on wipe, result of pay, input { warn }", ""),
        ("rule r on result of pay, pay { warn }", ""),
        ("rule r on result of pay, wipe { limit 1 calls per run }", ""),
        ("# a comment\u2028rule r on pay { deny }", "W012"),
    ],
)
def test_rulesets(text, wanted):
    assert codes(f"{text}\n{BUDGET}") == wanted


def test_a_limit_that_only_warns_is_no_limit():
    assert codes("grant pay rule r on pay { limit 1 calls per run else warn }") == "W009"


def test_shared_definitions_may_go_unused_but_a_mark_may_not():
    assert codes("let spare = 1") == ""
    assert codes(f'import "part.remit" {BUDGET}', part="let spare = 1 rule r on input { mark m }") == "W003"


def test_a_tool_that_needs_no_permission_is_granted():
    sources = {"policy.remit": 'import "t.yaml"', "t.yaml": "tools: {wipe: {effect: destructive, permissions: []}}"}
    assert [warning.code for warning in find_warnings(remit.compile_sources(sources).compiled)] == ["W007", "W009"]


def test_a_plan_alone_shows_its_risks():
    (risk,) = risks(Plan.from_json(compiled(f"grant wipe {BUDGET}").plan.to_json()))
    assert (risk.code, risk.at) == ("W007", "policy.remit:2:7")


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("rule r on pay {\n mark a # remit: ignore W003\n mark b\n}", ["b"]),
        ("rule r on pay {\n mark a\n # remit: ignore W003\n\n # Why.\n mark b\n}", ["a"]),
        ("rule r on pay {\n mark a\n  when true # remit: ignore W003\n mark b\n}", ["b"]),
        (
            "# remit: ignore W001, W003 (kept for later)\nrule r on pay { mark a mark b } rule q on pay { mark c }",
            ["c"],
        ),
        ("rule r on pay { # Kept. remit: ignore W003\n mark a\n mark b\n}", []),
        ("rule r on pay { mark a } # remit: ignore W003\nrule q on pay { mark b }", ["b"]),
        ("rule r on pay { mark a } # remit: ignore W004", ["a"]),
        ("rule r on pay { mark a } # remit: ignore", ["a"]),
        ('rule r on pay { mark a with "# remit: ignore W003" }', ["a"]),
        ("rule r on pay { mark a }\n# remit: ignore W003", ["a"]),
    ],
)
def test_silencing_before_and_after_formatting(text, wanted):
    for source in (text, format_source(text, "p"), text.replace("\n", "\r\n")):
        assert [warning.message.split("`")[1] for warning in find_warnings(compiled(source))] == wanted
