"""Reading one word of Bash: its quotes, its expansions, and the commands inside them.

Only forms whose meaning is certain are accepted. Bash evaluates the *value* of a variable in arithmetic, in a subscript
and in `${!x}` or `${x@P}`, and a value such as `a[$(…)]` then runs a command, so each of these adds an unknown command.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from enum import Enum, auto

from remit_engine.functions.shell.command import CommandList, DynamicWord, Unreadable, Word
from remit_engine.functions.shell.regex import regex

NAME = r"[A-Za-z_][A-Za-z0-9_]*+"
WORD_END = r"(?=[ \t\n;&|()]|[<>](?!\()|\Z)"
RESERVED = r"if|then|elif|else|fi|while|until|for|select|do|done|case|esac|in|function|coproc|time|\[\[|\]\]|[{}!]"

# A backslash and line break can split any token. They are followed only between words and inside ordinary ones.
_SPLIT_OPERATOR = regex(r"[$<>(]\\\n[^ \t\n]|[^ \t\n]\\\n[<>(\\]")
_SPLIT_KEYWORD = regex(rf"(?:{RESERVED})\Z|{NAME}(?:\[|\+?=)")
_UNSAFE_CHARACTER = regex("[\0\x01\x7f]")  # Bash drops the first, and marks quoting with the other two.

_BARE = regex(r"""[^ \t\n;&|()<>'"\\$`]+""")
_QUOTED = regex(r'[^"\\$`]+')
_IN_BRACES = regex(r"""(?:[^}'"\\$`<>]+|[<>](?!\()|\\.)*""", re.DOTALL)
_HARMLESS_QUOTE = regex(r"""'[^'"\\$`}]*'|\$'(?:[^'"\\$`}]|\\[nrt])*'|\$(?=[}/])""")
_IN_ARITHMETIC = regex(r"[^()$`]*")
_NUMBERS = regex(rf"(?:[-+*/%<>=!&|^~?:,;() \t\n]|0[xX][0-9a-fA-F]++|[0-9]|\$[#?$]|\$\{{#{NAME}(?:\[@\])?\}})*")
_VARIABLE = regex(rf"\$(?:{NAME}|[0-9@*#?$!-])")
_PARAMETER = regex(rf"\$\{{(?P<prefix>[#!](?=\w))?(?P<name>{NAME}|[0-9]+|[@*#?!-])(?:\[(?:[@*]|-?[0-9]+)\])?")
_PARAMETER_OPERATOR = regex(r"(?=\})|:?[-=+?]|[#%/^,]|@[QEAaUuLKk](?=\})|:[-0-9: ]+(?=\})")
_BACKQUOTED = regex(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_ESCAPE = regex(r"\\(.)", re.DOTALL)
_ANSI_C = regex(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_ANSI_C_ESCAPE = regex(r"\\(?:([0-7]{1,3})|(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8})|(.))", re.S)
_ANSI_C_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
_DIRECTORY_STACK = regex(r"(?:^|[=:])~[-+0-9]")
_ACROSS_CASES = regex(r"\{(?:[A-Z]\.\.[a-z]|[a-z]\.\.[A-Z])")
_OPERATOR_START = regex(r"[-;+]|\Z")


class _Expansion(Enum):
    """What an expansion gives."""

    ONE = auto()
    MANY = auto()
    INERT = auto()  # Numbers or the home folder: perhaps several words, but no option.


_Part = str | _Expansion


def is_constant_arithmetic(text: str) -> bool:
    return _NUMBERS.fullmatch(text) is not None


class WordReader(ABC):
    """A place in a text. Each method starts at what it reads, and leaves the place just after it."""

    def __init__(self, text: str, found: CommandList) -> None:
        if _UNSAFE_CHARACTER.search(text) or ("\\\n" in text and _SPLIT_OPERATOR.search(text)):
            raise Unreadable
        self.text = text
        self.at = 0
        self.found = found

    @abstractmethod
    def substitution(self) -> None:
        """Read the commands after `$(`, `<(` or `>(`, and the closing parenthesis."""

    @abstractmethod
    def script(self, text: str) -> None:
        """Read another text as commands."""

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.at)
        if match:
            self.at = match.end()
        return match

    def need(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = self.take(pattern)
        if not match:
            raise Unreadable
        return match

    def skip(self, literal: str) -> bool:
        present = self.text.startswith(literal, self.at)
        if present:
            self.at += len(literal)
        return present

    def word(self) -> Word:
        text, start = self.text, self.at
        parts: list[_Part] = []
        shape = []  # The word with all that is quoted or expanded blanked out, to find globs and braces in.
        while True:
            if bare := self.take(_BARE):
                parts.append(bare[0])
                shape.append(bare[0])
            character = text[self.at : self.at + 1]
            if character in " \t\n;&|()" or (character in "<>" and not text.startswith("(", self.at + 1)):
                break
            if character == "\\" and self.skip("\\\n"):
                continue
            self._special(character, parts)
            shape.append("$" if character == "$" and parts[-1] == "$" else "\0")
        written = text[start : self.at]
        if not shape or ("\\\n" in written and _hides_keyword(written)):
            raise Unreadable
        return self._assemble(parts, "".join(shape), written)

    def _special(self, character: str, parts: list[_Part]) -> None:
        if character == "'":
            parts.append(self._single_quoted())
        elif character == "\\":
            parts.append(self.text[self.at + 1 : self.at + 2] or "\\")
            self.at = min(self.at + 2, len(self.text))
        elif self.skip('"'):
            self._double_quoted(parts)
        elif character == "`":
            self._backquoted("$`\\")
            parts.append(_Expansion.MANY)
        elif character in "<>":
            self.at += 2
            self.substitution()
            parts += ["/dev/fd/", _Expansion.ONE]
        elif ansi_c := self.take(_ANSI_C):
            parts.append(_decode_ansi_c(ansi_c[1]))
        elif self.skip('$"'):  # The locale may translate it.
            parts.append(_Expansion.ONE)
            self._double_quoted(parts)
        else:
            parts.append(self._dollar(quoted=False))

    def _assemble(self, parts: list[_Part], shape: str, written: str) -> Word:
        literal = [part for part in parts if isinstance(part, str)]
        braces = _in_order(shape, "{", ",", "}") or _in_order(shape, "{", "..", "}")
        glob = "*" in shape or "?" in shape or _in_order(shape, "[", "]")
        if "~" in shape and _DIRECTORY_STACK.search(shape):
            return DynamicWord(single=not (braces or glob or _Expansion.MANY in parts), written=written)
        if len(literal) == len(parts) and not braces and not glob:
            return "".join(literal)
        # Braces expand first, and can put together an expansion: `{$,}{x@P}`, or the backquote in `{Z..a}`.
        if braces and ("$" in shape or _ACROSS_CASES.search(shape)):
            self.found.add_unknown()
        known = next((index for index, part in enumerate(parts) if not isinstance(part, str)), len(parts))
        start = "".join(literal[:known])
        if braces or glob:
            start = re.split(r"[*?\[{]", start, maxsplit=1)[0]
        if _Expansion.MANY in parts:
            return DynamicWord(start, written=written)
        inert = parts == [_Expansion.INERT]
        file_name = not braces and "[" not in shape and any("." in part or "/" in part for part in literal)
        operator = _OPERATOR_START.match(start) is not None and not inert and not file_name
        pattern = "".join(literal) if len(literal) == len(parts) and not braces else ""
        return DynamicWord(start, not (braces or glob or _Expansion.INERT in parts), operator, written, pattern)

    def _single_quoted(self) -> str:
        start = self.at + 1
        self.at = self.text.find("'", start) + 1
        if not self.at:
            raise Unreadable
        return self.text[start : self.at - 1]

    def _double_quoted(self, parts: list[_Part]) -> None:
        while not self.skip('"'):
            if plain := self.take(_QUOTED):
                parts.append(plain[0])
            elif escape := self.take(_ESCAPE):
                parts.append(_unescape(escape, '$`\\"'))
            elif self.text.startswith("$", self.at):
                parts.append(self._dollar(quoted=True))
            else:
                self._backquoted('$`\\"')
                parts.append(_Expansion.ONE)

    def expansions(self) -> None:
        """Read the whole text as the body of a here-document."""
        while self.at < len(self.text):
            if self.take(_QUOTED) or self.take(_ESCAPE) or self.skip('"') or self.skip("\\"):
                continue
            if self.text[self.at] == "$":
                self._dollar(quoted=True)
            else:
                self._backquoted("$`\\")

    def _backquoted(self, escapable: str) -> None:
        self.script(_ESCAPE.sub(lambda escape: _unescape(escape, escapable), self.need(_BACKQUOTED)[1]))

    def _dollar(self, *, quoted: bool) -> _Part:
        start = self.at
        if variable := self.take(_VARIABLE):
            if not quoted and variable[0] in ("$?", "$#", "$$", "$!", "$HOME"):
                return _Expansion.INERT
            spreads = variable[0] == "$@"
        elif self.skip("$(("):
            self.arithmetic()
            spreads = False
        elif self.skip("$("):
            self.substitution()
            spreads = False
        elif self.text.startswith("${", start):
            with self.found:
                self._parameter(quoted=quoted)
            spreads = self.text.find("@", start, self.at) >= 0
        elif self.text.startswith("$[", start):
            raise Unreadable
        else:
            self.at += 1
            return "$"
        return _Expansion.ONE if quoted and not spreads else _Expansion.MANY

    def _parameter(self, *, quoted: bool) -> None:
        head = self.need(_PARAMETER)
        operator = self.take(_PARAMETER_OPERATOR)
        if not operator or head["prefix"] == "!":
            self.found.add_unknown()
        elif operator[0].endswith("="):
            self.found.note_binding(head["name"])
        in_quotes = False
        while True:
            plain = self.need(_IN_BRACES)[0]
            character = self.text[self.at : self.at + 1]
            # Inside `"${x:-…}"` Bash strips one round of quotes and backslashes, and only then expands.
            if in_quotes and ("\\" in plain or character in "}'`"):
                raise Unreadable
            if self.skip("}"):
                return
            if self.skip('"'):
                in_quotes = not in_quotes
            elif character == "'" and not quoted:
                self._single_quoted()
            elif character == "`" and not quoted:
                self._backquoted("$`\\")
            elif (in_quotes or not self.take(_HARMLESS_QUOTE)) and (
                character != "$" or self._dollar(quoted=quoted or in_quotes) == "$"
            ):
                raise Unreadable

    def arithmetic(self) -> None:
        """Read what follows `((`, and the closing pair."""
        start, open_parentheses = self.at, 0
        with self.found:
            while True:
                self.take(_IN_ARITHMETIC)
                if self.skip("("):
                    open_parentheses += 1
                elif open_parentheses and self.skip(")"):
                    open_parentheses -= 1
                elif self.skip("))"):
                    break
                elif self.text.startswith("$", self.at):
                    self._dollar(quoted=True)
                else:
                    self._backquoted("$`\\")
        if not is_constant_arithmetic(self.text[start : self.at]):
            self.found.add_unknown()


def _hides_keyword(written: str) -> bool:
    return "=" not in written.partition("\\\n")[0] and _SPLIT_KEYWORD.match(written.replace("\\\n", "")) is not None


def _in_order(text: str, *pieces: str) -> bool:
    at = 0
    for piece in pieces:
        at = text.find(piece, at)
        if at < 0:
            return False
    return True


def _unescape(escape: re.Match[str], escapable: str) -> str:
    return "" if escape[1] == "\n" else escape[1] if escape[1] in escapable else escape[0]


def _decode_ansi_c(body: str) -> _Part:
    """The text of `$'…'`, unless an escape in it depends on the locale or ends the string early."""

    def decode(escape: re.Match[str]) -> str:
        octal, hexadecimal, letter = escape.groups()
        if letter:
            return "\0" if letter in "cx" else _ANSI_C_LETTERS.get(letter, escape[0])
        code = int(octal, 8) if octal else int(hexadecimal[1:], 16)
        return chr(code) if 1 < code < 0x7F else "\0"

    decoded = _ANSI_C_ESCAPE.sub(decode, body)
    return _Expansion.ONE if "\0" in decoded else decoded
