"""Drives the LALR parser, and recovers from errors so that one pass reports them all.

After an error the parser drops the clause or statement that it was in and goes on at the next one, so that one mistake
gives one message. The module holds only what parsed whole. No text makes `parse` raise.
"""

from typing import Any

import lark

from remit_lang.collector import collector_paused
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.parsing import limits
from remit_lang.parsing.grammar import CLAUSE_WORDS, STATEMENT_WORDS, lalr_parser, terminals
from remit_lang.parsing.lexer import END, Lexer, Token
from remit_lang.parsing.syntax_errors import ErrorContext, explain
from remit_lang.syntax import Module, Statement

# No level of an expression keeps more than a few symbols open. This refuses `((((…` before the tree has any depth.
_MAX_OPEN_SYMBOLS = 10 * limits.MAX_DEPTH
_LONG = 100_000  # Characters, which take about a fifth of a second to parse.

# What `parse_unfinished` supplies, the first that fits: the shortest way to the end of a statement.
_CLOSERS = "} ) ] { : calls per run of because unknown = += .. when on in with ask".split()  # noqa: SIM905
_FILLERS = {"NAME": "_", "LABEL": "_", "TOOL": "_", "STRING": '""', "NUMBER": "0", "DURATION": "1s"}


@collector_paused()
def parse(text: str, file: str) -> tuple[Module, list[Diagnostic]]:
    if len(text) > limits.MAX_CHARACTERS:
        return Module(file, (), ()), [limits.too_large(file).diagnostic]
    problems: list[Diagnostic] = []
    lexer = Lexer(text, file, terminals(), problems)
    try:
        if len(text) > _LONG:
            _refuse_early(lexer.text, file)
        statements = _Parse(lexer, problems).run()
    except limits.PastLimit as refusal:
        statements = ()
        problems.append(refusal.diagnostic)
    return Module(file, statements, tuple(lexer.comments.values())), problems


def expected_after(text: str) -> set[str]:
    """The terminals that may follow text which is still being typed."""
    try:
        return _Parse(Lexer(text, "", terminals(), []), [], stops_at_end=True).expected()
    except limits.PastLimit:
        return set()


def parse_unfinished(text: str, file: str) -> Module:
    """Parses text which is still being typed, as if it went on to close its last statement."""
    try:
        return Module(file, _Parse(Lexer(text, file, terminals(), []), [], stops_at_end=True).close(), ())
    except limits.PastLimit:
        return Module(file, (), ())


def _refuse_early(text: str, file: str) -> None:
    """Reads a statement that seems to be past a limit first, so that its refusal need not wait for the rest."""
    problems: list[Diagnostic] = []
    try:
        _Parse(Lexer(limits.suspect_statement(text), file, terminals(), problems), problems).run()
    except limits.PastLimit:
        if not problems:  # With syntax errors too, the full parse reports both.
            raise


