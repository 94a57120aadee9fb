"""Words the error message, and suggests a fix, when the parser meets an unexpected token.

Each common mistake has a function that recognises it. If none does, the message lists what could have come next.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence, Set
from typing import NamedTuple

from remit_lang.diagnostics.model import Diagnostic, did_you_mean
from remit_lang.parsing.grammar import CLAUSE_WORDS, STATEMENT_WORDS, terminals
from remit_lang.parsing.lexer import END, RESERVED, STRAY, Lexer, Token
from remit_lang.parsing.literals import respell_duration

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_ARITHMETIC = ("+", "-", "*")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in", "starts", "ends", "matches", "like", "contains", "strictly",
                "under", "runs", "from")  # fmt: skip
_OPERATORS = (*_ARITHMETIC, *_COMPARISONS, "??", "and", "or", "not")
_STRUCTURE_WORDS = (*STATEMENT_WORDS, *CLAUSE_WORDS, "on", "when", "unless", "because", "with", "per", "calls",
                    "events", "of", "and", "or", "in", "if", "for", "else", "except", "until")  # fmt: skip
_PHRASES = {"starts": "starts with", "ends": "ends with", "strictly": "strictly under"}
_NAMING_WORDS = ("let", "group", "score", "mark", "unmark", "remember", "for", "origin")
_NAMES = ("NAME", "LABEL", "TOOL")

# What other languages write, with Remit's spelling.
_SPELLINGS = {
    "&&": "and", "&": "and", "||": "or", "|": "or", "!": "not", "=": "==", "===": "==", "!==": "!=", "<>": "!=",
    "=>": ">=", "=<": "<=", "≥": ">=", "≤": "<=", "≠": "!=", "=~": "matches", "is": "==", "equals": "==",
    "startswith": "starts with", "starts_with": "starts with", "endswith": "ends with", "ends_with": "ends with",
    "where": "when", "reason": "because", "for": "on", "==": "=", "−": "-", "–": "-",
    "block": "deny", "forbid": "deny", "reject": "deny", "const": "let", "var": "let", "include": "import",
    "includes": "contains", "/": "per",
}  # fmt: skip
_ADVICE = {
    ";": ("a statement or clause does not end with `;`", "remove it"),
    "//": ("a comment starts with `#`", "write `#` instead of `//`"),
    "/*": ("a comment starts with `#`", "write `#` at the start of each of its lines"),
    "/": ("there is no division", "multiply the other side instead: `a > 2 * b` for `a / b > 2`"),
    "?.": ("there is no `?.`", "write `.`, and give the whole a default with `??`: absence passes through `.`"),
    "?": ("there is no `? :`", 'write a clause for each case, or look the value up: `{"a": 1, "b": 2}[key]`'),
    "$": ("a number has no currency sign", "remove it"),
    "%": ("there is no `%`", "write a share as a decimal: `0.25` for 25%"),
}
_NOUNS_AFTER = {
    "when": "a condition", "unless": "a condition", "if": "a condition", "and": "a condition", "or": "a condition",
    "not": "a condition", "limit": "an amount", "by": "a key, such as `actor.id`", "redact": "a pattern or a field",
    "on": "a tool, a group, `effect …`, `result of …` or a kind of event", "grant": "a permission",
    "effect": "`read`, `write`, `send` or `destructive`", "rule": "the rule's name", ".": "a field's name",
    "as": "a prefix for the tools' names", "waive": "a rule's name", "until": 'a time, such as "2027-03-01"',
    "from": "`input` or the name of an `origin`",
}  # fmt: skip
_FORMS = {
    "import": '`import "tools.yaml"` or `import std.pii`',
    "let": "`let NAME = VALUE` or `let NAME(a, b) = VALUE`",
    "group": "`group NAME = TOOL, TOOL`",
    "grant": "`grant PERMISSION, PERMISSION [when CONDITION]`",
    "score": '`score NAME in ["low", "high"] "question"` or `score NAME in 0..1 "question"`',
    "rule": "`rule NAME on TARGETS [except TARGETS] [when CONDITION] { CLAUSES }`",
    "origin": "`origin NAME = input, result of TOOL, result.FIELD of TOOL`",
    "waive": '`waive RULE [on TARGETS] when CONDITION [until TIME] because "reason"`',
    "ask": '`ask N of "GROUP" [except NAMES] [when CONDITION]`',
    "limit": "`limit N calls|events|of AMOUNT per WINDOW [by KEY] [else ask]`",
    "mark": "`mark NAME [with VALUE] [for DURATION] [when CONDITION]`",
    "unmark": "`unmark NAME [with VALUE] [when CONDITION]`",
    "remember": "`remember NAME[KEY] = VALUE [for x in LIST] [for DURATION] [when CONDITION]`",
}


class ErrorContext(NamedTuple):
    token: Token
    previous: Token | None
    earlier: Token | None  # The one before that.
    expected: Set[str]  # Terminals.
    opened: Sequence[Token]  # The tokens of the constructs that are not yet finished, outermost first.
    in_body: bool
    lexer: Lexer

    def takes(self, written: str) -> bool:
        return terminals().get(written) in self.expected

    def error(self, code: str, message: str, fix: str | None) -> Diagnostic:
        return Diagnostic(code, self.token.span, message, fix)

    @property
    def before(self) -> str:
        return self.previous.text if self.previous else ""

    @property
    def construct(self) -> str:
        """The keyword that opened the clause or statement being read."""
        words = CLAUSE_WORDS if self.in_body else STATEMENT_WORDS
        return next((token.text for token in self.opened if token.text in words and token.type not in _NAMES), "")

    @property
    def bracket(self) -> Token | None:
        """The innermost bracket that is still open."""
        stack: list[Token] = []
        for token in self.opened:
            if token.text in _CLOSERS:
                stack.append(token)
            elif token.text in _CLOSERS.values() and stack:
                stack.pop()
        return stack[-1] if stack else None


def explain(context: ErrorContext) -> tuple[Diagnostic, Token]:
    """The error, and the token from which to look for the next clause or statement."""
    if (keyword := _keyword_taken_as_name(context)) is not None:
        return _missing_before(keyword, context), keyword
    found = next(filter(None, (recognise(context) for recognise in _COMMON_MISTAKES)), None)
    return found or _unexpected(context), context.token


def _keyword_taken_as_name(s: ErrorContext) -> Token | None:
    """In `deny when because "…"`, the parser takes `because` for the condition and only then goes wrong."""
    word = s.previous
    if word is None or word.type not in _NAMES or word.text not in _STRUCTURE_WORDS or s.token.type in (STRAY, END):
        return None
    if s.token.text in _SPELLINGS or s.token.text in _OPERATORS or s.token.span.line != word.span.line:
        return None
    is_field = s.earlier is not None and s.earlier.text == "." and not word.starts_line
    return None if is_field else word


def _missing_before(keyword: Token, s: ErrorContext) -> Diagnostic:
    before = s.earlier.text if s.earlier else ""
    usual = "a tool" if keyword.type == "TOOL" else "a name" if before in _NAMING_WORDS else "a value"
    usual = "a permission" if s.construct == "grant" and keyword.type == "TOOL" else usual
    message = f"expected {_NOUNS_AFTER.get(before, usual)} after `{before}`, found the keyword `{keyword.text}`"
    return Diagnostic("E001", keyword.span, message, _form(s))


def _mixed_default(s: ErrorContext) -> Diagnostic | None:
    if s.takes("and") and (s.token.text == "??" or s.token.text in _ARITHMETIC):
        fix = "say which comes first: `(a ?? 0) + b`, or `a ?? (0 + b)`"
        return s.error("E008", "mixing `??` with arithmetic needs parentheses", fix)
    return None


def _chained_comparison(s: ErrorContext) -> Diagnostic | None:
    if s.takes("and") and s.token.text in _COMPARISONS:
        return s.error("E009", "comparisons do not chain", "join them with `and`: `1 < x and x < 5`")
    return None


def _allowing(s: ErrorContext) -> Diagnostic | None:
    if s.before == "default" and s.token.text == "deny":
        return s.error("E010", "there is no `default deny`", "remove the line: an unlisted tool is denied already")
    if s.token.text not in ("allow", "permit"):
        return None
    if s.before == "default":
        return s.error("E010", "there is no `default allow`", "write `default ask`, or list the tool and `grant` it")
    if s.before == "else" or s.before == "unknown":
        fix = "write `else warn` to let the call through" if s.before == "else" else "write `if unknown ask`"
        return s.error("E010", f"rules only object, so there is no `{s.token.text}`", fix)
    if s.takes("deny"):
        fix = "write `deny unless CONDITION`; what is granted is allowed unless a rule objects"
        return s.error("E010", f"rules only object, so there is no `{s.token.text}`", fix)
    if s.takes("rule"):
        return s.error("E010", f"there is no `{s.token.text}` statement", "write `grant PERMISSION`")
    return None


def _misplaced(s: ErrorContext) -> Diagnostic | None:
    word = s.token.text
    if word in CLAUSE_WORDS and s.takes("rule"):
        return s.error("E011", f"`{word}` belongs inside a rule", f"write `rule NAME on TOOL {{ {word} … }}`")
    if word in STATEMENT_WORDS and word != "rule" and s.takes("deny") and s.token.span.column > 1:
        return s.error("E011", f"`{word}` cannot stand inside a rule", "move it outside the rule's braces")
    if word == "unless" and s.takes("when"):
        return s.error("E011", "only a clause can have `unless`", "write `when not (…)`")
    if word == "if" and s.lexer.after(s.token).split()[:1] == ["unknown"]:
        fix = 'write `deny when CONDITION if unknown ask because "…"`, in that order'
        return s.error("E011", "`if unknown ask` belongs after the condition of a `deny`", fix)
    if word in ("when", "unless") and s.takes("deny") and s.construct in ("limit", "redact"):
        fix = "put the condition on a rule of its own: `rule NAME on TOOL when CONDITION { … }`"
        return s.error("E011", f"`{s.construct}` takes no condition", fix)
    if word in ("when", "unless") and s.takes("deny") and s.earlier and s.earlier.text == "because":
        return s.error("E011", "the condition comes before the reason", f'write `{word} CONDITION because "…"`')
    if word in ("when", "unless") and s.takes("because") and s.construct != "limit":
        return s.error("E011", "a clause has one condition", "write `and`" if word == "when" else "write `and not`")
    if word == "because" and s.takes("deny") and s.construct in ("mark", "unmark", "remember", "redact"):
        return s.error("E011", f"`{s.construct}` makes no finding, so it takes no reason", "write a `#` comment")
    if word == "for" and s.takes("deny") and s.construct in ("mark", "remember"):
        return s.error("E011", "`for` comes before the condition", f"the form is {_FORMS[s.construct]}")
    if word == "for" and s.takes("deny") and s.construct == "unmark":
        return s.error("E011", "`unmark` takes no `for`", "remove it: a lasting mark is cleared for all runs")
    if word == "of" and s.before == "result" and s.earlier and s.earlier.text == "from":
        fix = "declare `origin NAME = result of TOOL`, and write `from NAME`"
        return s.error("E011", "`from` takes `input` or the name of an origin", fix)
    if word == "else" and s.construct in ("deny", "ask", "warn"):
        fix = "write a second clause; where both fire, the stricter wins"
        return s.error("E011", "only a `limit` can have `else`", fix)
    return None


def _unclosed(s: ErrorContext) -> Diagnostic | None:
    bracket, word = s.bracket, s.token.text
    if bracket is None:
        if word in _CLOSERS.values() and s.takes("rule"):
            return s.error("E002", f"this `{word}` closes nothing", "remove it")
        return None
    closer = _CLOSERS[bracket.text]
    moved_on = word in (*STATEMENT_WORDS, *CLAUSE_WORDS, "because", "{") or word in _CLOSERS.values()
    if not s.takes(closer) or not (s.token.type == END or moved_on):
        return None
    if s.takes("deny") and s.token.type != END and word not in STATEMENT_WORDS:
        return s.error("E002", f"this `{word}` closes nothing", "remove it") if word in ")]" else None
    place = "at the end of the file" if s.token.type == END else f"before the `{word}` on line {s.token.span.line}"
    return Diagnostic("E002", bracket.span, f"this `{bracket.text}` is never closed", f"add `{closer}` {place}")


def _foreign_spelling(s: ErrorContext) -> Diagnostic | None:
    written = s.token.text
    if written == "if" and s.takes("when"):
        return s.error("E007", "`if` does not start a condition", "write `when`")
    following = s.lexer.after(s.token).split()[:1]
    if written in ("is", "does") and following in (["not"], ["in"]) and s.takes("in"):
        fix = "write `!=`, or `not` before a word: `not in`, `not contains`" if following == ["not"] else "remove it"
        return s.error("E007", f"`{written} {following[0]}` is not how Remit spells this", fix)
    if written == "=>" and s.previous and s.previous.type == "NAME" and s.earlier and s.earlier.text in ("(", ","):
        return s.error("E007", "there are no function values", "write a loop: `any(x > 5 for x in LIST)`")
    if s.token.type == "PATTERN" and "PATTERN" not in s.expected and (s.takes("and") or s.takes("per")):
        written = "/"
    folded = unicodedata.normalize("NFKC", written).lower()
    for ours in (_SPELLINGS.get(folded), folded):
        if ours and ours != written and s.takes(ours.split()[0]):
            return s.error("E007", f"`{written}` is not how Remit spells this", f"write `{ours}`")
    return s.error("E007", *_ADVICE[written]) if written in _ADVICE else None


def _odd_name(s: ErrorContext) -> Diagnostic | None:
    if s.token.text in RESERVED and "NAME" in s.expected:
        if s.takes("true"):
            return s.error("E001", f"`not` cannot follow `{s.before}`", "put it in parentheses: `(not …)`")
        return s.error("E012", f"`{s.token.text}` cannot be a name", "choose another word")
    word = s.previous
    if word is None or word.offset + len(word.text) != s.token.offset:
        return None
    rest = re.match(r"[^\s,{}=()]*", s.token.text + s.lexer.after(s.token))
    whole = word.text + (rest[0] if rest else "")
    if word.type == "TOOL" and s.token.text[:1] in (":", "/", "@", "+") and whole[-1] != ":":
        return s.error("E012", f"a name that holds `{s.token.text[0]}` needs quotes", f'write `"{whole}"`')
    if word.type in _NAMES and s.token.text in ("-", "."):
        return s.error("E012", f"a name cannot hold `{s.token.text}`", f"write `{re.sub('[-.]', '_', whole)}`")
    if word.text == "." and s.token.text[:1].isdigit():
        return s.error("E012", "a field's name cannot start with a digit", 'write `[0]` for an item, or `["2fa"]`')
    return None


def _loose_duration(s: ErrorContext) -> Diagnostic | None:
    if "DURATION" in s.expected and s.before in ("per", "fixed", "for"):
        unit = "".join(s.lexer.after(s.token).split()[:1])
        respelt = respell_duration(s.token.text + unit if s.token.type == "NUMBER" else "1" + s.token.text)
        wanted = "a window: `run`, `day`, `month` or a duration" if s.before == "per" else "a duration"
        fix = f"write `{respelt}`" if respelt else "a duration is written `30s`, `5m`, `24h` or `7d`"
        if s.before == "for" and s.token.type in _NAMES and not respelt:
            fix = "to mark each item of a list, write `mark NAME with [VALUE for x in LIST]`"
        return s.error("E001", f"expected {wanted}, found {_found(s.token)}", fix)
    if s.previous and s.previous.type == "NUMBER" and (respelt := respell_duration(s.before + s.token.text)):
        return s.error("E005", "a duration is written without a space", f"write `{respelt}`")
    return None


def _loose_number(s: ErrorContext) -> Diagnostic | None:
    digits = re.match("[0-9]*", s.lexer.after(s.token))
    if s.token.text == "," and s.previous and s.previous.type == "NUMBER" and digits and len(digits[0]) == 3:
        return s.error("E005", "a number cannot hold `,`", f"write `{s.before}_{digits[0]}`")
    if s.token.text == "." and "NUMBER" in s.expected and digits and digits[0]:
        return s.error("E005", "a number starts with a digit", f"write `0.{digits[0]}`")
    return None


def _stray_character(s: ErrorContext) -> Diagnostic | None:
    letter = s.token.text
    if s.token.type != STRAY or len(letter) > 1 or letter.isprintable():
        return None
    name = f"U+{ord(letter):04X} {unicodedata.name(letter, '')}".strip()
    fix = "save the file as UTF-8" if letter == "\0" else "delete it"
    return s.error("E013", f"there is an invisible character here, {name}", fix)


_COMMON_MISTAKES: tuple[Callable[[ErrorContext], Diagnostic | None], ...] = (
    _stray_character,
    _mixed_default,
    _chained_comparison,
    _allowing,
    _misplaced,
    _odd_name,
    _foreign_spelling,
    _unclosed,
    _loose_duration,
    _loose_number,
)


def _unexpected(s: ErrorContext) -> Diagnostic:
    span = s.token.span
    if s.token.type == END and s.previous:
        span = s.previous.span._replace(column=s.previous.span.end_column, end_column=s.previous.span.end_column + 1)
    return Diagnostic("E001", span, f"expected {_wanted(s)}, found {_found(s.token)}", _guess(s) or _form(s))


def _guess(s: ErrorContext) -> str | None:
    """The likeliest fix."""
    token = s.token
    is_word = token.type in _NAMES and token.text not in terminals()
    if is_word and (close := did_you_mean(token.text, filter(s.takes, filter(str.isalpha, terminals())))):
        return close
    if is_word and s.takes("rule") and s.lexer.after(token).startswith(":"):
        return 'a catalogue goes in a file of its own: `import "tools.yaml"`'
    if (token.text == "from" and s.takes("rule")) or (
        is_word and s.takes("std") and not s.lexer.after(token).startswith((".", "/"))
    ):
        return f"the form is {_FORMS['import']}"
    if is_word and "STRING" in s.expected:
        return "put it in double quotes"
    if token.type == "STRING" and s.takes("because"):
        return "write `because` before a reason"
    if token.text in CLAUSE_WORDS and s.takes("{") and not s.takes("true"):
        return "add `{` before the rule's first clause"
    if token.text == ":" and s.takes("{") and not s.takes("true"):
        return "a rule's clauses go between `{` and `}`"
    if token.text in ("and", "or") and s.takes(",") and not s.takes(")"):
        return "separate them with `,`"
    if s.construct == "waive" and s.takes("because") and token.type != "STRING":
        return 'a waiver must say why: add `because "…"`'
    if s.takes("of") and s.before == "result":
        return "write `result of TOOL`"
    if is_word and s.before in ("deny", "ask", "warn") and s.takes("when") and not token.starts_line:
        return "write `when` before the condition"
    if is_word and s.takes("and") and not s.takes(",") and s.lexer.after(token).lstrip()[:1] in tuple(".(<>=!"):
        return "is an `and` or `or` missing before it?"
    if (is_word or token.type in ("STRING", "NUMBER")) and s.takes(",") and not (s.takes("rule") and token.starts_line):
        return "is a `,` missing before it?"
    return None


def _wanted(s: ErrorContext) -> str:
    """What could come next, with whole classes of tokens under one name."""
    if s.construct == "origin" and s.takes("input"):
        return "`input`, `result of …` or the name of an origin"
    if s.expected & set(_NAMES) and not s.takes("rule"):
        usual = "a value" if s.takes("true") else "a tool" if "TOOL" in s.expected else "a name"
        usual = "a permission" if s.construct == "grant" and usual == "a tool" else usual
        return _NOUNS_AFTER.get(s.before, usual) + (f" after `{s.before}`" if s.before else "")
    fresh = s.previous is None or s.token.starts_line or s.before in ("{", "}")
    classes: list[tuple[str, Sequence[str]]] = []
    if s.takes("and"):
        classes.append(("an operator", (*_OPERATORS, ".", "(", "[")))
    if s.takes("redact"):
        if fresh:
            return f"a clause ({_either(CLAUSE_WORDS)}) or `}}`"
        classes.append(("the end of the clause", CLAUSE_WORDS))
    if s.takes("rule"):
        if fresh:
            return f"a statement ({_either(STATEMENT_WORDS)})"
        classes.append(("the end of the statement", STATEMENT_WORDS))
    covered = {written for _, members in classes for written in members}
    single = [
        f"`{_PHRASES.get(written, written)}`" for written in terminals() if s.takes(written) and written not in covered
    ]
    if s.takes("redact"):
        single = [each for each in single if each not in ("`if`", "`}`")]
    literals = [noun for kind, noun in (("STRING", "a string"), ("NUMBER", "a number")) if kind in s.expected]
    if s.before == "ask" and literals:
        literals = ['`N of "GROUP"`']
    return _listed([*literals, *single, *(name for name, _ in classes)])


def _either(words: Sequence[str]) -> str:
    return _listed([f"`{word}`" for word in words])


def _listed(items: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _found(token: Token) -> str:
    if token.type == END:
        return "the end of the file"
    return f"`{token.text}`" if len(token.text) <= 40 else f"`{token.text[:39]}…`"


def _form(s: ErrorContext) -> str | None:
    in_expression = s.takes("true") or s.takes("and")
    form = None if in_expression and s.construct != "limit" else _FORMS.get(s.construct)
    return None if form is None or "SKIPPED" in s.expected else f"the form is {form}"
