"""The editors' grammar uses only what Python's patterns and Oniguruma's share, so `re` can stand in for an editor."""

import json
import re
from pathlib import Path

import pytest

from remit_lang.parsing.grammar import terminals

EDITORS = Path(__file__).parents[2] / "editors"
GRAMMAR = json.loads((EDITORS / "remit.tmLanguage.json").read_text(encoding="utf-8"))
KEYWORDS = set(filter(str.isidentifier, terminals()))
NAMING = ("rule", "let", "group", "score", "origin", "waive")
IN_PLACE = {"std": "import std.pii", "result": "result of x"} | {keyword: f"{keyword} x" for keyword in NAMING}


def scopes(line):
    """Each piece of the line that gets a scope. The earliest match wins, and then the first rule."""
    found, position = {}, 0
    rules = [(re.compile(rule.get("match") or r'"(?:[^"\\]|\\.)*"?'), rule) for rule in GRAMMAR["patterns"]]
    while matches := [(match, rule) for pattern, rule in rules if (match := pattern.search(line, position))]:
        match, rule = min(matches, key=lambda pair: pair[0].start())
        for group, capture in rule.get("captures", {"0": rule}).items():
            found[match[int(group)]] = capture["name"].removesuffix(".remit")
        position = match.end()
    return found


@pytest.mark.parametrize("keyword", sorted(KEYWORDS))
def test_a_keyword_is_highlighted_but_not_as_a_field_or_within_a_name(keyword):
    assert keyword in scopes(IN_PLACE.get(keyword, keyword))
    assert scopes(f"x.{keyword} {keyword}_x x_{keyword}") == {}


def test_no_other_word_is_highlighted_as_a_keyword():
    rules = [rule for rule in GRAMMAR["patterns"] if rule.get("name") != "variable.language.remit"]
    words = {word for rule in rules for word in re.findall(r"(?<=[(:|])[a-z_]{2,}(?=[|)])", rule.get("match", ""))}
    assert words == KEYWORDS - {"data"}  # That is shown as the name that it is.


def test_literals_and_comments():
    assert scopes(r'ask when len(args.a) > 1_0.5 or b matches /#\/"/i or "# \" /" # 5m deny') == {
        "ask": "keyword.control",
        "when": "keyword.other",
        "len": "support.function",
        "args": "variable.language",
        ">": "keyword.operator",
        "1_0.5": "constant.numeric",
        "or": "keyword.operator.word",
        "matches": "keyword.operator.word",
        r'/#\/"/i': "string.regexp",
        r'"# \" /"': "string.quoted.double",
        "# 5m deny": "comment.line.number-sign",
    }


def test_the_extension_names_its_files():
    parts = json.loads((EDITORS / "package.json").read_text(encoding="utf-8"))["contributes"]
    assert json.loads((EDITORS / parts["grammars"][0]["path"]).read_bytes()) == GRAMMAR
    assert parts["grammars"][0]["scopeName"] == GRAMMAR["scopeName"]
    assert json.loads((EDITORS / parts["languages"][0]["configuration"]).read_bytes())["comments"]["lineComment"] == "#"
