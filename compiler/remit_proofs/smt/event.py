"""A symbolic event, which both plans share, and each plan's view of it through its schemas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from typing import Any

from remit_engine import numbers
from remit_engine.canonical import compact
from remit_engine.events.model import TOOL_KEY
from remit_engine.plan.model import Rule, Schema, Target
from remit_engine.plan.selection import fits
from remit_proofs.plans.side import WITH_SCHEMAS, Side, Source, fields_among
from remit_proofs.results import Situation
from remit_proofs.smt.logic import ABSENT, NO_SCORE, UNKNOWN, Term, both, either, real
from remit_proofs.smt.membership import Tests
from remit_proofs.smt.problem import Problem
from remit_proofs.smt.quantifiers import Quantifiers
from remit_proofs.smt.schemas import SchemaFormula, keys_in, member

OUTLINE, IN_FULL = 24, 200
"""The two levels of `detail`. An outline is quicker to answer, and is usually enough."""

_PLAIN_OBJECT = {"$schema", "$defs", "type", "properties", "required", "additionalProperties"}


class SymbolicEvent:
    def __init__(
        self, situation: Situation, sides: Sequence[Side], detail: int, changed_literals: Set[str] = frozenset()
    ) -> None:
        """A condition that both plans have is left opaque if it has more parts than `detail`."""
        self.situation, self.sides, self.detail = situation, sides, detail
        self.changed_literals = changed_literals
        self.is_exact = True  # Nothing was left opaque for want of detail.
        self.problem = problem = Problem()
        self.quantifiers, self.tests = Quantifiers(problem), Tests(problem)
        read = {source for side in sides for source in side.read_in(situation)}
        self.schemas = _relevant_parts([side.schemas(situation) for side in sides], read)
        self.keys = keys_in([schema for each in self.schemas for schema in each.values()])
        self.keys |= {key for _, key in fields_among(read)}
        self.sent = self._declare_names()
        self.is_approved = problem.opaque("approved", sort="Bool")  # If it asks. Both plans get the same answer.

    def _declare_names(self) -> dict[str, Term]:
        problem, (kind, tool) = self.problem, self.situation
        is_call = kind == "tool_call"
        is_named = is_call or any(side.plan.needs_source for side in self.sides)
        forms = {
            "args": "(map? {0})" if is_call else "(or (map? {0}) (= {0} absent))",
            "result": "(or (= {0} absent) (and (json? {0}) (there? {0})))",
            "actor": "(map? {0})",
            "facts": "(map? {0})",
            "run_id": "(str? {0})",
            "now": "(time? {0})",
            "failed": "(truth? {0})",
            "cost": "(and (num? {0}) (>= (num.of {0}) 0))",
            "tool": "(str? {0})" if is_named else "(or (str? {0}) (= {0} absent))",
        }
        sent = {name: problem.opaque(("sent", name)) for name in forms}
        for name, form in forms.items():
            problem.assume(form.format(sent[name]))
        if tool is None and kind in TOOL_KEY:
            listed = sorted({name for side in self.sides for name in side.plan.tools})
            problem.assume(both(f"(not (= {sent['tool']} {problem.constant(name)}))" for name in listed))
        return sent | {"source": sent["tool"], "kind": problem.constant(kind)}

    def text(self) -> str:
        """Take this last, when every term that will be asked about has been made."""
        self.quantifiers.finish()
        self.tests.finish()
        return self.problem.text()

    def selects(self, rule: Rule) -> Term:
        """For a rule that `Side.clauses` gave."""
        if self.situation.tool is not None or self.situation.kind not in TOOL_KEY:
            return "true"
        excepted = either(self._fits(each) for each in rule.exceptions if each.by != "effect")
        return f"(and {either(map(self._fits, rule.targets))} (not {excepted}))"

    def _fits(self, target: Target) -> Term:
        name, (stem, _, rest) = self.sent["tool"], target.value.partition("*")
        if target.kind != self.situation.kind or target.by == "name":
            return "false"
        if target.by == "glob" and "*" not in target.value:
            return f"(= {name} {self.problem.constant(stem)})"
        if target.by == "glob":
            remainder = self.problem.opaque(("glob", target.value), sort="Bool") if rest else "true"
            return f"(and (str? {name}) {self.problem.starts_with(name, stem)} {remainder})"
        if not fits(target, target.kind, "", None):
            return "false"
        return "true" if target.by == "kind" else f"(str? {name})"


def _relevant_parts(schemas: Sequence[Mapping[str, Schema]], read: Set[Source]) -> list[dict[str, Any]]:
    """Where the sides have one schema, the properties that no rule reads are left out. Many tools then look alike."""

    def part(name: str, schema: Any) -> Any:
        text = compact(schema)  # To Python's own `==`, `true` is `1`.
        is_shared = all(name in each and compact(each[name].schema) == text for each in schemas)
        is_plain = type(schema) is dict and schema.keys() <= _PLAIN_OBJECT
        if not is_shared or not is_plain or ("name", name) in read:
            return schema
        return _only_about(schema, sorted(key for owner, key in fields_among(read) if owner == name))

    return [{name: part(name, schema.schema) for name, schema in each.items()} for each in schemas]


def _only_about(schema: dict[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """What an object's schema says of these keys."""
    listed, others = schema.get("properties", {}), schema.get("additionalProperties", True)
    return {
        **{keyword: held for keyword, held in schema.items() if keyword != "additionalProperties"},
        "properties": {key: listed.get(key, others) for key in keys},
        "required": [key for key in schema.get("required", ()) if key in keys],
    }


