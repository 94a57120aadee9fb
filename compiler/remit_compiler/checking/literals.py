"""Finds literals that would leave a rule silent, such as `lower(s) == "DELETE"` or `p under "/srv/**"`.

A literal that can never match, or that was plainly meant as something else, is an error (E313). One that could be
meant as it is written gets a warning (W015). Each check is a function from the test and one literal to a `Mistake`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

from remit_compiler.checking.terms import Builder, Term, Written
from remit_compiler.problems import quoted
from remit_compiler.types import element_of
from remit_engine.canonical import compact
from remit_engine.functions import kinds
from remit_engine.functions.dispatch import Against, Overloads
from remit_engine.functions.sql import KINDS as STATEMENT_KINDS
from remit_engine.functions.text.pattern import Pattern
from remit_engine.functions.text.phrases import MAX_PHRASE_WORDS
from remit_engine.functions.zones import WEEKDAYS
from remit_engine.plan.describe import shorten

_EQUALITY = ("==", "!=", "in")
_FROM_THE_START = (*_EQUALITY, "starts with", "like")
_LOWER_CASE = ("lower", "phrase", "phrases", ".scheme", ".local")
_BUILDS_TEXT = ("path", "url", "email", "+", "list")
_PROSE_FIELDS = ("content", "body", "text", "message", "query", "sql", "command", "prompt", "description")
_SHELL_OPERATORS = frozenset({"|", "||", "&&", "&", ";", ">", ">>", "<"})
_KEPT_IN_A_URL_PATH = "".join(set(map(chr, range(33, 127))) - set('"<>`{}'))

_GLOB = re.compile(r"^\*[\w./@-]|[\w./@-]\*$|[\w./@-]\*[./@-]")
_REGEX = re.compile(r"\\[dsw][*+{]|\\b\w|\w\.[*+]\w|^\^\w.*\$$|^/.*[\\|*+].*/i?$|^\w[\w ]*(?:\|\w[\w ]*)+$")
_PERMISSION = re.compile(r"Bash\((.+)\)|([\w -]*\w):\*")
_BRACES = re.compile(r"\{([\w.*-]+(?:,[\w.*-]*)+)\}")
_CHARACTER_RANGE = re.compile(r"\[[!^]?(?:0-9|a-z|A-Z|a-f|1-9)+\]")
_ESCAPES = re.compile(r"\\[pPx]\{[^}]*\}|\\x..|\\[pP].|\\.|\[:\w+:\]|\(\?P?<\w+>|\(\?[a-zA-Z-]+[:)]")
_CLASS = re.compile(r"\[[^]]*\]")
_PLAIN_WORDS = re.compile(r"(?:[\w |=:/-]|\\s[*+]?|\\[./]|\((?:\?:)?|\))+")


class Mistake(NamedTuple):
    message: str
    fix: str
    is_certain: bool = True
    replacement: str | None = None  # The literal that was meant. If the list has that too, nothing is missed.


class _Test(NamedTuple):
    operator: str
    subject: Term  # What the literal is compared with.
    producer: str  # The function or attribute that gives the subject, such as "lower" or ".scheme".
    is_prose: bool


def check_literals(builder: Builder, operator: str, left: Term, right: Term) -> None:
    """For a comparison or a test whose types fit."""
    _check_side(builder, operator, left, right)
    if operator in _EQUALITY:
        _check_side(builder, operator, right, left)


def _check_side(builder: Builder, operator: str, subject: Term, other: Term) -> None:
    table = builder.nodes.table
    if builder.nodes.is_constant(subject.node):
        return
    op, value, operands = table[_producer(builder, subject.node)]
    is_prose = op == "text" or (op in ("name", "field") and value in _PROSE_FIELDS)
    is_local_date = (op, value) == ("field", "date") and table[operands[0]].op == "local"
    test = _Test(operator, subject, f"{op} {value}" if op == "name" or is_local_date else op, is_prose)
    other = builder.loop_sources.get(other.node, other)
    key = ("literals", operator, subject.kind, test.producer, is_prose)
    for literal, place in builder.unchecked(other, key, _texts):
        mistake = next(filter(None, (check(test, literal) for check in _checks_for(literal))), None)
        if mistake is None or (mistake.replacement and mistake.replacement in _all_texts(builder, other)):
            continue
        message = f"{_show(literal)} {mistake.message}"
        if mistake.is_certain:
            builder.refuse("E313", place, message, mistake.fix)
        else:
            builder.warn("W015", place, message, mistake.fix)


def _producer(builder: Builder, position: int) -> int:
    """The node that computes a value, or each item of a list."""
    table = builder.nodes.table
    if position in builder.loop_sources:
        position = builder.loop_sources[position].node
    while True:
        op, value, operands = table[position]
        if op == "for" and table[operands[1]][:2] != ("variable", value):
            position = operands[1]
        elif op in ("for", "flat list", "index"):
            position = operands[0]
        else:
            return position


def _texts(builder: Builder, term: Term) -> Iterator[tuple[Any, Written]]:
    """The strings and patterns in a term, also those from which it builds a path or a URL."""
    for value, place in builder.literals(term):
        for item in value if type(value) is dict else [value]:
            if type(item) is str or isinstance(item, Pattern):
                yield item, place
            elif kinds.KIND_OF.get(type(item)) in (kinds.PATH, kinds.URL, kinds.EMAIL, *kinds.DECAYS):
                yield str(item), place
    op, _, operands = builder.nodes.table[term.node]
    if op in _BUILDS_TEXT and not builder.nodes.is_constant(term.node):
        for operand in operands:
            if op != "list" or not builder.nodes.is_constant(operand):
                for text, place in _texts(builder, term._replace(node=operand)):
                    yield _Fragment(text) if type(text) is str else text, place


def _all_texts(builder: Builder, term: Term) -> list[Any]:
    return [text for text, _ in _texts(builder, term)]


class _Fragment(NamedTuple):
    """A literal that is only a part of the operand, as in `facts.root + "/**"`."""

    text: str


def _checks_for(literal: Any) -> tuple[Callable[[_Test, Any], Mistake | None], ...]:
    if type(literal) is _Fragment:
        return (_glob_in_fragment,)
    if isinstance(literal, Pattern):
        return (_capitals_in_pattern, _fits_no_value, _search_meant)
    return (
        _glob_without_like, _glob_as_name, _impossible_part, _capitals, _foreign_glob, _shell_line, _no_tool,
        _fits_no_value, _wildcard_as_text,
    )  # fmt: skip


def _show(literal: Any) -> str:
    literal = literal.text if type(literal) is _Fragment else literal
    return f"`{shorten(str(literal), 60)}`" if isinstance(literal, Pattern) else _quote(literal)


def _quote(text: object) -> str:
    return f"`{shorten(compact(text), 80)}`"


def _respell(message: str, replacement: str) -> Mistake:
    return Mistake(message, f"write {_quote(replacement)}", replacement=replacement)


# Strings


def _glob_in_fragment(test: _Test, fragment: _Fragment) -> Mistake | None:
    mistake = _glob_without_like(test, fragment.text) if test.subject.kind != kinds.EMAIL else None
    return mistake and mistake._replace(fix="leave out the glob, since `under` takes in everything below a folder")


def _glob_without_like(test: _Test, text: str) -> Mistake | None:
    """A path, a URL or an address is compared as it is written, except by `like`."""
    subject, is_under = test.subject, test.operator.endswith("under")
    if not (is_under or test.operator in _EQUALITY) or subject.kind not in (kinds.PATH, kinds.URL, kinds.EMAIL):
        return None
    if is_under and subject.kind == kinds.URL and re.search("[?#].", text):
        fix = f"test the query apart, as `{subject}.query contains …`"
        return Mistake("has a query or a fragment, which `under` does not compare", fix)
    if "*" not in text and not _BRACES.search(text):
        return None
    message = f"is no glob here: `{test.operator}` takes each character as it is"
    folder = re.sub(r"(?:/\*+)+/?$", "", text)
    if subject.kind == kinds.EMAIL:
        return Mistake(message, f"test the parts, as `{subject}.domain == {compact(text.rpartition('@')[2])}`")
    if folder and not re.search("[*{]", folder):
        return Mistake(message, f"write `under {compact(folder)}`, which takes in everything below it")
    if subject.kind == kinds.URL:
        return Mistake(message, f"test the parts, as `{subject}.host under …` and `{subject}.path like …`")
    return Mistake(message, f"write `like {compact(text.rstrip('/') + '/**' * is_under)}`")


def _glob_as_name(test: _Test, text: str) -> Mistake | None:
    """The name of a file, a table or a column hardly ever holds a wildcard."""
    operator, kind = test.operator, test.subject.kind
    kind = element_of(test.subject.type).kind if kind == kinds.LIST else kind
    if operator not in (*_EQUALITY, "starts with", "ends with"):
        return None
    message = f"is no glob here: `{operator}` takes each character as it is"
    if kind == kinds.FILE_NAME and _GLOB.search(text):
        return Mistake(message, f"write `like {compact(text)}`")
    if kind == kinds.SQL_NAME and text == "*":
        return Mistake("is never listed, since it adds an unknown item", "test for the columns that matter")
    if kind == kinds.SQL_NAME and re.search("[*]|^%|%$", text):
        return Mistake(message, f"test each name with `like {compact(text.replace('%', '*'))}`")
    if kind == kinds.SQL_NAME and "," in text:
        return Mistake("is several names", "write a list, with a string for each")
    return None


def _impossible_part(test: _Test, text: str) -> Mistake | None:
    """Text that this part of a URL, an address, a path or a command never holds."""
    subject, at_start = test.subject, test.operator in _FROM_THE_START
    match test.producer:
        case ".scheme" if re.search("[:/]", text):
            return _respell("is never a scheme, which has no `:` or `/`", re.sub("[:/].*", "", text).lower())
        case ".program" if test.operator in _EQUALITY and len(text.split()) > 1:
            return Mistake("is more than a program's name", f"write `runs {compact(text)}` on the command")
        case ".program" | ".name" if "/" in text:
            message = f"holds a folder, but `{subject}` is only the last part of a path"
            name = posixpath.basename(text.rstrip("/"))
            return _respell(message, name) if name.strip("*") else Mistake(message, "test the whole path with `under`")
        case ".local" if "@" in text:
            return _respell(f"holds `@`, but `{subject}` is what stands before it", text.partition("@")[0])
        case ".query" if at_start and text.startswith("?") and test.operator != "like":
            return _respell(f"starts with `?`, which `{subject}` leaves out", text[1:])
        case ".path" if "://" in text or ("?" in text and test.operator != "like"):
            return Mistake("is more than a URL's path", "test `.host`, `.path` and `.query` each on its own")
        case ".path" if at_start and text[:1] not in "/*?":
            return _respell("never starts a URL's path, since that starts with `/`", "/" + text)
        case ".path" if (encoded := quote(text, _KEPT_IN_A_URL_PATH)) != text and not _BRACES.search(text):
            return _respell("is never in a URL's path, which is percent-encoded", encoded)
        case "field date" if test.operator in _EQUALITY and not _is_date(text):
            fix = 'write it as `"2027-12-25"`, or for every year test `ends with "-12-25"`'
            return Mistake(f"is never a date as `{subject}` spells it", fix)
        case "phrase" | "phrases" if test.operator in _EQUALITY:
            if type(phrase := Overloads("phrase")[str,](text)) is str and phrase != text:
                return _respell("is never a phrase, which is in lower case and without punctuation", phrase)
            if test.producer == "phrases" and len(text.split()) > MAX_PHRASE_WORDS:
                return Mistake(f"has more than {MAX_PHRASE_WORDS} words, so `phrases` never gives it", "use `contains`")
    return None


def _is_date(text: str) -> bool:
    return len(text) == len("2027-12-25") and kinds.KIND_OF.get(type(Overloads("time")[str,](text))) == kinds.TIME


def _capitals(test: _Test, text: str) -> Mistake | None:
    if test.producer not in _LOWER_CASE or test.operator == "contains":
        return None
    lowered = Overloads("lower")[str,](text)
    return _respell(f"has capitals, but `{test.subject}` never does", lowered) if lowered != text else None


def _foreign_glob(test: _Test, text: str) -> Mistake | None:
    """Wildcards from shells, SQL and regular expressions, which `like` does not have."""
    if test.operator != "like":
        return None
    message = "is a glob, in which only `*` and `?` are wildcards"
    if test.subject.kind == kinds.PATH and text.endswith("/") and text.strip("/"):
        return _respell("fits only a folder itself, and nothing in it", text + "**")
    if braces := _BRACES.search(text):
        globs = [compact(text[: braces.start()] + part + text[braces.end() :]) for part in braces[1].split(",")]
        return Mistake(message, f"write a list, as `[{shorten(', '.join(globs), 80)}]`")
    if _CHARACTER_RANGE.search(text):
        return Mistake(message, "write `?` for one character, or use `matches` with a pattern")
    if "*" not in text and "%" in (text[:1], text[-1:]):
        return Mistake(message, f"write {_quote(text.replace('%', '*'))}", is_certain=False)
    if text.startswith("^") or re.search(r"\\[dsw][*+{]|\w\$$|^\.\*\w.*\.\*$", text):
        return Mistake(message, "for a pattern, write `matches /…/`", is_certain=False)
    return None


def _shell_line(test: _Test, text: str) -> Mistake | None:
    words = text.split()
    if test.operator == "runs" and words[:1] != ["find"] and not _SHELL_OPERATORS.isdisjoint(words):
        return Mistake("is more than one command's words", "test each command on its own, and a file with `.writes`")
    if test.operator == "runs" and (permission := _PERMISSION.fullmatch(text)):
        phrase = (permission[1] or permission[2]).removesuffix(":*")
        if permission[1]:
            return _respell("is a coding agent's permission, but a phrase is only a command's first words", phrase)
        # `npm run test:*` may well be meant.
        fix = f"for all that starts with these words, write {_quote(phrase)}"
        return Mistake("needs the colon in the command", fix, is_certain=False)
    if test.operator == "runs" and re.match(r"[A-Za-z_]\w*=\S* ", text):
        return Mistake("starts with an assignment, which is none of a command's words", "test `.assignments` for it")
    if test.operator in _EQUALITY and test.producer == ".args" and text.startswith("-") and len(words) > 1:
        return Mistake("is several words, but each of `.args` is one", "use `runs` or `option`", is_certain=False)
    return None


def _no_tool(test: _Test, text: str) -> Mistake | None:
    tools = test.subject.type.enum
    if test.producer != "name tool" or not tools or test.operator not in ("starts with", "ends with", "like"):
        return None
    if any(map(Against(test.operator, text)[str], tools)):
        return None
    return Mistake("fits the name of no listed tool", "check it against the catalogue", is_certain=False)


def _fits_no_value(test: _Test, literal: str | Pattern) -> Mistake | None:
    """For the parts that have a few fixed values. `==` and `in` are checked with their types."""
    values = test.subject.type.enum
    if values not in (WEEKDAYS, STATEMENT_KINDS) or test.operator in _EQUALITY:
        return None
    if any(Against(test.operator, literal)[str](value) is not False for value in values or ()):
        return None
    return Mistake(f"fits nothing that `{test.subject}` holds", f"it is one of {quoted(values or ())}")


def _wildcard_as_text(test: _Test, text: str) -> Mistake | None:
    """What looks like a glob, a pattern or a list, where the operator takes plain text."""
    operator = test.operator
    if operator not in (*_EQUALITY, "starts with", "ends with", "contains") or test.producer == ".args":
        return None
    message = f"is plain text to `{operator}`"
    if _REGEX.search(text):
        fix = f"for a pattern, write `{'contains' if operator == 'contains' else 'matches'} /…/`"
        return Mistake(message, fix, is_certain=False)
    if _GLOB.search(text):
        fix = "for a glob, use `like`" if operator in _EQUALITY else "leave out the `*`, or use `like`"
        return Mistake(f"{message}, so `*` matches only a star", fix, is_certain=False)
    return None


# Patterns


def _capitals_in_pattern(test: _Test, pattern: Pattern) -> Mistake | None:
    if test.producer not in _LOWER_CASE or re.search(r"\(\?[a-zA-Z]*i", pattern.source):
        return None
    bare = _ESCAPES.sub(" ", pattern.source)
    words = re.findall(r"\w+", _CLASS.sub(" ", bare))
    classes = [each for each in _CLASS.findall(bare) if each[1] != "^"]
    if any(word.lower() not in words for word in words) or any(each.isupper() and "0" not in each for each in classes):
        return Mistake(f"has capitals, but `{test.subject}` never does", "write it in lower case, or add the flag `i`")
    return None


def _search_meant(test: _Test, pattern: Pattern) -> Mistake | None:
    """`matches` must fit the whole string, so an anchor at one end, or plain words in prose, suggest a search."""
    if test.operator != "matches":
        return None
    source = pattern.source.removeprefix("(?i)")
    open_start, open_end = re.match(r"\^?\(?\.[*+]", source), re.search(r"(?:\.|\])[*+]\)?\??\$?$", source)
    anchored_start, anchored_end = source.startswith("^"), bool(re.search(r"(?<!\\)\$$", source))
    is_search = (
        (anchored_start and not anchored_end and not open_end)
        or (anchored_end and not anchored_start and not open_start)
        or (source.startswith(r"\b") and source.endswith(r"\b"))
        or (test.is_prose and not (open_start or open_end or anchored_start or r"\n" in source))
        or bool(_PLAIN_WORDS.fullmatch(source) and (re.search(r" |\\s", source) or "|" not in source))
    )  # fmt: skip
    fix = "to search the string, write `contains`; if the whole is meant, put `^` and `$` around the pattern"
    return Mistake("must fit the whole string", fix, is_certain=False) if is_search else None
