"""Completion, mostly in text that does not parse."""

import pytest

from tests.editor.conftest import HEAD

NAMES = """\
import std.net
group money = refund.create
origin vouched = input
score risk in ["low", "high"] "Is it risky?"
let is_marked(name) = marked(name)
rule note on input { mark seen  remember spent["a"] = 1  ask }
"""
REFUND = "rule r on refund.create {\n  deny when "
ARGUMENTS = ["address", "amount", "content-type", "currency", "lines"]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        (REFUND + "args.‸", ARGUMENTS),
        (REFUND + "args.am‸ount > 1\n}", ARGUMENTS),
        (REFUND + "(1 + len([args.‸\n  ask when ) (\n}\nrule next on input { deny }", ARGUMENTS),
        ("rule r on refund.create { limit 5 of args.‸ }", ARGUMENTS),
        (REFUND + "args.address.‸", ["city"]),
        (REFUND + "args.lines[0].‸", ["state"]),
        (REFUND + "any(line.‸ for line in args.lines)\n}", ["state"]),
        (REFUND + "any(line.‸ for line in args.lines", ["state"]),
        (REFUND + "any(\n    line.‸\n    for line in args.lines\n  )\n}", ["state"]),
        (REFUND + "any(worn(each) for each in args.lines) }\nlet worn(line) = line.‸", ["state"]),
        (REFUND + "big }\nlet big = args.‸", ARGUMENTS),
        ("rule r on order.get, mail.send when args.‸", ["to", "order"]),
        ("let unused = args.‸", ["to", "order", *ARGUMENTS]),
        ("rule r on result of order.get { deny when result.‸", ["id", "total"]),
        ("origin o = result.‸ of order.get", ["id", "total"]),
        ("grant orders.read when actor.‸", ["id", "role"]),
        ("waive note when actor.‸", ["id", "role"]),
        (REFUND + "data.limits.‸", ["refund"]),
        ("data.‸", ["domains", "limits"]),
        (REFUND + "email(content).‸", ["local", "domain"]),
        (REFUND + 'args["‸', [f'"{name}"' for name in ARGUMENTS]),
        (REFUND + 'args.currency == "‸', ['"EUR"', '"USD"']),
        (REFUND + 'args.currency not in ["EUR", "U‸"] }', ['"EUR"', '"USD"']),
        (REFUND + 'any(line.state != "‸" for line in args.lines)', ['"new"', '"worn"']),
        (REFUND + 'risk >= "‸', ['"low"', '"high"']),
        (REFUND + "net.‸", ["hosts", "private"]),
        ("rule r on effect ‸", ["read", "write", "send", "destructive", "except", "when"]),
        ("grant ‸", ["mail.send", "orders.read", "refund.create"]),
        ("waive ‸", ["note"]),
        ("rule r on input { unmark ‸", ["seen"]),
        ("rule r on input { remember ‸", ["spent"]),
        ("rule r on input {\n  ‸\n}", ["ask", "deny", "limit", "mark", "redact", "remember", "unmark", "warn"]),
        ("rule r on input { limit 5 events per ‸", ["day", "fixed", "month", "run"]),
        ("let ‸", []),
        ("let f(‸", []),
        ("# args.‸", []),
        (REFUND + "content matches /a.‸", []),
        (REFUND + "args.amount > 1.‸", []),
        ('rule r on input { deny because "args.‸', []),
    ],
)
def test_just_these_are_offered(editor, policy, text, labels):
    assert list(editor.completions(policy, HEAD + NAMES + text)) == labels


@pytest.mark.parametrize(
    ("text", "offered", "left_out"),
    [
        ("ru‸", "rule let import waive", "deny args"),
        ("rule r on ‸", "refund.create mail.send money input effect result", "args rule"),
        ("rule r on result of ref‸", "refund.create money", "input"),
        ("import std.‸", "pii net programs", "money"),
        ('import "‸', '"tools.yaml" "mail.json" "remit:coding-agent"', '"policy.remit"'),
        (REFUND + "‸", "args actor data risk net is_marked lower has not true", "result money seen rule"),
        ("rule r on input { deny when ‸", "content", "args"),
        (REFUND + "any(‸ for line in args.lines)", "line", ""),
        (REFUND + "args.currency == ‸", '"EUR" args', ""),
        (REFUND + "args.amount ‸", "and in under from because", "args"),
        (REFUND + "tool in ‸", 'money "refund.create"', ""),
        (REFUND + "marked(‸", "seen", "args"),
        (REFUND + "is_marked(s‸", "seen", "args"),
        (REFUND + "args.amount from ‸", "vouched input", "args"),
        ("origin o = ‸", "input result vouched", "args"),
    ],
)
def test_these_are_among_those_offered(editor, policy, text, offered, left_out):
    labels = editor.completions(policy, HEAD + NAMES + text).keys()
    assert set(offered.split()) - labels == set()
    assert labels.isdisjoint(left_out.split())


@pytest.mark.parametrize(
    ("text", "label", "becomes"),
    [
        ("rule r on refund.cr‸ {", "refund.create", "rule r on refund.create {"),
        (REFUND + '"😀" == args.con‸ }', "content-type", REFUND + '"😀" == args["content-type"] }'),
        (REFUND + 'args.currency == "E‸X" }', '"EUR"', REFUND + 'args.currency == "EUR" }'),
        (REFUND + 'args.currency == "E‸ }', '"EUR"', REFUND + 'args.currency == "EUR" }'),
        (REFUND + "content st‸", "starts with", REFUND + "content starts with"),
    ],
)
def test_what_is_inserted(editor, policy, text, label, becomes):
    item = editor.completions(policy, HEAD + text)[label]
    assert editor.edited(policy, [item.text_edit]) == HEAD + becomes


def test_an_item_has_its_type_and_description(editor, policy):
    item = editor.completions(policy, HEAD + REFUND + "args.‸")["amount"]
    assert item.documentation.value == "```remit\namount: number\n```\n\nIn whole euros."


def test_in_an_imported_file_over_a_shipped_ruleset(editor, policy):
    policy.write_text('import "remit:coding-agent"\nimport "ours.remit"')
    text = "rule ours on acting { ask when any(c.‸ for c in line.installs) }"
    assert {"program", "args", "folder"} <= editor.completions(policy.with_name("ours.remit"), text).keys()
