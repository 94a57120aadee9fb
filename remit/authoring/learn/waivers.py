"""Proposes waivers, for the questions that no entry or source would spare.

Calls that one rule asked about in one way are sorted into clusters that agree on the arguments that matter. A waiver
lifts every `ask` of its rule, so its condition also requires that the rule's other clauses stay quiet.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from remit.authoring.guessing.arguments import DESTINATIONS, TARGETS, Argument, Role, role_of_name
from remit.authoring.guessing.vocabulary import MESSAGING, words_of
from remit.authoring.learn.conditions import Shape, Term, condition_on, patterns_of, phrase_of, values_of
from remit.authoring.learn.evidence import SEVERAL_RUNS, Evidence, runs_of
from remit.authoring.learn.proposals import Proposal, in_order
from remit.authoring.learn.questions import Asked, Question
from remit.authoring.learn.relief import reads_of
from remit.authoring.source_text import all_of, field_of, literal, tool_name
from remit_compiler import types
from remit_engine import EngineRule, Limit, Objection, Waiver, digest, is_waivable, spelling_of
from remit_lang import syntax
from remit_lang.formatting.printer import show

MAX_WAIVERS = 100
"""Of one rule. It needs rewriting if it needs more."""

_BECAUSE = literal("Runs like this were good.")

_Signature = tuple[frozenset[Term], ...]


class _Tier(NamedTuple):
    """One way to cluster calls. Each is tried on the calls that the ones before it left."""

    arguments: Sequence[Argument]
    generalises: bool
    runs: int = SEVERAL_RUNS


def propose_waivers(asked: Asked, evidence: Evidence, rejected: Collection[str]) -> list[Proposal]:
    groups: defaultdict[tuple[str, str, tuple[str, ...]], list[Question]] = defaultdict(list)
    for question in asked.questions:
        groups[question.rule, question.tool, tuple(str(each.at) for each in question.findings)].append(question)
    room = Counter({rule.name: -sum(isinstance(c, Waiver) for c in rule.clauses) for rule in asked.policy.plan.rules})
    found = (each for key in sorted(groups) for each in _Group(in_order(groups[key]), asked, evidence, rejected))
    merged: dict[str, Proposal] = {}
    for proposal in found:
        if (same := merged.get(proposal.statement)) is not None:
            proposal = same._replace(questions=[*same.questions, *proposal.questions])
        merged[proposal.statement] = proposal
    kept = []
    for proposal in sorted(merged.values(), key=lambda each: (-runs_of(each.questions), each.statement)):
        room[proposal.questions[0].rule] -= 1
        kept += [proposal] * (room[proposal.questions[0].rule] >= -MAX_WAIVERS)
    return sorted(kept, key=lambda each: each.statement)


class _Group:
    """The questions that the same clauses of one rule asked about one tool."""

    def __init__(self, questions: list[Question], asked: Asked, evidence: Evidence, rejected: Collection[str]) -> None:
        assert asked.policy.compiled is not None
        self._questions, self._asked, self._evidence, self._rejected = questions, asked, evidence, rejected
        self._compiled = compiled = asked.policy.compiled
        self._rule, self._name = questions[0].rule, questions[0].tool
        self._tool = evidence.guess(self._name)
        self._statements = [statement for module in compiled.modules for statement in module.statements]
        fired = {finding.at for finding in questions[0].findings}
        clauses = [c for rule in asked.policy.plan.rules if rule.name == self._rule for c in rule.clauses]
        self._fired = [clause for clause in clauses if clause.at in fired]
        self._others = [clause for clause in clauses if is_waivable(clause) and clause.at not in fired]
        self._reads = reads_of(asked.policy.plan, self._fired)
        declared = self._tool.arguments if self._tool else ()
        self._sent = sorted({key for each in questions for key, value in each.arguments.items() if value is not None})
        undeclared = (key for key in self._sent if all(argument.path[0] != key for argument in declared))
        self._arguments = [*declared, *(Argument((key,), (True,), types.ANY, role_of_name(key)) for key in undeclared)]
        self._pins_all = self._reads.is_circumstance or not (self._reads.arguments or self._reads.everything)

    def __iter__(self) -> Iterator[Proposal]:
        if any(isinstance(clause, Limit) for clause in self._others):
            return  # No condition can say that a limit still holds.
        left = self._questions
        for tier in self._tiers():
            spared: set[int] = set()
            for signature, cluster in self._clusters(tier, left).items():
                proposal = self._waiver(tier.arguments, signature, cluster) if runs_of(cluster) >= tier.runs else None
                if proposal and proposal.statement not in self._rejected:
                    spared.update(question.position for question in cluster)
                    yield proposal
            left = [question for question in left if question.position not in spared]

    def _tiers(self) -> Iterator[_Tier]:
        parts = (finding.part_of(each.arguments) for each in self._questions for finding in each.findings)
        blamed = {part and part[0] for part in parts}
        keys = blamed if None not in blamed else self._reads.arguments
        reads_all = self._reads.everything and None in blamed
        read = [argument for argument in self._arguments if reads_all or argument.path[0] in keys]
        # An amount or a text is fine for some recipients only. A name that a rule checks is fine or not by itself.
        stands_alone = not self._pins_all and all(argument.role in (*TARGETS, Role.TITLE) for argument in read)
        where = [each for each in self._arguments if each in read or (each.role in DESTINATIONS and not stands_alone)]
        narrowest = [each for each in self._arguments if each in where or (self._pins_all and _chooses(each))]
        # If the user did not ask for a grave act, it is no better for acting on something from a trusted source.
        is_unrequested = self._pins_all and self._tool and self._tool.act and any(a.role in TARGETS for a in narrowest)
        if not is_unrequested:
            yield _Tier(where if self._rule == EngineRule.TOOL else narrowest, generalises=True)
        if not self._pins_all and where != read:
            yield _Tier(read, generalises=True)
        # The same id may name something else next time. What is asked only once is already cheap.
        is_grave = self._tool and self._tool.act and all(each.role in (Role.ID, Role.SETTING) for each in narrowest)
        is_asked_once = self._reads.memories & self._asked.asked_once or (self._asked.asked_once and not self._fired)
        # With nothing to hold it to, a waiver passes any text.
        is_wide = self._pins_all and not any(each.role in TARGETS for each in narrowest) and self._has_text()
        yield _Tier(narrowest, False, SEVERAL_RUNS if is_grave or is_asked_once or is_wide else 1)

    def _has_text(self) -> bool:
        return any(each.role in (Role.TEXT, Role.TITLE) for each in self._arguments)

    def _clusters(self, tier: _Tier, questions: list[Question]) -> dict[_Signature, list[Question]]:
        signatures: list[list[frozenset[Term]]] = [[] for _ in questions]
        for argument in tier.arguments:
            patterns = [
                {
                    value: [*patterns_of(argument, value, question, self._evidence)] if tier.generalises else []
                    for value in values_of(argument, question)
                }
                for question in questions
            ]
            runs, values = defaultdict[Term, set[str]](set), defaultdict[Term, set[str]](set)
            for question, of_call in zip(questions, patterns, strict=True):
                for value, terms in of_call.items():
                    for term in terms:
                        runs[term].add(question.run_id)
                        values[term].add(spelling_of(value))
            is_secret = argument.role is Role.SECRET  # It cannot be written, however often it is the same.
            trusted = {t for t in runs if len(runs[t]) >= SEVERAL_RUNS and (is_secret or len(values[t]) > 1)}
            for signature, of_call in zip(signatures, patterns, strict=True):
                chosen = (next(filter(trusted.__contains__, of_call[v]), Term(Shape.VALUE, v)) for v in of_call)
                signature.append(frozenset(chosen))
        clusters: defaultdict[_Signature, list[Question]] = defaultdict(list)
        for signature, question in zip(signatures, questions, strict=True):
            clusters[tuple(signature)].append(question)
        return clusters

    def _waiver(self, arguments: Sequence[Argument], signature: _Signature, cluster: list[Question]) -> Proposal | None:
        evidence, pins = self._evidence, list(zip(arguments, signature, strict=True))
        outsiders: set[str] = set()
        conditions, needs = [], []
        for argument, terms in pins:
            for value in (term.item for term in terms if term.shape is Shape.VALUE and type(term.item) is not bool):
                if argument.role is Role.SECRET or not evidence.can_write(value, cluster):
                    return None
                if argument.role in TARGETS:
                    outsiders |= evidence.only_from_outsiders(value, cluster)
            origin = ""
            if Term(Shape.SOURCE) in terms:
                sent = ((value, question) for question in cluster for value in values_of(argument, question))
                sources = {
                    each for value, question in sent for each in evidence.sources(value, argument.role, question)
                }
                outsiders |= {source.tool for source in sources if source.is_outsiders}
                listed = ", ".join(sorted(map(str, sources)))
                origin = "_".join(["learnt", *words_of(argument.name), digest(listed)[:4]])
                needs.append(f"origin {origin} = {listed}")
            conditions.append(condition_on(argument, terms, cluster, origin))

        values = [value for argument in arguments for value in values_of(argument, cluster[0])]
        is_exact = all(term.shape is Shape.VALUE for terms in signature for term in terms)
        shown = [] if is_exact else [literal(value) for value in values if evidence.can_write(value, cluster)]
        if (exception := self._exception(pins, cluster)) is not None:
            statement = f"waive {self._rule} when {exception} because {_BECAUSE}"
            return Proposal(statement, cluster, values, outsiders, ", ".join(shown))
        has_no_target = self._pins_all and not any(each.role in TARGETS for each in arguments)
        if has_no_target and self._tool and not self._tool.act and self._tool.verb in MESSAGING and self._has_text():
            conditions.append(f"{literal(self._tool.verb)} from input")  # It may be for all to read.
        if has_no_target and self._tool and self._tool.act:
            mark = f"learnt_request_{self._tool.act.value}"
            noting = f"rule {mark} on input {{ mark {mark} when requests.{self._tool.act.value}(content) }}"
            needs += ["import std.requests", noting]
            conditions.append(f"marked({mark})")
        if self._pins_all and self._tool and not self._compiled.catalogue.tools[self._name].arguments.type.closed:
            conditions.append(f"all(key in {literal(self._sent)} for key in args)" if self._sent else "len(args) == 0")
        fixed = {each.path[0] for each in arguments} if is_exact else set()
        conditions += (quiet for clause in self._others if (quiet := self._stays_quiet(clause, fixed)))
        if self._tool is None:
            conditions.insert(0, f"tool == {literal(self._name)}")
        target = f" on {tool_name(self._name)}" if self._tool else ""
        statement = f"waive {self._rule}{target} when {all_of([*dict.fromkeys(conditions)])} because {_BECAUSE}"
        return Proposal(statement, cluster, values, outsiders, ", ".join(shown), needs)

    def _exception(self, pins: list[tuple[Argument, frozenset[Term]]], cluster: list[Question]) -> str | None:
        """The coding agents' ruleset has `only` and `only_in`, which hold if nothing else in a call would ask."""
        lets = {each.name.text for each in self._statements if isinstance(each, syntax.Let)}
        if lets >= {"only", "only_in"} and len(pins) == 1 and len(pins[0][1]) == 1:
            argument, (term,) = pins[0]
            if term.shape is Shape.SUB_COMMAND:
                return f"only({literal(phrase_of(term, argument, cluster))})"
            if argument.role is Role.CODE:
                return f'({field_of("args", argument.name)} ?? "") == {literal(term.item)}'
            if argument.role is Role.PATH and term.shape in (Shape.FOLDER, Shape.VALUE):
                return f"only_in({literal(self._from_project(term.item, cluster[0]))})"
        return None

    def _from_project(self, path: str, question: Question) -> str:
        """The exception is committed, and the project lies elsewhere on other people's machines."""
        event = self._evidence.recording.entry(question.position).event or {}
        project = (event.get("facts") or {}).get("project")
        return (path.removeprefix(f"{project}/") or ".") if project else path

    def _stays_quiet(self, clause: object, fixed: Collection[str | None]) -> str | None:
        """The condition that another `ask` of the rule does not fire; `None` if fixing these arguments settles it."""
        assert isinstance(clause, Objection)
        reads = reads_of(self._asked.policy.plan, [clause])
        free = {argument.path[0] for argument in self._arguments}.difference(fixed)
        if fixed and not (
            reads.is_circumstance or reads.memories or free & reads.arguments or (reads.everything and free)
        ):
            return None
        span = self._compiled.span(clause.at)
        rule = next(each for each in self._statements if isinstance(each, syntax.Rule) and each.name.text == self._rule)
        written = next(each for each in rule.clauses if each.span == span)
        assert isinstance(written, syntax.Objection)
        if written.condition is None:
            return None
        condition = show(written.condition.expr)
        own = f"({condition})" if written.condition.unless else f"not ({condition})"
        return own if rule.condition is None else f"not ({show(rule.condition)}) or {own}"


def _chooses(argument: Argument) -> bool:
    """Whether an argument has a say in what a call does, unlike its wording, its dates and its time-out."""
    is_choice = argument.type.kind != types.STRING.kind or argument.type.enum is not None
    return argument.role in TARGETS or (argument.role is Role.SETTING and is_choice and "timeout" not in argument.name)
