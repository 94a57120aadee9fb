import gc
import re
from decimal import Decimal

import lark
import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit_lang.diagnostics.render import render
from remit_lang.formatting.printer import show
from remit_lang.parsing import limits
from remit_lang.parsing.grammar import lalr_parser, terminals
from remit_lang.parsing.parser import parse
from tests.lang.writing import WELL_TYPED, tokens


def statements(text):
    module, problems = parse(text, "p")
    assert not problems
    return module.statements


def value(text):
    return statements(f"let x = {text}")[0].value


def codes(text):
    return [problem.code for problem in parse(text, "p")[1]]


def test_the_grammar_has_no_conflicts():
    """Lark would otherwise settle one in silence, and so refuse some good text."""
    lark.Lark(lalr_parser().source_grammar, parser="lalr", lexer=lalr_parser().options.lexer, strict=True)


@pytest.mark.parametrize(
    ("plain", "bracketed"),
    [
        ("a or b and c", "a or (b and c)"),
        ("not a and b", "(not a) and b"),
        ("not a == b", "not (a == b)"),
        ("a ?? b > c", "(a ?? b) > c"),
        ("a - b - c", "(a - b) - c"),
        ("a + b * c", "a + (b * c)"),
        ("-a.b[0] * c", "(-((a.b)[0])) * c"),
        ("any(x for x in y if z)", "any([x for x in y if z])"),
        ('{"a": [1,],}', '{"a": [1]}'),
    ],
)
def test_precedence(plain, bracketed):
    assert value(plain) == value(bracketed)


def test_literals():
    assert value("1_000.10").value == Decimal("1000.10")
    assert value("7d").seconds == 7 * 24 * 3600
    assert value(r'"\u00e9\"\ud800"').value == 'é"\ufffd'
    pattern = value(r"/a\/#b/i")
    assert (pattern.source, pattern.ignore_case) == (r"a\/#b", True)


@pytest.mark.parametrize("keyword", sorted(filter(str.isidentifier, terminals())))
def test_a_keyword_is_a_good_name_for_a_field_and_the_start_of_any_other(keyword):
    text = f"rule {keyword} on {keyword}.x, {keyword}-x {{ deny when args.{keyword} == {keyword}_x }}"
    (rule,) = statements(text)
    assert [target.name for target in rule.targets] == [f"{keyword}.x", f"{keyword}-x"]
    assert show(rule.clauses[0]) == f"deny when args.{keyword} == {keyword}_x"


@pytest.mark.parametrize("word", ["origin", "waive", "until", "from"])
def test_a_newer_keyword_is_still_a_good_name(word):
    text = "let W(W) = [W for W in W if not W] group W = W grant W rule W on W { mark W with W remember W[W] = W }"
    assert len(statements(text.replace("W", word))) == 4


def test_a_remembered_value_takes_its_loop_and_lifetime_in_either_order():
    rule = "rule r on t {{ remember n[x] = 1 {} when a }}".format
    assert statements(rule("for 1h for x in y")) == statements(rule("for x in y for 1h"))


@pytest.mark.parametrize("name", ["12306-mcp.get", "*", "get_*", "mcp__a__b", "查询", "खोज", "result", "effect"])
def test_tool_names(name):
    assert statements(f"rule r on {name} {{ deny }}")[0].targets[0].name == name


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_how_a_file_was_saved_changes_neither_its_tree_nor_its_places(saved):
    text = "grant a # one\n\nrule r on a {\n  deny when $\n}\n"
    assert parse(saved(text), "p") == parse(text, "p")


def test_every_error_is_found_in_one_pass_and_the_rest_is_kept():
    text = (
        "let a = \ngrant x\nrule r on x {\n  deny when a = 1\n  ask\n  limit 5 calls\n}\nrule q on {\n  deny if b\n}\n"
    )
    module, problems = parse(text, "p")
    assert [problem.line for problem in problems] == [2, 4, 7, 8, 9]
    assert [show(clause) for clause in module.statements[-1].clauses] == ["ask"]


@pytest.mark.parametrize(
    ("write", "most", "code"),
    [
        (lambda n: "#" * n, limits.MAX_CHARACTERS, "E020"),
        (lambda n: "let x = " + "[" * n + "]" * n, limits.MAX_DEPTH, "E021"),
        (lambda n: "let x = " + "+".join("1" * n), limits.MAX_DEPTH, "E021"),
        (lambda n: "let x = " + "not " * (n - 1) + "a", limits.MAX_DEPTH, "E021"),
        (lambda n: "let x = " + "f(a for a in b if " * (n // 2 - 1) + "a.b" + ")" * (n // 2 - 1), 65, "E021"),
        (lambda n: "let x = " + "9" * n, limits.MAX_NUMBER_LENGTH, "E022"),
    ],
)
def test_limits(write, most, code):
    assert codes(write(most)) == []
    assert codes(write(most + 1)) == [code]


def test_reading_stops_at_the_first_sign_of_endless_nesting():
    (problem,) = parse("let x = " + "(" * 1_000_000, "p")[1]
    assert problem.code == "E021"
    assert problem.column < 1_000


LONG_FILE = "let $\n" + f'let a = "{"(" * 200_000}" # {"[" * 99}\n'


@pytest.mark.parametrize(
    "deep", ["(" * 999, "[\n" * 65 + "]" * 65, "a" + " + 1" * 65, "a" + ".b[0]" * 40, "not " * 65 + "a", "9" * 65]
)
def test_a_long_file_is_refused_before_its_start_is_read(deep):
    statement = f"rule r on t {{\n  deny when {deep} }}\nlet b = 1"
    assert parse(LONG_FILE + statement, "p")[1] == parse("\n\n" + statement, "p")[1] != []


@pytest.mark.parametrize("near", ["let b = " + "[" * 64 + "]" * 64, "grant a" + ".b" * 99, "let b = " + "9" * 64])
def test_a_long_file_that_only_looks_too_deep_is_read(near):
    assert codes(LONG_FILE + near) == ["E007"]


def test_the_garbage_collector_is_paused_and_then_left_as_it_was():
    collections = []
    gc.callbacks.append(lambda phase, _: collections.append(phase))
    try:
        statements("let x = [1, 2]\n" * 2_000)
    finally:
        gc.callbacks.pop()
    assert collections.count("start") <= 2
    assert gc.isenabled()


def test_long_chains_are_not_deep():
    assert len(value(" or ".join("a" * 1_000)).operands) == 1_000


def test_errors_are_limited():
    assert codes("let $\n" * (limits.MAX_ERRORS - 1)) == ["E007"] * (limits.MAX_ERRORS - 1)
    assert codes("let $\n" * 10_000) == ["E007"] * limits.MAX_ERRORS + ["E023"]


_STRAYS = st.sampled_from([*terminals(), "\n", "'", '"', "/", "\\", "1x", "\0"]) | st.text(max_size=3)


@given(tokens(WELL_TYPED, depth=5), st.lists(st.tuples(st.integers(0, 999), st.integers(0, 3), _STRAYS), min_size=1))
def test_any_damage_is_told_in_the_authors_words(words, edits):
    for place, length, stray in edits:
        words[place % len(words) : place % len(words) + length] = [stray]
    text = " ".join(words).replace("{ ", "{\n")
    for problem in parse(text, "p")[1]:
        own_words = re.sub(r"`.*`|U\+.*|UTF-8", "it", problem.message)
        assert not re.search(r"[A-Z]{3}|expected ,", own_words), text
        assert "^" in render(problem, text)
