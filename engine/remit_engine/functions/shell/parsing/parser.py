"""Bash's grammar, read in one pass that never goes back. It builds no tree: each command goes straight into the list.

Anything that is not expected raises `Unreadable`, so no part of a line is ever passed over.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple, assert_never

from remit_engine.functions.shell.command import Command, CommandList, DynamicWord, Unreadable, Word
from remit_engine.functions.shell.parsing.builtins import BUILTINS, DECLARERS, names_a_subscript
from remit_engine.functions.shell.parsing.nested import Action, Binds, Hidden, Runs, Script, Sets
from remit_engine.functions.shell.parsing.plain import plain_commands
from remit_engine.functions.shell.parsing.words import NAME, RESERVED, WORD_END, WordReader, is_constant_arithmetic
from remit_engine.functions.shell.parsing.wrappers import WRAPPERS
from remit_engine.functions.shell.regex import regex

_INSPECTORS = BUILTINS | WRAPPERS

_SPACE = r"[ \t]*+(?:\\\n[ \t]*+)*(?:#[^\n]*+)?"
_BLANKS = regex(_SPACE)
_KEYWORD = regex(rf"(?:{RESERVED}){WORD_END}|\(\(?")
_CLOSER = regex(rf"(?:then|elif|else|fi|do|done|esac|\}}){WORD_END}|\)|;[;&]|\Z")
_JOINER = regex(r"&&|\|[|&]?")
_SEPARATOR = regex(r";(?![;&])|&|(?=\n)")
_CASE_END = regex(r";;&?|;&")
_COMMAND_END = regex(r"[\n;|()]|&(?!>)|\Z")
_PLAIN_WORDS = regex(r"(?:[A-Za-z0-9_./=:,@%+^-]++(?:[ \t]++|(?=[\n;&|)]|\Z)))+")
_ASSIGNMENT = regex(rf"({NAME})(?:\[[0-9]+\])?\+?=")
_SUBSCRIPTED = regex(rf"{NAME}\[")
_VARIABLE_NAME = regex(rf"({NAME}){WORD_END}")
_AT_WORD_END = regex(WORD_END)
_FUNCTION_NAME = regex(rf"[\w:.+-]+{WORD_END}")
_EMPTY_PARENTHESES = regex(r"\([ \t]*\)")
_COMPOUND = rf"(?:if|while|until|for|select|case|\[\[|\{{){WORD_END}|\("
_COPROCESS_NAME = regex(rf"(?!{_COMPOUND})({NAME}){WORD_END}[ \t]*(?={_COMPOUND})")
_TIMES_NO_PROGRAM = regex(
    rf"time(?:[ \t]+-p)?(?:[ \t]+--)?{WORD_END}{_SPACE}(?=(?:{RESERVED}){WORD_END}|\(|{NAME}(?:\[|\+?=))"
)
_REDIRECTION = regex(rf"(?:[0-9]{{1,9}}|\{{({NAME})\}})?(<<<|<<-?|<>|[<>]&|>>|>\||[<>](?!\())|(&>>?)")
_DESCRIPTOR = regex(rf"-|[0-9]+-?{WORD_END}")
_DELIMITER = regex(rf"""(?:[\w.!@%+:-]|\\\w|'[\w .!@%+:-]+'|"[\w .@%+:-]+")+{WORD_END}""")
_QUOTES = regex(r"""['"\\]""")
_LINE = regex(r"([^\n]*)\n?")
_CONTINUED_LINE = regex(r"((?:[^\n\\]++|\\.?)*)\n?", re.DOTALL)
_PLAIN_FILE = regex(r"[\w./-]+")
_TEST_OPERATOR = regex(r"&&|\|\|?|[()]|[<>](?!\()")
_TEST_END = regex(rf"(?<=[ \t\n])\]\]{WORD_END}")
_NUMERIC_TESTS = ("-eq", "-ne", "-lt", "-le", "-gt", "-ge")


def read_script(text: str, found: CommandList) -> None:
    found.charge(len(text))
    commands = plain_commands(text)
    if commands is None:
        Parser(text, found).read()
        return
    piped: Command | None = None
    for source, words, joiner in commands:
        first = len(found.commands)
        add_command(words, source, found)
        if piped is not None:
            found.feed(first, piped)
        piped = found.commands[first] if joiner == "|" else None


def add_command(words: Sequence[Word], source: str, found: CommandList) -> None:
    """Add a command, and those that it runs in turn."""
    spelling = words[0]
    if not isinstance(spelling, str):
        found.add_unknown(words, source)
        return
    command = Command(spelling, words[1:], source)
    found.add(command)
    if inspect := _INSPECTORS.get(spelling.rpartition("/")[2]):
        for action in inspect(command.words):
            outer, found.parent = found.parent, command
            with found:
                _follow(action, source, found)
            found.parent = outer


def _follow(action: Action, source: str, found: CommandList) -> None:
    match action:
        case Runs(words, assignments):
            first = len(found.commands)
            found.charge(len(words))
            add_command(words, source, found)
            if assignments:
                found.assign(first, assignments)
        case Script(text):
            outer = found.enter_subshell()
            read_script(text, found)
            found.subshell = outer
        case Sets(name):
            found.note_assignment(name)
        case Binds(name):
            found.note_binding(name)
        case Hidden():
            found.add_unknown()
        case _:
            assert_never(action)


class _HereDocument(NamedTuple):
    delimiter: str
    expands: bool
    strips_tabs: bool
    readers: list[Command]  # Filled in when the command that it belongs to has been read.


class _Redirections(NamedTuple):
    reads: list[Word]
    writes: list[Word]
    inputs: list[Word | _HereDocument]


class Parser(WordReader):
    def __init__(self, text: str, found: CommandList) -> None:
        super().__init__(text, found)
        self._pending: list[_HereDocument] = []  # Their bodies start after the next line break.
        self._in_substitution = False
        self._last: Command | None = None  # The latest simple command, which a `|` reads from.
        self._must_close = False  # Bash 5.2 can lose the `;` between commands that follow a here-document in `$(…)`.

    def read(self) -> None:
        self._list(may_be_empty=True)
        if self.at < len(self.text):
            raise Unreadable

    def script(self, text: str) -> None:
        outer = self.found.enter_subshell()
        with self.found:
            read_script(text, self.found)
        self.found.subshell = outer

    def substitution(self) -> None:
        start, outer = self.at, (self._pending, self._in_substitution, self._must_close)
        self._pending, self._in_substitution = [], True
        subshell = self.found.enter_subshell()
        with self.found:
            self._list(may_be_empty=True)
        self.found.subshell = subshell
        # Versions of Bash differ on where a here-document lies when it straddles a substitution.
        if not self.skip(")") or self._pending or (outer[0] and self.text.find("\n", start, self.at) >= 0):
            raise Unreadable
        self._pending, self._in_substitution, self._must_close = outer

    # Lists and keywords

    def _line_breaks(self) -> None:
        self.take(_BLANKS)
        while self.skip("\n"):
            pending, self._pending = self._pending, []
            for document in pending:
                self._here_document(document)
            self.take(_BLANKS)

    def _list(self, *, may_be_empty: bool = False) -> None:
        """Read commands up to whatever closes them."""
        self._line_breaks()
        if not may_be_empty and _CLOSER.match(self.text, self.at):
            raise Unreadable
        while not _CLOSER.match(self.text, self.at):
            if self._must_close:
                raise Unreadable
            self._command()
            while joiner := self.take(_JOINER):
                piped = self._last if joiner[0] in ("|", "|&") else None
                self._line_breaks()
                first = len(self.found.commands)
                self._command()
                if piped is not None:
                    self.found.feed(first, piped)
            if not self.take(_SEPARATOR):
                return
            self._line_breaks()

    def _keyword(self, keyword: str) -> bool:
        present = self.text.startswith(keyword, self.at) and _AT_WORD_END.match(self.text, self.at + len(keyword))
        if present:
            self.at += len(keyword)
            self.take(_BLANKS)
        return bool(present)

    def _list_until(self, keyword: str) -> None:
        self._list()
        if not self._keyword(keyword):
            raise Unreadable

    def _command(self) -> None:
        while keyword := _KEYWORD.match(self.text, self.at):
            if keyword[0] == "time":
                if not self.take(_TIMES_NO_PROGRAM):
                    break
                self.found.add(Command("time", []))
            elif self.text.startswith("!(", self.at):  # A glob, if the option `extglob` is on.
                raise Unreadable
            elif self._keyword("coproc"):
                if name := self.take(_COPROCESS_NAME):
                    self.found.note_binding(name[1])
            elif self._keyword("function"):
                self.found.functions.add(self.need(_FUNCTION_NAME)[0])
                self.take(_BLANKS)
                self.take(_EMPTY_PARENTHESES)
                self._line_breaks()
                return self._compound()
            elif not self._keyword("!"):
                return self._compound()
        return self._simple()

    # Compound commands

    def _compound(self) -> None:
        first = len(self.found.commands)
        with self.found:
            self._compound_body()
        redirections = _Redirections([], [], [])
        self.take(_BLANKS)
        while self._redirection(redirections):
            self.take(_BLANKS)
        self._redirect(first, redirections)

    def _compound_body(self) -> None:
        if self.skip("(("):
            self.arithmetic()
        elif self.skip("("):
            outer = self.found.enter_subshell()
            self._list()
            self.found.subshell = outer
            if not self.skip(")"):
                raise Unreadable
        elif self._keyword("{"):
            self._list_until("}")
        elif self._keyword("if"):
            self._if()
        elif self._keyword("while") or self._keyword("until"):
            self._list_until("do")
            self._list_until("done")
        elif self._keyword("for") or self._keyword("select"):
            self._for()
        elif self._keyword("case"):
            self._case()
        elif self._keyword("[["):
            self._test()
        else:
            raise Unreadable

    def _if(self) -> None:
        while True:
            self._list_until("then")
            self._list()
            if not self._keyword("elif"):
                break
        if self._keyword("else"):
            self._list()
        if not self._keyword("fi"):
            raise Unreadable

    def _for(self) -> None:
        if self.skip("(("):
            self.arithmetic()
        else:
            name = self.need(_VARIABLE_NAME)[1]
            self.found.note_binding(name)
            self._line_breaks()
            if self._keyword("in"):
                while not _COMMAND_END.match(self.text, self.at):
                    self.found.loops.setdefault(name, []).append(self._spaced_word())
        self.take(_BLANKS)
        self.skip(";")
        self._line_breaks()
        if self._keyword("do"):
            self._list_until("done")
        elif self._keyword("{"):
            self._list_until("}")
        else:
            raise Unreadable

    def _case(self) -> None:
        self.word()
        self._line_breaks()
        if not self._keyword("in"):
            raise Unreadable
        self._line_breaks()
        while not self._keyword("esac"):
            self.skip("(")
            self._spaced_word()
            while self.skip("|"):
                self._spaced_word()
            if not self.skip(")"):
                raise Unreadable
            self._list(may_be_empty=True)
            if not self.take(_CASE_END) and not self.text.startswith("esac", self.at):
                raise Unreadable
            self._line_breaks()

    def _test(self) -> None:
        """Read `[[ … ]]`, which is no command itself but evaluates the operands of `-eq` and `-v`."""
        words: list[Word] = []
        constant: list[bool] = []
        open_parentheses = 0
        while not self.take(_TEST_END):
            start = self.at
            if operator := self.take(_TEST_OPERATOR):
                open_parentheses += (operator[0] == "(") - (operator[0] == ")")
            else:
                words.append(self.word())
                constant.append(is_constant_arithmetic(self.text[start : self.at].strip('"')))
                if words[-1] == "]]":
                    raise Unreadable
            start = self.at
            self._line_breaks()
            if "#" in self.text[start : self.at]:  # Within a pattern's parentheses it starts no comment.
                raise Unreadable
        if open_parentheses or not words:
            raise Unreadable
        for index, word in enumerate(words[:-1]):
            numeric = word in _NUMERIC_TESTS and not (constant[index - 1] and constant[index + 1])
            if numeric or (word == "-v" and names_a_subscript(words[index + 1])):
                self.found.add_unknown()

    # Simple commands

    def _spaced_word(self) -> Word:
        self.take(_BLANKS)
        word = self.word()
        self.take(_BLANKS)
        return word

    def _simple(self) -> None:
        text, start = self.text, self.at
        words: list[Word] = []
        assignments: list[Word] = []
        redirections = _Redirections([], [], [])
        declares = False
        while not _COMMAND_END.match(text, self.at):
            if (declares or not words) and (assignment := self.take(_ASSIGNMENT)):
                value = self._value()
                if declares:
                    words.append(_declared(assignment[0], value))
                else:
                    assignments.append(_declared(assignment[0], value))
                    self.found.note_assignment(assignment[1])
            elif not declares and (plain := self.take(_PLAIN_WORDS)):
                run = plain[0].split()
                if not words and run[0] in DECLARERS:
                    declares, self.at, run = True, plain.start() + len(run[0]), run[:1]
                words += run
            elif not self._redirection(redirections):
                words.append(self._argument(first=not words))
            self.take(_BLANKS)
        if self.at == start:
            raise Unreadable
        if text.startswith("(", self.at):
            return self._function(start)
        first = len(self.found.commands)
        add_command(words or [""], text[start : self.at].rstrip(), self.found)
        self._last = self.found.commands[first]
        if assignments:
            self.found.assign(first, assignments)
        self._redirect(first, redirections)
        return None

    def _function(self, start: int) -> None:
        name = self.text[start : self.at].rstrip(" \t")
        if not _FUNCTION_NAME.fullmatch(name):
            raise Unreadable
        self.found.functions.add(name)
        self.need(_EMPTY_PARENTHESES)
        self._line_breaks()
        self._compound()

    def _argument(self, *, first: bool) -> Word:
        start = self.at
        word = self.word()
        subscript = first and _SUBSCRIPTED.match(self.text, start)
        # In `{a[i]}>file`, what looks like a word is a variable that is to hold a descriptor.
        if subscript or (self.text[start] == "{" and self.text.startswith(("}<", "}>"), self.at - 1)):
            self.found.add_unknown()
        return word

    def _value(self) -> Word:
        """Read what follows the `=` of an assignment."""
        if not self.skip("("):
            return "" if _AT_WORD_END.match(self.text, self.at) else self.word()
        if self._pending:
            raise Unreadable
        self._line_breaks()
        while not self.skip(")"):
            if self.text.startswith("[", self.at):
                self.found.add_unknown()
            self.word()
            self._line_breaks()
        if self.text[self.at : self.at + 1] not in " \t\n;&|)":
            raise Unreadable
        # Its items have been read, so it must not look like text that `declare` reads as an array.
        return DynamicWord(" ")

    # Redirections

    def _redirect(self, first: int, redirections: _Redirections) -> None:
        reads, writes, inputs = redirections
        if reads or writes:
            self.found.redirect(first, reads, writes)
        fed = inputs[-1] if inputs else None
        if isinstance(fed, _HereDocument):
            fed.readers.extend(command for command in self.found.commands[first:] if command.stdin is None)
        elif fed is not None:
            self.found.feed(first, fed)

    def _redirection(self, redirections: _Redirections) -> bool:
        reads, writes, inputs = redirections
        redirection = self.take(_REDIRECTION)
        if not redirection:
            return False
        if redirection[1]:
            self.found.note_binding(redirection[1])
        operator = redirection[2] or redirection[3]
        self.take(_BLANKS)
        if operator in ("<<", "<<-"):
            written = self.need(_DELIMITER)[0]
            delimiter = _QUOTES.sub("", written)
            self._pending.append(_HereDocument(delimiter, delimiter == written, operator == "<<-", []))
            inputs.append(self._pending[-1])
            self._must_close = self._in_substitution
        elif operator[-1] != "&" or not self.take(_DESCRIPTOR):
            file = self.word()
            # Bash expands the file of `>&` a second time.
            if operator == ">&" and not (isinstance(file, str) and _PLAIN_FILE.fullmatch(file)):
                self.found.add_unknown()
            if operator == "<<<":
                inputs.append(file)
            elif file != "/dev/null":
                if "<" in operator:
                    reads.append(file)
                if ">" in operator:
                    writes.append(file)
        return True

    def _here_document(self, document: _HereDocument) -> None:
        lines = []
        while self.at < len(self.text):
            match = self.need(_CONTINUED_LINE if document.expands else _LINE)
            line = match[1].replace("\\\n", "")
            if document.strips_tabs:
                line = line.lstrip("\t")
            if line == document.delimiter:
                break
            # Inside a substitution, Bash also takes a line such as `EOF)` for the end.
            if self._in_substitution and line.startswith(document.delimiter) and ")" in line:
                if not match[1].startswith(document.delimiter + ")") or "\n" in match[1]:
                    raise Unreadable
                self.at = match.start() + len(document.delimiter)
                break
            lines.append(line)
        body = "\n".join(lines)
        for command in document.readers:
            command.stdin = body
        if document.expands and ("$" in body or "`" in body):
            with self.found:
                self.found.charge(len(body))
                Parser(body, self.found).expansions()


def _declared(target: str, value: Word) -> Word:
    """An assignment, as one word. Bash does not split these, even as arguments of `export`."""
    if isinstance(value, str):
        return target + value
    return DynamicWord(target + value.start, single=True, operator=False, written=target + value.written)
