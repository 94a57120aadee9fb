"""Diagnostics as one types, their quick fixes, and formatting."""

import json
import subprocess
import sys

import pytest
from lsprotocol import types as lsp

from tests.editor.client import Editor
from tests.editor.conftest import HEAD, TOOLS


def marked(editor, path):
    return [(each.code, editor.selected(path, each.range)) for each in editor.published[path].diagnostics]


def errors(editor, path, text):
    editor.type(path, text)
    return [each for each in editor.diagnostics(path) if each.severity == lsp.DiagnosticSeverity.Error]


@pytest.mark.parametrize(
    "text",
    [
        "let spare = 1\ngrant refund.create\n",
        'rule a on refund.create { deny when args.amout > 1 }\nrule b on mail.send { ask when ( }\nimport "x.remit"',
    ],
)
def test_they_are_those_of_remit_check(editor, policy, text):
    editor.type(policy, HEAD + text)
    shown = [
        (each.code, each.range.start.line + 1, each.range.start.character + 1) for each in editor.diagnostics(policy)
    ]
    policy.write_text(HEAD + text)
    done = subprocess.run([sys.executable, "-m", "remit", "check", "--format", "json", policy], capture_output=True)
    assert shown == [(each["code"], each["line"], each["column"]) for each in json.loads(done.stdout)] != []


def test_they_follow_the_buffer_and_go_when_it_closes(editor, policy):
    policy.write_text(HEAD)
    (error,) = errors(editor, policy, HEAD + "rule r on refund.create { deny when args.amout > 1 }")
    assert error.message == "`refund.create` has no argument `amout`\nhelp: did you mean `amount`?"
    assert errors(editor, policy, HEAD + "rule r on refund.create { deny when args.amount > 1 }") == []
    assert [each.code for each in errors(editor, policy, HEAD + "rule r on")] == ["E001"]
    editor.close(policy)
    editor.until(lambda: not editor.published[policy].diagnostics)


def test_a_file_that_is_only_imported_is_checked_as_a_part_of_its_ruleset(editor, policy):
    part = policy.parent / "parts" / "refunds.remit"
    part.parent.mkdir()
    policy.write_text(HEAD + 'import "parts/all.remit"\nlet most = 5')
    part.with_name("all.remit").write_text('import "refunds.remit"')
    assert errors(editor, part, "rule r on refund.create { deny when args.amount > most }") == []
    errors(editor, policy, HEAD + 'import "parts/all.remit"\nlet least = 5')
    assert marked(editor, part) == [("E205", "most")]


def test_the_importer_is_found_anywhere_in_the_workspace(policy):
    part = policy.parent.parent / "shared" / "deep" / "part.remit"
    part.parent.mkdir(parents=True)
    policy.write_text(HEAD + 'import "../shared/deep/part.remit"')
    with Editor(policy.parent.parent) as editor:
        assert errors(editor, part, "rule r on refund.create { deny }") == []


def test_a_mistake_that_two_rulesets_share_is_shown_once(editor, policy):
    for name in ("one.remit", "two.remit"):
        policy.with_name(name).write_text(HEAD + 'import "part.remit"')
    assert len(errors(editor, policy.with_name("part.remit"), "rule r on refund.craete { deny }")) == 1


def test_files_that_import_each_other(editor, policy):
    policy.with_name("other.remit").write_text('import "policy.remit" let most = 5')
    assert "number" in editor.hover(policy, 'import "other.remit" let least = mo‸st')
    editor.diagnostics(policy)
    shown = (params.diagnostics for path, params in editor.published.items() if path.parent == policy.parent)
    assert [each.code for diagnostics in shown for each in diagnostics] == ["E202"]


def test_a_buffer_that_has_no_file_yet(editor):
    uri, text = "untitled:Untitled-1", "rule r on input { deny when contnet == 1 }"
    editor.notify("textDocument/didOpen", lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "remit", 1, text)))
    editor.until(lambda: uri in editor.published)
    assert [each.code for each in editor.published.pop(uri).diagnostics] == ["E205"]
    editor.notify("textDocument/didClose", lsp.DidCloseTextDocumentParams(lsp.TextDocumentIdentifier(uri)))
    editor.until(lambda: uri in editor.published)
    assert not editor.published.pop(uri).diagnostics


def test_a_catalogue_gets_its_own_whether_it_is_open_or_not(editor, policy):
    tools = policy.with_name("tools.yaml")
    tools.write_text(TOOLS.replace("effect: write", "effect: wirte"))
    text = HEAD + "rule r on refund.create { deny when args.amount > 1 }"
    errors(editor, policy, text)
    assert marked(editor, tools) == [("E111", "wirte")]
    assert errors(editor, tools, TOOLS.replace("amount", "sum")) == []
    assert marked(editor, policy) == [("E302", "amount")]


def test_a_missing_file_is_seen_once_it_exists(editor, policy):
    assert [each.code for each in errors(editor, policy, 'import "late.remit"')] == ["E201"]
    policy.with_name("late.remit").write_text("")
    change = lsp.FileEvent(policy.with_name("late.remit").as_uri(), lsp.FileChangeType.Created)
    editor.notify("workspace/didChangeWatchedFiles", lsp.DidChangeWatchedFilesParams([change]))
    editor.until(lambda: "E201" not in [each.code for each in editor.published[policy].diagnostics])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8"])
