"""A memory of answers, for a tool whose conditions only test fields against literals.

Such a tool's decision follows from how those tests come out, and from nothing else. So the evaluator is asked once for
each way that they do, and after that a call costs just the tests.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from remit_engine.decision import Decision, Finding, Verdict
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.shortcuts import FieldTest, Probe
from remit_engine.events.json import is_flat
from remit_engine.functions.time import read_instant

MAX_OUTCOMES = 64

T = TypeVar("T")

_SCHEMA_TYPES = {"string": str, "integer": int, "number": int}
_ALLOW = Verdict.ALLOW


class Outcomes:
    """With many tools, a decision mostly waits for memory. So all but a tool's literals is kept once, in `shared`."""

    __slots__ = ("_shared", "fits", "found", "literals", "probes", "quiet")

    def __init__(self, fits: Callable[[Any], bool], probes: Sequence[Probe], shared: dict[Any, Any]) -> None:
        self.fits, self._shared = fits, shared
        self.literals = tuple(given for *_, given in probes)
        steps = [(*probe[:3], None if probe[3] is None else at, 1 << at) for at, probe in enumerate(probes)]
        self.probes = self._once(tuple(map(self._once, steps)))
        self.quiet: frozenset[int] = frozenset()  # The outcomes with no finding, each as the bits of its true tests.
        self.found: dict[int, tuple[Verdict, list[Finding]]] = {}

    def _once(self, value: T) -> T:
        kept: T = self._shared.setdefault(value, value)
        return kept

    def learn(self, truths: int, decision: Decision) -> Decision:
        """An `ask` is not kept, since it is bound to its own event; nor is a failure of the engine."""
        is_failure = any(finding.at is None and finding.rule != "remit.tool" for finding in decision.findings)
        is_lasting = decision.verdict is not Verdict.ASK and not is_failure
        if is_lasting and len(self.quiet) + len(self.found) < MAX_OUTCOMES:
            if decision.findings:
                self.found[truths] = (decision.verdict, decision.findings.copy())
            else:
                self.quiet = self._once(self.quiet | {truths})
        return decision


class Decider(ABC):
    """Answers from the outcomes where it can. That is all in one method, since a call would add a twentieth to it."""

    _outcomes: Mapping[Any, Outcomes | None]  # Every listed tool is a key.
    _unlisted: Outcomes | None

    @abstractmethod
    def _decide_in_full(self, event: object) -> Decision: ...

    def decide(self, event: object) -> Decision:
        """Answer the event, and make the changes that follow. It never raises: a failure is a denial."""
        try:
            if (
                type(event) is dict
                and (outcomes := self._outcomes.get(event.get("tool"), self._unlisted)) is not None
                and is_flat(event)
                and outcomes.fits(event)
                and ("time" not in event or read_instant(event["time"]) is not None)
            ):
                truths, literals = 0, outcomes.literals
                for key, field, test, at, bit in outcomes.probes:
                    if test(event[key][field]) if at is None else test(event[key][field], literals[at]):
                        truths += bit
                decision = Decision()
                if truths in outcomes.quiet:
                    decision.verdict = _ALLOW
                elif truths in outcomes.found:
                    decision.verdict, findings = outcomes.found[truths]
                    decision.findings = findings.copy()
                else:
                    return outcomes.learn(truths, self._decide_in_full(event))
                decision.event_id = event.get("event_id")
                return decision
        except Exception:  # Such as a test that is unknown, and so has no truth. The long way has an answer for all.
            pass
        return self._decide_in_full(event)


def probes_for(expressions: Expressions, conditions: Sequence[int], schemas: Mapping[str, Any]) -> list[Probe] | None:
    """`schemas` are those that the event is known to fit, by its keys. They must promise each field and its type."""
    probes: dict[int, Probe] = {}
    for position in (test for condition in conditions for test in _tests_in(expressions, condition)):
        test = expressions.field_test(position)
        if test is None or not _is_promised(test, schemas.get(test.probe[0])):
            return None
        probes[position] = test.probe
    return list(probes.values())


def _tests_in(expressions: Expressions, position: int) -> Iterator[int]:
    op, _, operands = expressions.nodes[position]
    if op not in ("and", "or", "not"):
        yield position
    else:
        for operand in operands:
            yield from _tests_in(expressions, operand)


def _is_promised(test: FieldTest, schema: Any) -> bool:
    field = test.probe[1]
    if type(schema) is not dict or field not in schema.get("required", ()):
        return False
    own = schema.get("properties", {}).get(field)
    if type(own) is not dict:
        return False
    if "enum" in own and test.usual_type is str:
        return all(type(value) is str for value in own["enum"])
    return _SCHEMA_TYPES.get(str(own.get("type"))) is test.usual_type