class _Parse:
    def __init__(self, lexer: Lexer, problems: list[Diagnostic], stops_at_end: bool = False) -> None:
        self._lexer = lexer
        self._stops_at_end = stops_at_end
        self._problems = problems
        self._lalr: Any = lalr_parser().parse_interactive()
        self._states: list[Any] = self._lalr.parser_state.state_stack
        self._values: list[Any] = self._lalr.parser_state.value_stack

    def run(self) -> tuple[Statement, ...]:
        earlier = previous = None
        while True:
            reported = len(self._problems)
            token = self._lexer.read(self._lalr.choices())
            if self._stops_at_end and token.type == END:
                return ()
            try:
                statements: tuple[Statement, ...] = self._feed(token)
            except lark.UnexpectedToken:
                opened = [value for value in self._values if isinstance(value, Token)]
                expected = self._lalr.accepts()
                # A rule stays on the stack after its `}`, until a token comes that may follow it.
                in_body = self._depth_that_takes("clause") is not None and END not in expected
                context = ErrorContext(token, previous, earlier, expected, opened, in_body, self._lexer)
                self._recover(context, explained=len(self._problems) > reported)
                earlier = previous = None
                continue
            if token.type == END:
                return statements
            if len(self._states) > _MAX_OPEN_SYMBOLS:
                raise limits.too_deep(token.span)
            earlier, previous = previous, token

    def expected(self) -> set[str]:
        self.run()
        return set(self._lalr.accepts())

    def close(self) -> tuple[Statement, ...]:
        expected, end = self.expected(), self._lexer.read(())
        supplies = {**{terminals()[text]: text for text in _CLOSERS}, **_FILLERS, terminals()["["]: "["}
        for _ in range(_MAX_OPEN_SYMBOLS):
            if END in expected:
                return tuple(self._feed(end))
            if (terminal := next((each for each in supplies if each in expected), None)) is None:
                break
            self._feed(end._replace(type=terminal, text=supplies[terminal]))
            expected = self._lalr.accepts()
        return ()

    def _feed(self, token: Token) -> Any:
        return self._lalr.parser_state.feed_token(token, token.type == END)

    def _recover(self, context: ErrorContext, explained: bool) -> None:
        """Reports the token that does not fit, and leaves the parser and the lexer at a place where both can go on."""
        token, opened, in_body = context.token, context.opened, context.in_body
        never_opened = any(each.text == "" for each in opened)  # The rule's `{` was missing, and has been reported.
        if not explained and not (never_opened and _ends_rule(token) and context.takes("}")):
            problem, token = explain(context)
            self._problems.append(problem)
        if len(self._problems) >= limits.MAX_ERRORS:
            raise limits.too_many_errors(token.span)
        was_whole = "SKIPPED" in context.expected and token is context.token
        was_whole &= token.starts_line or (not in_body and self._depth_that_takes("clause") is not None)
        if not was_whole:
            self._drop_unfinished()
        self._supply("SKIPPED", token)
        self._lexer.rewind(token)
        if in_body:
            self._skip_clause(open_maps=sum(each.type == terminals()["{"] for each in opened) - 1)
        else:
            self._skip_statement(is_rule=not was_whole and context.construct == "rule")

    def _depth_that_takes(self, rule: str) -> int | None:
        """How much of the stack lies below the clause or statement being read."""
        table = self._lalr.parser_state.parse_conf.states
        return next((at for at in reversed(range(len(self._states))) if rule in table[self._states[at]]), None)

    def _drop_unfinished(self) -> None:
        depth = self._depth_that_takes("clause") or self._depth_that_takes("statement") or 0
        del self._states[depth + 1 :], self._values[depth:]

    def _supply(self, terminal: str, near: Token) -> None:
        self._feed(near._replace(type=terminal, text=""))

    def _skip_clause(self, open_maps: int) -> None:
        """Passes over tokens up to the next clause, or the end of the rule."""
        while not _ends_rule(token := self._lexer.read(())):
            if self._starts_clause(token) or (token.text == "}" and open_maps <= 0):
                break
            open_maps += (token.text == "{") - (token.text == "}")
        else:
            self._supply(terminals()["}"], token)
        self._lexer.rewind(token)

    def _starts_clause(self, token: Token) -> bool:
        if token.text not in CLAUSE_WORDS:
            return False
        return token.starts_line or self._lexer.after(token).startswith((" when ", " unless "))

    def _skip_statement(self, is_rule: bool) -> None:
        """Passes over tokens up to the next statement, or the clauses of a rule whose head is broken."""
        before = ""
        while (token := self._lexer.read(())).type != END:
            if token.text in STATEMENT_WORDS and (token.starts_line or before == "}"):
                break
            if token.text in CLAUSE_WORDS and (before == "{" or (is_rule and token.starts_line)):
                self._supply(terminals()["{"], token)
                break
            before = token.text
        self._lexer.rewind(token)


def _ends_rule(token: Token) -> bool:
    """Whether this token starts the next statement, so that the rule before it lacks its `}`."""
    if token.text == "rule":
        return token.starts_line
    return token.type == END or (token.text in STATEMENT_WORDS and token.span.column == 1)