class View:
    """What one plan's rules see: values with its defaults, and unknown where they do not fit its schemas."""

    def __init__(self, event: SymbolicEvent, side: Side) -> None:
        self._event, self._problem, self._scores = event, event.problem, side.plan.scores
        self._schemas, which = side.schemas(event.situation), event.sides.index(side)
        self.fits = {name: self._fitting(name, part) for name, part in event.schemas[which].items()}
        checked = (name for name in self.fits if name != "args" or event.situation.kind == "tool_call")
        self.is_valid = both(f"(or (= {event.sent[name]} {ABSENT}) {self.fits[name]})" for name in checked)

    def _fitting(self, name: str, relevant_part: Any) -> Term:
        event = self._event
        formula = SchemaFormula(self._problem, event.quantifiers, relevant_part, event.keys)
        fits = formula.fits(relevant_part, event.sent[name])
        if relevant_part is self._schemas[name].schema:
            return fits
        return both([fits, self._problem.opaque(("the rest fits", name), sort="Bool")])

    def name(self, name: str) -> Term:
        """It may be absent."""
        problem = self._problem
        if name in ("tool", "source") and self._event.situation.tool is not None:
            return problem.constant(self._event.situation.tool)
        if name == "content":
            told = self.name("args" if self._event.situation.kind == "tool_call" else "result")
            text = f"(str {problem.opaque('content', told, sort='Real')})"
            return problem.define(f"(ite (unk? {told}) {UNKNOWN} {text})")
        sent, defaults = self._event.sent[name], self._defaults(name)
        filled = sent if defaults is None else self._filled(sent, defaults)
        return self._if_it_fits(name, filled)

    def field(self, name: str, key: str) -> Term:
        problem, defaults = self._problem, self._defaults(name)
        has_intricate_defaults = defaults and defaults[0].keys() - {"keys", "properties"}
        if name not in WITH_SCHEMAS or has_intricate_defaults:
            return problem.define(f"(place (member3 {self.name(name)} {problem.constant(key)}))")
        sent, entry = self._event.sent[name], defaults[0] if defaults else {}
        value = member(problem, sent, key)
        if entry.get("properties", {}).get(key) is not None:
            value = self._filled(value, [key, defaults])
        if key in entry.get("keys", ()):
            value = f"(ite (= {value} {ABSENT}) {problem.constant(entry['keys'][key])} {value})"
        return self._if_it_fits(name, f"(ite (map? {sent}) (place {value}) {UNKNOWN})")

    def score(self, name: str) -> Term:
        given, score = self._problem.opaque(("score", name)), self._scores[name]
        if score.levels is not None:
            is_valid = either(f"(= {given} {self._problem.constant(level)})" for level in score.levels)
        else:
            lowest, highest = (real(numbers.parse(digits)) for digits in score.bounds or ())
            is_valid = f"(and (num? {given}) (<= {lowest} (num.of {given}) {highest}))"
        return self._problem.define(f"(ite {is_valid} {given} {NO_SCORE})")

    def _defaults(self, name: str) -> Any:
        return self._schemas[name].defaults if name in self._schemas else None

    def _filled(self, value: Term, defaults: Any) -> Term:
        identity = self._problem.opaque(("filled", compact(defaults)), value, sort="Int")
        filled = self._problem.define(
            f"(ite (map? {value}) (map {identity}) (ite (list? {value}) (list {identity}) {value}))"
        )
        self._problem.assume(f"(=> (list? {value}) (= (size {filled}) (size {value})))")
        return filled

    def _if_it_fits(self, name: str, value: Term) -> Term:
        if_absent = UNKNOWN if name == "args" else ABSENT
        seen = f"(ite {self.fits[name]} {value} {UNKNOWN})" if name in self.fits else value
        return self._problem.define(f"(ite (= {self._event.sent[name]} {ABSENT}) {if_absent} {seen})")
