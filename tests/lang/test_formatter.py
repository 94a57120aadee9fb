import pytest
from hypothesis import given, settings

import remit
from remit_lang.diagnostics.render import CompileError
from remit_lang.formatting.formatter import format_source
from remit_lang.formatting.printer import show
from remit_lang.parsing.parser import parse
from tests.lang.writing import ANY_EXPRESSION, ANY_STATEMENT, CATALOGUE, WELL_TYPED, texts

LONG = "a_name_of_thirty_characters___"
REASON = '"' + "Why. " * 15 + '"'

LAYOUTS = {
    "nothing": (" \n\n", ""),
    "only a comment": ("\n\n  # alone  ", "# alone\n"),
    "spacing": ("let   f( a,b, )=a+-b*[ 1,2, ][0]", "let f(a, b) = a + -b * [1, 2][0]\n"),
    "a clause on each line, and rules apart": (
        'import "t" as t grant a,b rule r on a{deny ask} rule q on b{} default ask',
        'import "t" as t\ngrant a, b\n\nrule r on a {\n  deny\n  ask\n}\n\nrule q on b {}\n\ndefault ask\n',
    ),
    "one blank line at most": (
        "grant a\n\n\n\ngrant b\nrule r on a {\n\n deny\n\n\n ask\n\n}",
        "grant a\n\ngrant b\n\nrule r on a {\n  deny\n\n  ask\n}\n",
    ),
    "literals keep their spelling": ('let x = [1_0.50, 060s, "\\u0041", /\\//i]',) * 2,
    "needless parentheses go": ("let x = ((a) + (b * c)) > (d)", "let x = a + b * c > d"),
    "helpful ones come": (
        "let x = a or b and not c in d or e ?? 0 > 1",
        "let x = a or (b and not (c in d)) or (e ?? 0) > 1",
    ),
    "comments stay by their code": (
        "# top\n\n# of r\nrule r on a { # head\n# above\ndeny # beside\n   # last\n} # after",
        "# top\n\n# of r\nrule r on a {  # head\n  # above\n  deny  # beside\n  # last\n}  # after\n",
    ),
    "a list with comments has an item on each line": (
        'let x = ["a", # first\n "b", "c" # last\n]',
        'let x = [\n  "a",  # first\n  "b",\n  "c",  # last\n]\n',
    ),
    "a long reason": (
        f"rule r on a {{ deny when {LONG} > 1 because {REASON} }}",
        f"rule r on a {{\n  deny when {LONG} > 1\n    because {REASON}\n}}\n",
    ),
    "a long condition": (
        f"rule r on a {{ ask when {LONG} and {LONG} and {LONG} and {LONG} }}",
        f"rule r on a {{\n  ask when {LONG}\n    and {LONG}\n    and {LONG}\n    and {LONG}\n}}\n",
    ),
    "a long let": (
        f"let x = {LONG} or {LONG} or {LONG} or {LONG}",
        f"let x =\n  {LONG}\n  or {LONG}\n  or {LONG}\n  or {LONG}\n",
    ),
    "short items fill their lines": (
        f"let x = [{LONG}, {LONG}, {LONG}, {LONG}]",
        f"let x = [\n  {LONG}, {LONG}, {LONG},\n  {LONG},\n]\n",
    ),
    "a long map": (
        f'let x = {{"a": {REASON}, "b": {REASON}}}',
        f'let x = {{\n  "a": {REASON},\n  "b": {REASON},\n}}\n',
    ),
}


@pytest.mark.parametrize(("written", "wanted"), LAYOUTS.values(), ids=LAYOUTS)
def test_layout(written, wanted):
    assert format_source(written, "p") == (wanted and wanted.rstrip("\n") + "\n")


def test_a_file_with_a_syntax_error_is_refused():
    with pytest.raises(CompileError, match="E002"):
        format_source("rule r on a { deny", "p")


def assert_faithful(text):
    module, problems = parse(text, "p")
    assert not problems
    formatted = format_source(text, "p")
    again, problems = parse(formatted, "p")
    assert not problems
    assert again.statements == module.statements
    assert [comment.text for comment in again.comments] == [comment.text for comment in module.comments]
    assert format_source(formatted, "p") == formatted
    assert not any(line != line.rstrip() for line in formatted.split("\n"))


@given(texts(WELL_TYPED))
def test_every_comment_is_kept_and_a_second_run_changes_nothing(text):
    assert_faithful(text)


@given(texts(ANY_EXPRESSION))
def test_any_expression_keeps_its_tree(text):
    assert_faithful(text)
    (let,) = parse(text, "p")[0].statements
    assert parse(f"let x = {show(let.value)}", "p")[0].statements == (let,)


@settings(max_examples=settings().max_examples // 2)
@given(texts(WELL_TYPED))
def test_the_digest_is_unchanged(text):
    def digest(source):
        return remit.compile_sources({"policy.remit": source, "tools.yaml": CATALOGUE, "more.yaml": "tools: {}"}).digest

    assert digest(format_source(text, "policy.remit")) == digest(text)


@given(texts(ANY_STATEMENT))
def test_any_statement_keeps_its_tree_and_comments(text):
    assert_faithful(text)
