"""The engine owes nothing to its host: no I/O, no needless import, no `decimal` context."""

import ast
import decimal
import json
import subprocess
import sys
from pathlib import Path

import pytest

import remit_engine
from tests.engine.hotel import call, charge, policy, report, rules_of

PURE_MODULES = {
    "__future__", "abc", "ada_url", "bisect", "collections", "contextlib", "contextvars", "datetime", "decimal", "enum",
    "functools", "hashlib", "heapq", "importlib", "itertools", "json", "jsonschema_rs", "math", "operator", "re",
    "re2", "remit_engine", "threading", "typing", "logging", "sqlglot", "unicodedata2",
}  # fmt: skip
IMPURE_NAMES = {"open", "print", "input", "eval", "exec", "compile", "__import__"}
IMPURE_ATTRIBUTES = {"now", "utcnow", "today", "astimezone", "fromtimestamp", "Thread", "getcontext"}
LIBRARIES = {
    "lark",
    "yaml",
    "jsonschema",
    "remit_compiler",
    "remit_lang",
    "re2",
    "sqlglot",
    "tzdata",
    "ada_url",
    "remit_engine.functions.shell",
}

EVERY_OPERATOR = """
import std.commands import std.injection import std.net import std.pii import std.secrets
default ask
score fraud in 0..1 "?"
rule text on any { warn when content contains secrets.credential + injection.override + ["é"] redact pii.email }
rule values on check {
  warn when path(args.s) like "/a/**" or url(args.s) under "https://bücher.example/a" or host(args.s) under net.private
  warn when email(args.s).domain in net.hosts(args.s) or time(args.s) > now or commands.destructive(args.s)
  warn when replace(lower(args.s), /a/, "b") matches /c/ or marked(said, phrase(args.s)) or args.s like "*é"
  warn when any("é" in q.tables for q in sql(args.s, "sqlite")) or local(now, "Asia/Tokyo").hour < 9
}
rule said on input { mark said with phrases(content) remember last[1] = now }
rule money on charge { ask when fraud > 0.5 limit 9.5 of args.sum per 1h limit 1 calls per month by args.guest }
"""
TEXTS = ["/Ä/b", "C:\\Ä", "https://BÜCHER.example/a/%2e", "[::1]", "Jö <j@bücher.example>", "2027-01-02", "ﬁ \ud800"]
TEXTS += ["SELECT a->'b', CAST(c AS INT), date('now') FROM É; CREATE VIRTUAL TABLE t USING x", "SELECT FROM ("]
LINES = ["sudo sh -c 'rm -rf $\"x\"' <<E\n$(ls)\nE", "echo $'\\u00e9\\x41' | find . -exec rm {} +"]
EVENTS = [
    *(call("check", {"s": text}) for text in TEXTS + LINES),
    *(call(tool) for tool in ("book", "post.card", "evict", "unlisted")),
    charge(1.5),
    report("input", content="Écrivez à jo@inn.example, s'il vous plaît"),
    report("context", source="bill", result={"owed": "much"}),
    report("usage"),
]

AUDITED = """
import json, sys
from remit_engine import Engine, Plan

plan, events = json.load(sys.stdin)
engine, heard, rules = Engine(Plan.from_json(plan)), [], set()
sys.addaudithook(lambda name, arguments: heard.append(name))
for event in events:
    decision = engine.decide({**event, "time": "2027-01-02T10:00:00Z"})
    rules.update(finding.rule for finding in decision.findings)
    engine.approve(event, decision), engine.preview(event), engine.record(event)
engine.save(), engine.expire(0), engine.end_run("one")
harmless = {"builtins.id", "sys._getframe", "object.__getattr__"}  # `logging` looks up who warned, for sqlglot.
print(json.dumps([sorted(set(heard) - harmless), sorted(rules)]))
"""


def run(script, *arguments, feed=""):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return json.loads(subprocess.run(command, input=feed, stdout=subprocess.PIPE, text=True, check=True).stdout)


def test_deciding_raises_no_audit_event_even_on_first_use():
    heard, rules = run(AUDITED, feed=json.dumps([policy(EVERY_OPERATOR).to_json(), EVENTS]))
    assert heard == []
    assert rules == ["money", "remit.arguments", "remit.event", "remit.result", "remit.tool", "text", "values"]


def test_the_source_names_nothing_that_reaches_outside():
    for file in Path(remit_engine.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            match node:
                case ast.Import(names=names):
                    assert {name.name.partition(".")[0] for name in names} <= PURE_MODULES, file
                case ast.ImportFrom(module="sys", names=names):
                    assert [name.name for name in names] == ["intern"], file
                case ast.ImportFrom(module=module):
                    assert module.partition(".")[0] in PURE_MODULES, file
                case ast.Call(func=ast.Name(id=name)):
                    assert name not in IMPURE_NAMES, file
                case ast.Attribute(attr=name):
                    assert name not in IMPURE_ATTRIBUTES, file


@pytest.mark.parametrize(
    ("condition", "libraries"),
    [
        ('args.s contains "a" or path(args.s) under "/a"', set()),
        ("args.s matches /a/", {"re2"}),
        ('url(args.s).host under "a.example"', {"ada_url"}),
        ('any(c runs "ls" for c in shell(args.s))', {"remit_engine.functions.shell"}),
        ('local(time(args.s), "Europe/Berlin").hour < 9', set()),
        ('any(q.kind == "drop" for q in sql(args.s, "mysql"))', {"sqlglot"}),
    ],
)
def test_a_plan_imports_only_the_libraries_that_it_uses(condition, libraries, tmp_path):
    plan = tmp_path / "plan.json"
    plan.write_text(policy(f"rule r on check {{ deny when {condition} }}").to_json(), encoding="utf-8")
    script = "import json, remit, sys; remit.load(sys.argv[1]).engine().decide(json.load(sys.stdin));"
    imported = run(script + "print(json.dumps([*sys.modules]))", plan, feed=json.dumps(call("check", {"s": "ls"})))
    assert LIBRARIES.intersection(imported) == libraries


def test_the_decimal_context_changes_nothing():
    rules = """
        score fraud in -0.125..0.875 "?"
        rule budget on charge { limit 1_000.123 of args.sum * 1.0001 - -0.001 per 1h }
        rule note on charge { remember last[args.sum] = args.sum }
        rule exact on charge { warn when sum([args.sum, number("0.0625")]) == 500.0725 and fraud >= -0.125 }
        rule again on charge { warn when has(last[args.sum]) and [1, 2][args.sum - 499.01] == 2 and args.sum < 1234.5 }
    """
    events = [charge(amount, time=0.123456789, scores={"fraud": -0.125}) for amount in (500.01, 500.01, 0.001, 0.0)]

    def outcome():
        engine = (compiled := policy(rules)).engine()
        found = [rules_of(engine.decide(event)) for event in events]
        return found, compiled.to_json(), compiled.engine(engine.save()).save()

    usual = outcome()
    assert usual[0] == [["exact"], ["again", "exact"], ["budget"], ["budget"]]
    with decimal.localcontext(decimal.Context(prec=1, Emax=1, Emin=-1, traps=list(decimal.getcontext().traps))):
        assert outcome() == usual
