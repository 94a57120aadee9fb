"""A program: the validators and compiled clauses for one tool or kind of event, built on first use.

A decision runs one program, so it costs what that tool's rules cost, however many other rules there are.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, assert_never

from remit_engine.decision import EngineRule, Waived
from remit_engine.eval.clauses.asks import CompiledWaiver, NamedApproval
from remit_engine.eval.clauses.findings import Check, Fired, engine_finding
from remit_engine.eval.clauses.limits import Counter
from remit_engine.eval.clauses.masked import maskable_names, names_read
from remit_engine.eval.clauses.origins import OriginIndexer, OriginIndexers
from remit_engine.eval.clauses.redact import Redactor, redactor
from remit_engine.eval.clauses.writes import Writer, writer_of
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.shortlist import Shortlist, needs_of
from remit_engine.events.envelope import Envelopes
from remit_engine.events.schemas import Checker
from remit_engine.plan.model import (
    KINDS,
    Action,
    Clause,
    Grant,
    Limit,
    Mark,
    Objection,
    Plan,
    Redact,
    Remember,
    Rule,
    Tool,
    Waiver,
    expressions_of,
)
from remit_engine.plan.selection import RuleIndex, applies_to, covers, glob_fits, selects_unnamed
from remit_engine.state.slots import Slots
from remit_engine.unknown import Unknown, all_of

_MAX_UNLISTED_PROGRAMS = 1_024
_MIGHT_SELECT = Unknown("it could not be read", "the event's tool")


class Permission(NamedTuple):
    name: str
    conditions: Sequence[CompiledExpr]  # Any one grants it.


class Filler(NamedTuple):
    key: str
    fill: Callable[[Any], Any]
    if_absent: Any  # What is filled in if the event lacks the key, or `None`.


class SelectedClause(NamedTuple):
    rule: str
    clause: Clause
    when: CompiledExpr


class Program:
    def __init__(self, kind: str) -> None:
        self.kind = kind
        self.is_call = kind == "tool_call"
        self.unlisted: Fired | None = None
        self.permissions: Sequence[Permission] = ()  # Those that are not granted to everyone.
        self.arguments: Checker | None = None
        self.result: Checker | None = None
        self.is_usual: Callable[[Any], bool] = lambda _: False
        """Whether a plain event passes step 1 as it is, and fits each of its schemas."""
        self.fillers: list[Filler] = []
        self.needs_more = False  # Such an event may still lack a default, its tool or a permission.
        self.clauses: list[SelectedClause] = []
        self.objections: list[tuple[CompiledExpr, Check]] = []
        self.counters: list[Counter] = []
        self.writers: list[Writer] = []
        self.shortlist: Shortlist[tuple[CompiledExpr, Check], Writer] | None = None
        self.redactors: list[tuple[CompiledExpr, Redactor]] = []
        self.call_redactors: Sequence[tuple[CompiledExpr, Redactor]] = ()  # Of the call that a result answers.
        self.redactor_of: dict[int, Redactor] = {}  # By the position of what a clause redacts.
        self.indexer: OriginIndexer | None = None
        self.waivers: dict[str, list[CompiledWaiver]] = {}  # By the name of a rule.
        self.named_approvals: dict[str, NamedApproval] = {}  # By the id of a finding.
        self.qualifies_asks = False  # It has one of those two.
        self.writes_lasting = False
        self.uses_state = False
        self.is_simple = True  # Its objections are all that there is to it.


class CheckedEvent(EvalContext):
    """An event after steps 1 to 4 of its decision."""

    program: Program
    fault: Fired | None = None  # The first denial of those steps.


class Programs:
    def __init__(self, plan: Plan, slots: Slots) -> None:
        self.expressions = Expressions(plan.nodes, plan.scores, slots)
        self._slots = slots
        self._maskable = maskable_names(plan)
        self.listed: dict[str, dict[str | None, Program]] = {kind: {} for kind in KINDS}
        """By kind, then by tool. Only the catalogue's names get in, so an agent cannot make it grow."""
        self._plan = plan
        self._index = RuleIndex(plan.rules)
        self._checkers: dict[int, Checker] = {}
        self._others: dict[object, Program] = {}
        self._redactors: dict[int, Redactor] = {}
        self._grants: dict[str, list[Grant]] = {}
        for grant in plan.grants:
            self._grants.setdefault(grant.permission, []).append(grant)
        targets = [target for rule in plan.rules for target in rule.all_targets()]
        self._indexers = OriginIndexers(plan.nodes)
        self._globs = sorted({target.value for target in targets if target.by == "glob"} | self._indexers.globs)
        self._envelopes = Envelopes(plan, self._checker)
        declared = {"actor": plan.actor, "facts": plan.facts}
        self.host_schemas = [(key, self._checker(schema)) for key, schema in declared.items() if schema is not None]

    def _checker(self, schema: int) -> Checker:
        if schema not in self._checkers:
            self._checkers[schema] = Checker(self._plan.schemas[schema])
        return self._checkers[schema]

    def find(self, kind: str, name: str | Unknown | None) -> Program:
        if isinstance(name, Unknown):
            if kind not in self._others:
                selection = [(rule, selects_unnamed(rule, kind)) for rule in self._plan.rules]
                self._others[kind] = self._assemble(
                    kind,
                    [(rule, sure) for rule, sure in selection if sure is not False],
                    self._indexers.find(kind, name, None),
                )
            return self._others[kind]
        tool = self._plan.tools.get(name) if name is not None else None
        if tool is not None or name is None:
            programs = self.listed[kind]
            if name not in programs:
                programs[name] = self._for_tool(kind, name, tool)
            return programs[name]
        key = (kind, *[glob for glob in self._globs if glob_fits(glob, name)]) if self._globs else (kind,)
        program = self._others.get(key)
        if program is None:
            program = self._for_tool(kind, name, None)
            if len(self._others) < _MAX_UNLISTED_PROGRAMS:
                self._others[key] = program
        return program

    def _for_tool(self, kind: str, name: str | None, tool: Tool | None) -> Program:
        effects = None if tool is None else tool.effects
        rules = self._index.selecting(kind, name, effects)
        program = self._assemble(kind, [(rule, True) for rule in rules], self._indexers.find(kind, name, effects), name)
        if kind == "context" and name is not None and program.uses_state and self._maskable:
            program.call_redactors = self.find("tool_call", name).redactors
        schemas = {}
        if tool is not None:
            schemas["arguments"], program.arguments = tool.arguments, self._checker(tool.arguments)
            if program.is_call:
                program.permissions = self._conditional_permissions(tool)
            elif tool.result is not None:
                schemas["result"], program.result = tool.result, self._checker(tool.result)
        elif program.is_call:
            action = "ask" if self._plan.default_ask else "deny"
            program.unlisted = engine_finding(EngineRule.TOOL, action, "the catalogue does not list this tool")
            program.is_simple &= action == "deny"
        program.is_usual = self._envelopes.test(kind, schemas)
        for key, checker in (*self.host_schemas, ("arguments", program.arguments), ("result", program.result)):
            if checker is not None and checker.fill:
                program.fillers.append(Filler(key, checker.fill, {} if program.is_call or key not in schemas else None))
        program.needs_more = bool(program.fillers or program.permissions or program.unlisted)
        return program

    def _conditional_permissions(self, tool: Tool) -> list[Permission]:
        permissions = []
        for name in tool.permissions:
            conditions = [grant.when for grant in self._grants.get(name, ())]
            if None not in conditions:
                permissions.append(
                    Permission(name, [self.expressions.whole(when) for when in conditions if when is not None])
                )
        return permissions

    def _assemble(
        self,
        kind: str,
        rules: Iterable[tuple[Rule, bool | None]],
        indexer: OriginIndexer | None,
        name: str | None = None,
    ) -> Program:
        program = Program(kind)
        program.indexer = indexer
        for rule, sure in rules:
            self._add_rule(program, rule, name, sure=bool(sure))
        program.writers.sort(key=lambda writer: writer.clause.action != Action.UNMARK)
        program.shortlist = self._shortlist(program)
        parts = (position for each in program.clauses for _, position in expressions_of(each.clause))
        reads_state = any(self.expressions.traits[position].state for position in parts)
        program.qualifies_asks = bool(program.waivers or program.named_approvals)
        program.writes_lasting = any(writer.lasts for writer in program.writers)
        program.uses_state = bool(program.counters or program.writers or indexer or reads_state)
        program.is_simple = not (program.counters or program.writers or indexer or program.redactors)
        return program

    def _shortlist(self, program: Program) -> Shortlist[tuple[CompiledExpr, Check], Writer] | None:
        """A writer with an empty list of values writes nothing."""
        parts = [check.clause.when for _, check in program.objections]
        parts += [writer.clause.value if _takes_list(writer.clause) else None for writer in program.writers]
        needs = [None if part is None else needs_of(self._plan.nodes, part) for part in parts]
        call = next((each.call for each in needs if each and self.expressions.traits[each.call].fixed_by_event), None)
        if call is None:
            return None
        lists = [each.lists if each and each.call == call else None for each in needs]
        objections = list(zip(program.objections, lists, strict=False))
        writers = list(zip(program.writers, lists[len(objections) :], strict=True))
        return Shortlist(self.expressions.whole(call), objections, writers)

    def _add_rule(self, program: Program, rule: Rule, name: str | None, *, sure: bool) -> None:
        effects = self._plan.tools[name].effects if name is not None and name in self._plan.tools else None
        counters: dict[str, Counter] = {}
        for position, clause in enumerate(rule.clauses):
            if not applies_to(clause, program.kind):
                continue
            if isinstance(clause, Waiver) and not covers(clause, program.kind, name, effects):
                continue
            when = self._condition(clause.when, sure=sure)
            program.clauses.append(SelectedClause(rule.name, clause, when or _true))
            match clause:
                case Objection():
                    loops = clause.when is not None and self.expressions.traits[clause.when].loops
                    check = Check(rule.name, position, clause, loops=loops)
                    program.objections.append((when or _true, check))
                    if clause.approvers:
                        excluded = None if clause.excluded is None else self.expressions.whole(clause.excluded)
                        program.named_approvals[check.fired.id] = NamedApproval(check, excluded)
                case Waiver():
                    waived = Waived(rule.name, clause.at, clause.because)
                    program.waivers.setdefault(rule.name, []).append(CompiledWaiver(when or _true, waived))
                case Limit():
                    self._counter(counters, clause, when).limits.append(
                        (Check(rule.name, position, clause), self.expressions.part(clause.bound))
                    )
                case Mark():
                    program.writers.append(writer_of(clause, self._slots, when, None, self._part(clause.value)))
                case Remember():
                    key, value = self._part(clause.key), self._part(clause.value)
                    program.writers.append(writer_of(clause, self._slots, when, key, value))
                case Redact():
                    if clause.what not in self._redactors:
                        self._redactors[clause.what] = redactor(self.expressions, clause.what)
                    program.redactor_of[clause.what] = self._redactors[clause.what]
                    program.redactors.append((when or _true, self._redactors[clause.what]))
                case _:
                    assert_never(clause)
        program.counters += counters.values()

    def _counter(self, counters: dict[str, Counter], limit: Limit, when: CompiledExpr | None) -> Counter:
        if limit.counter not in counters:
            keys = [self.expressions.part(key) for key in limit.keys]
            reads = (names_read(self._plan.nodes, key) for key in limit.keys)
            maskable = [at for at, names in enumerate(reads) if names & self._maskable]
            identity = self._slots.stored(self._slots.written_by(limit))
            counters[limit.counter] = Counter(limit, identity, when, self._part(limit.amount), keys, maskable)
        return counters[limit.counter]

    def _part(self, index: int | None) -> CompiledExpr | None:
        return None if index is None else self.expressions.part(index)

    def _condition(self, when: int | None, *, sure: bool) -> CompiledExpr | None:
        run = None if when is None else self.expressions.whole(when)
        return run if sure else lambda ctx: all_of((_MIGHT_SELECT, (run or _true)(ctx)))


def _takes_list(clause: Mark | Remember) -> bool:
    return isinstance(clause, Mark) or clause.each


def _true(_: EvalContext) -> bool:
    return True
