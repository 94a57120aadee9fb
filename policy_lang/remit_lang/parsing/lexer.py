"""A contextual lexer: whether a word is a keyword or a name depends on what the parser accepts next.

Every character ends up in a token, a comment or spacing. A malformed literal is reported here, and comes out
as STRAY. A word is always taken whole, which gives keywords their boundaries.
"""

import re
import unicodedata
from collections.abc import Container, Mapping
from typing import NamedTuple

from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.parsing import limits, literals
from remit_lang.source import clean
from remit_lang.syntax import Comment

END = "$END"
STRAY = "STRAY"  # Text that no terminal fits.
RESERVED = frozenset({"not", "true", "false"})

_SPACING = re.compile(r"\s*")
_WORD = re.compile(r"\w*")
_TOOL = re.compile(r"[\w.*-]*")
_TOKEN = re.compile(
    r"""(?P<word>[^\W\d]\w*)
      | (?P<sign>[=!]==|[=!<>+]=|\?\?|\?\.|\.\.|&&|\|\||=>|=<|<>|=~|//|/\*|[-+*.,:=<>()\[\]{}])
      | (?P<NUMBER>[0-9][0-9_]*(?:\.[0-9][0-9_]*)?(?:[eE][-+][0-9])?\w*)
      | (?P<STRING>"(?:[^"\\\n]++|\\.)*+"?|'[^'\n]*'|`[^`\n]*`|[“”„][^“”„"\n]*[“”"]|[‘’][^‘’\n]*[‘’])
      | (?P<PATTERN>/(?:[^/\\\n]++|\\.)*+(?:/\w*)?)
      | (?P<sign_alone>.)""",
    re.VERBOSE,
)


class Token(NamedTuple):
    type: str  # The name of a terminal of the grammar, END or STRAY.
    text: str
    span: Span
    offset: int
    starts_line: bool


class Lexer:
    def __init__(self, text: str, file: str, terminals: Mapping[str, str], problems: list[Diagnostic]) -> None:
        self.text = literals.without_surrogates(clean(text))
        self.comments: dict[int, Comment] = {}  # By line, since recovery may pass over one twice.
        self._file = file
        self._terminals = terminals
        self._problems = problems
        self._offset = 0
        self._line = 1
        self._line_start = 0
        self._line_is_empty = True

    def read(self, wanted: Container[str]) -> Token:
        """The next token, read as one of the wanted terminals if it can be."""
        start = self._skip_spacing()
        found = _TOKEN.match(self.text, start)
        if found is None:
            return self._take(END, start)
        kind, end = found.lastgroup or STRAY, found.end()
        if "TOOL" in wanted and (kind in ("word", "NUMBER") or found[0] == "*"):
            return self._word(self._word_end(_TOOL, start), wanted)
        if kind == "word":
            return self._word(end if self.text[end : end + 1] < "\x80" else self._word_end(_WORD, end), wanted)
        if kind.startswith("sign"):
            return self._take(self._terminals.get(found[0], STRAY), end)
        if kind == "PATTERN" and kind not in wanted and self.text[start + 1 : start + 2].isspace():
            return self._take(STRAY, start + 1)  # Meant as a division.
        return self._literal(kind, end, wanted)

    def rewind(self, token: Token) -> None:
        """Makes this token the next one again."""
        self._offset, self._line = token.offset, token.span.line
        self._line_start = token.offset - token.span.column + 1
        self._line_is_empty = token.starts_line

    def after(self, token: Token) -> str:
        """A little of what follows a token on its line."""
        end = token.offset + len(token.text)
        return self.text[end : end + 80].partition("\n")[0]

    def _word(self, end: int, wanted: Container[str]) -> Token:
        word = self.text[self._offset : end]
        keyword = self._terminals.get(word)
        if keyword is not None and keyword in wanted and word != "*":
            return self._take(keyword, end)
        if "NAME" in wanted and word not in RESERVED:
            return self._take("NAME", end)
        return self._take("TOOL" if "TOOL" in wanted else "LABEL", end)

    def _word_end(self, letters: re.Pattern[str], at: int) -> int:
        # `\w` leaves out combining marks, without which Hindi or Thai cannot be written.
        at = _end(letters, self.text, at)
        while at < len(self.text) and unicodedata.category(self.text[at]) in ("Mn", "Mc"):
            at = _end(letters, self.text, at + 1)
        return at

    def _literal(self, kind: str, end: int, wanted: Container[str]) -> Token:
        if kind == "NUMBER" and self.text[end - 1].isalpha():
            kind = "DURATION"
        token = self._take(kind, end)
        if kind not in wanted:
            return token
        if kind in ("NUMBER", "DURATION") and len(token.text) > limits.MAX_NUMBER_LENGTH:
            raise limits.too_long(token.span)
        problem = literals.check(kind, token.text, token.span)
        if problem is None:
            return token
        self._problems.append(problem)
        return token._replace(type=STRAY)

    def _take(self, kind: str, end: int) -> Token:
        start, self._offset = self._offset, end
        column = start - self._line_start + 1
        span = Span(self._file, self._line, column, self._line, column + end - start)
        first, self._line_is_empty = self._line_is_empty, False
        return Token(kind, self.text[start:end], span, start, first)

    def _skip_spacing(self) -> int:
        text = self.text
        while True:
            start, end = self._offset, _end(_SPACING, text, self._offset)
            if breaks := text.count("\n", start, end):
                self._line += breaks
                self._line_start = text.rfind("\n", start, end) + 1
                self._line_is_empty = True
            self._offset = end
            if not text.startswith("#", end):
                return end
            line_end = text.find("\n", end)
            comment = self._take(STRAY, len(text) if line_end < 0 else line_end)
            self.comments[self._line] = Comment(comment.span, comment.text.rstrip())


def _end(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