def test_positions_count_code_units_past_a_bom_and_odd_line_breaks(policy, encoding):
    first = '\ufefflet a = "😀" + nmae\r\n'
    second = 'rule r on refund.create { deny when "é😀\u2028" == text(args.amout) or a == "" }\r\n'
    with Editor(policy.parent, encoding) as editor:
        errors(editor, policy, first + second + HEAD)
        assert marked(editor, policy) == [("E205", "nmae"), ("E302", "amout")]
        assert "number" in editor.hover(policy, first + second.replace("amout", "‸amount") + HEAD)
        renamed = editor.rename(policy, first.replace("a =", "a‸ =") + second + HEAD, "b")
        assert renamed == {policy.name: first.replace("a =", "b =") + second.replace("or a", "or b") + HEAD}


ON_REFUND = "rule r on refund.create {{ deny when {} }}".format


@pytest.mark.parametrize(
    ("text", "wrong", "right"),
    [
        ("rule r on «» { deny }", "refund.craete", "refund.create"),
        ("rule r on «» { deny }", '"refund.craete"', "refund.create"),
        ("rule r on «» { deny }", "refnud.*", "refund.*"),
        ("rule r on effect «» { deny }", "wirte", "write"),
        ("«» r on input { deny }", "rulle", "rule"),
        ("grant «»", "orders.raed", "orders.read"),
        ("import std.«»", "secret", "secrets"),
        ("import std.pii rule r on input { redact pii.«» }", "crad", "card"),
        ("data.«» += []", "domain", "domains"),
        ("origin o = result.«» of order.get", "totl", "total"),
        ("origin o = «» in result of order.get", "field", "fields"),
        ('rule big on input { ask } waive «» when true because "."', "bigg", "big"),
        ("rule r on input { mark seen deny when marked(«») }", "sene", "seen"),
        ("rule r on input { limit 1 events per day in «» }", '"Europe/Berlni"', '"Europe/Berlin"'),
        (ON_REFUND("args.«» > 1"), "amout", "amount"),
        (ON_REFUND("args[«»] > 1"), '"amout"', '"amount"'),
        (ON_REFUND('args«» == ""'), ".content_type", '["content-type"]'),
        (ON_REFUND("«» > 1"), "amount", "args.amount"),
        (ON_REFUND("«»(args.lines) > 1"), "lne", "len"),
        (ON_REFUND("args.amount from «»"), "inptu", "input"),
        (ON_REFUND('url(content).«» == "a"'), "hots", "host"),
        (ON_REFUND('args.currency in ["USD", «»]'), '"EURO"', '"EUR"'),
        (ON_REFUND("args.currency in ours") + '\nlet ours = ["USD", «»]', '"eur"', '"EUR"'),
        (ON_REFUND("len(sql(content, «»)) > 1"), '"postgress"', '"postgres"'),
        ('import "remit:«»/tools.yaml" as pay', "paymnts", "payments"),
        ('import "remit:payments/«»" as pay', "tool.yaml", "tools.yaml"),
    ],
)
def test_each_suggestion_is_a_quick_fix(editor, policy, text, wrong, right):
    first, *_ = errors(editor, policy, HEAD + text.replace("«»", wrong))
    (action,) = editor.fixes(policy, first.range)
    assert editor.applied(action.edit) == {policy.name: HEAD + text.replace("«»", right)}
    assert errors(editor, policy, HEAD + text.replace("«»", right)) == []


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("tools.yaml", "effect: write", "effect: wirte"),
        ("tools.yaml", "permissions:", "permission:"),
        ("tools.yaml", "type: array", "type: list"),
        ("tools.yaml", "required: [order]", "requird: [order]"),
        ("tools.yaml", '"#/$defs/address"', '"#/$defs/adress"'),
        ("mail.json", '"read"', '"raed"'),
    ],
)
def test_a_catalogue_has_quick_fixes_too(editor, policy, name, right, wrong):
    policy.write_text(HEAD)
    file, text = policy.with_name(name), TOOLS if name == "tools.yaml" else '{"tools": {"a": {"effect": "read"}}}'
    editor.type(file, text.replace(right, wrong))
    (found,) = editor.diagnostics(file)
    (action,) = editor.fixes(file, found.range)
    assert editor.applied(action.edit) == {name: text}


def test_advice_that_names_no_word_is_no_quick_fix(editor, policy):
    (error,) = errors(editor, policy, HEAD + ON_REFUND("args.zzz > 1"))
    assert list(editor.fixes(policy, error.range)) == []


@pytest.mark.parametrize(
    ("text", "formatted"),
    [
        ('let  a="😀"  # Kept.', 'let a = "😀"  # Kept.\n'),
        ("\ufefflet  a=1\r\nlet b=2\r\n", "\ufefflet a = 1\r\nlet b = 2\r\n"),
        ("let  a=(", "let  a=("),
    ],
)
def test_formatting(editor, policy, text, formatted):
    assert editor.formatted(policy, text) == formatted


def test_a_catalogue_is_not_formatted(editor, policy):
    assert editor.formatted(policy.with_name("notes.yaml"), "  # A comment") == "  # A comment"


def test_without_the_extra_the_command_says_how_to_get_it():
    program = "import sys; sys.modules['lsprotocol'] = None; from remit.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "lsp"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "remit lsp needs `lsprotocol" in done.stderr and "[lsp]" in done.stderr
