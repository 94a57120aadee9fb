"""A plan's expressions as terms. Each form mirrors what the engine's closure for it does."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any, TypeAlias

from remit_engine.eval.context import EvalContext
from remit_engine.eval.expressions import PLACES
from remit_engine.events.model import TOOL_KEY
from remit_engine.functions import kinds
from remit_engine.functions.registry import FUNCTIONS, TESTS
from remit_engine.functions.zones import WEEKDAYS
from remit_engine.unknown import Unknown
from remit_proofs.plans.side import Side, origin_of
from remit_proofs.smt.event import SymbolicEvent, View
from remit_proofs.smt.logic import ABSENT, FALSE, TRUE, UNKNOWN, Term, both, either, settle
from remit_proofs.smt.problem import Problem
from remit_proofs.smt.state import SymbolicState

MAX_SPELT_OUT = 16
"""Items of a constant list. In a longer one, the items that a change leaves alone are one opaque thing."""

Bound: TypeAlias = Mapping[int, Term]

_BINARY = {
    "<": "(less {0} {1})", ">": "(less {1} {0})",
    ">=": "(not3 (less {0} {1}))", "<=": "(not3 (less {1} {0}))",
    "+": "(plus {0} {1})", "-": "(minus {0} {1})", "*": "(times {0} {1})",
}  # fmt: skip
_SORT_TESTS = {
    kinds.STRING: "str?", kinds.NUMBER: "num?", kinds.BOOL: "truth?", kinds.TIME: "time?", kinds.DURATION: "span?",
    kinds.LIST: "list?", kinds.MAP: "map?", kinds.ANY: "there?",
}  # fmt: skip
_ALWAYS_KNOWN = ("lower",)
_FIXED_BY_SITUATION = {("name", "tool"), ("name", "source"), ("name", "kind")}
_CONNECTIVES = ("and", "or", "any", "all")
_OUTSIDE_LOOPS: Bound = {}


class Terms:
    def __init__(
        self, event: SymbolicEvent, side: Side, state: SymbolicState, may_be_opaque: Callable[[int], bool]
    ) -> None:
        """`may_be_opaque` says of a large condition that its parts are not needed, as when both plans have it."""
        self.view = View(event, side)
        self._event, self._problem, self._side, self._nodes = event, event.problem, side, side.nodes
        self._state, self._tests, self._may_be_opaque = state, event.tests, may_be_opaque
        self._places: dict[tuple[int, tuple[Term, ...]], Term] = {}

    def value(self, position: int, bound: Bound = _OUTSIDE_LOOPS) -> Term:
        """An unknown may pass for one that is only for want of a score, unless it is taken through `exact`."""
        place = self.place(position, bound)
        return self._problem.define(f"(value {place})") if self._nodes[position].op in PLACES else place

    def exact(self, position: int, bound: Bound = _OUTSIDE_LOOPS) -> Term:
        term = self.value(position, bound)
        return term if self._reads_score(position) else self._problem.define(f"(hard {term})")

    def pieces(self, position: int) -> list[Term]:
        """The items of a list that is written out, or else the value itself."""
        op, _, operands = self._nodes[position]
        if type(known := self._known(position)) is list:
            return [*map(self._problem.constant, known)]
        return [*map(self.value, operands if op == "list" else [position])]

    def place(self, position: int, bound: Bound) -> Term:
        key = (position, self._variables(position, bound))
        if key not in self._places:
            self._places[key] = self._problem.define(self._encode(position, bound))
        return self._places[key]

    def _variables(self, position: int, bound: Bound) -> tuple[Term, ...]:
        return tuple(bound[depth] for depth in sorted(self._side.expressions.traits[position].variables))

    def _reads_score(self, position: int) -> bool:
        is_in_loop = bool(self._side.expressions.traits[position].variables)
        names_one = any(op == "score" for op, _ in self._side.reads(position))
        return names_one or (is_in_loop and bool(self._side.plan.scores))

    def _known(self, position: int) -> Any:
        """The expression's value if the situation settles it, or `None`."""
        kind, tool = self._event.situation
        traits, expressions = self._side.expressions.traits[position], self._side.expressions
        if traits.constant:
            return expressions.constant(position)
        if traits.variables or tool is None or not self._side.reads(position) <= _FIXED_BY_SITUATION:
            return None
        ctx = EvalContext()
        ctx.fields = {"kind": kind, TOOL_KEY[kind]: tool}
        return expressions.whole(position)(ctx)

    def _encode(self, position: int, bound: Bound) -> Term:
        problem, (op, value, operands) = self._problem, self._nodes[position]
        if op == "time zone":  # Its value has no identity of its own.
            return f"(other {problem.opaque(self._side.meanings[position], sort='Int')})"
        known = self._known(position)
        if known is not None and not (op in PLACES and isinstance(known, Unknown)):  # That one may only be absent.
            return problem.constant(known)
        if self._is_left_opaque(position):
            self._event.is_exact = False
            symbol = ("shared", self._context(position, dict.fromkeys(bound, ""), -1))
            return f"(as-truth {problem.opaque(symbol, *self._variables(position, bound))})"
        if op in PLACES:
            return self._encode_place(position, bound)
        if op in ("any", "all"):
            return self._quantify(operands[0], bound, op, lambda item: item, decisive=op == "any")
        if op == "in" or op in TESTS:
            return self._test(op, self.value(operands[0], bound), operands[1], bound)
        if op == "has":
            place = self.place(operands[0], bound)
            return f"(ite (unk? {place}) {place} (truth (there? {place})))"
        if op == "for":
            return self._opaque_loop(position, bound)
        parts = [(self.exact if self._reads_score(position) else self.value)(each, bound) for each in operands]
        return self._combine(op, value, parts)

    def _combine(self, op: str, value: Any, parts: list[Term]) -> Term:
        """A form that needs only the values of its operands."""
        problem = self._problem
        match op:
            case "score":
                return self.view.score(value)
            case "and" | "or":
                return settle(parts, op == "or")
            case "not":
                return f"(not3 {parts[0]})"
            case "marked":
                return self._state.read((op, value), *parts)
            case "from":
                return self._state.read((op, origin_of(value)), *parts)
            case "tuple":
                return problem.tuple_of(parts)
            case "==":
                return self._tests.equal(*parts)
            case "!=":
                return f"(not3 {self._tests.equal(*parts)})"
            case "list" | "map":
                term = problem.define(f"({op} {problem.opaque((op, tuple(value or ())), *parts, sort='Int')})")
                problem.assume(f"(= (size {term}) {len(parts)})")
                return term
            case "as list":
                return f"(ite (or (list? {parts[0]}) (unk? {parts[0]})) {parts[0]} {self._call(op, parts)})"
            case "rank":
                term = f"(wrong {parts[0]} {parts[0]})"
                for rank, level in enumerate(value):
                    term = f"(ite (= {parts[0]} {problem.constant(level)}) (num {rank}.0) {term})"
                return term
            case "len":
                return self._length(parts[0])
            case "-" if len(parts) == 1:
                return f"(negative {parts[0]})"
        return _BINARY[op].format(*parts) if op in _BINARY else self._call(op, parts)

    def _length(self, of: Term) -> Term:
        problem = self._problem
        problem.assume(f"(>= (size {of}) 0)")
        problem.assume(f"(=> (str? {of}) (= (= (size {of}) 0) (= {of} {problem.constant('')})))")
        other = f"(ite (other? {of}) {self._call('len', [of])} (wrong {of} {of}))"
        return f"(ite (sized? {of}) (num (to_real (size {of}))) {other})"

    def _is_left_opaque(self, position: int) -> bool:
        is_large = self._side.size(position) > self._event.detail and self._nodes[position].op in _CONNECTIVES
        return is_large and self._may_be_opaque(position)

    def _call(self, op: str, parts: list[Term]) -> Term:
        """A function of which only the type is known."""
        problem, result = self._problem, self._problem.opaque(("function", op), *parts)
        gives = {function.gives.partition(" of ")[0] for function in FUNCTIONS[op].values()}
        is_typed = either(f"({_SORT_TESTS.get(kind, 'other?')} {result})" for kind in sorted(gives))
        may_be_unknown = f"(not (str? {parts[0]}))" if op in _ALWAYS_KNOWN else "true"
        problem.assume(f"(or {is_typed} (and (unk? {result}) {may_be_unknown}))")
        if op == "local":
            problem.assume(f"(=> (map? {result}) {_is_local_time(problem, result)})")
        is_soft = both(f"(not (= {part} {UNKNOWN}))" for part in parts)
        return f"(ite {either(f'(unk? {part})' for part in parts)} (unk {is_soft}) {result})"

    def _encode_place(self, position: int, bound: Bound) -> Term:
        problem, (op, value, operands) = self._problem, self._nodes[position]
        match op:
            case "name":
                return self.view.name(value)
            case "variable":
                return f"(place {bound[value[0]]})"
            case "remembered":
                return self._state.read((op, value), self.value(operands[0], bound))
            case "hidden":
                if self._event.situation.tool is not None:
                    return ABSENT if self._event.situation.tool in value else self.place(operands[0], bound)
                tool = self.place(operands[1], bound)
                is_hidden = either(f"(= {tool} {problem.constant(name)})" for name in value)
                return f"(ite {is_hidden} {ABSENT} {self.place(operands[0], bound)})"
            case "??":
                *earlier, term = (self.place(operand, bound) for operand in operands)
                for place in reversed(earlier):
                    term = f"(ite (there? {place}) {place} {term})"
                return term
            case "field" if self._nodes[operands[0]].op == "name":
                return self.view.field(self._nodes[operands[0]].value, value)
        return self._member(position, bound)

    def _member(self, position: int, bound: Bound) -> Term:
        """A field or an index. A constant map is spelt out, and a list's item is tied to what is said of them all."""
        problem, (op, value, operands) = self._problem, self._nodes[position]
        owner, table = self.place(operands[0], bound), self._known(operands[0])
        key = problem.constant(value) if op == "field" else self.value(operands[1], bound)
        found = problem.define(f"(member {owner} {key})")
        if type(table) is dict:
            for name, item in table.items():
                problem.assume(f"(= (member {owner} {problem.constant(name)}) {problem.constant(item)})")
            is_listed = either(f"(= {key} {problem.constant(name)})" for name in table)
            problem.assume(f"(or (= {found} {ABSENT}) {is_listed})")
        elif op == "index":
            within = f"(and (is_int (num.of {key})) (<= 0 (num.of {key})) (< (num.of {key}) (size {owner})))"
            problem.assume(f"(=> (and (list? {owner}) (num? {key})) (= (not (= {found} {ABSENT})) {within}))")
            self._event.quantifiers.include(owner, found)
        return f"(place (member3 {owner} {key}))"

    def _test(self, op: str, left: Term, right_position: int, bound: Bound) -> Term:
        known, (form, _, operands) = self._known(right_position), self._nodes[right_position]
        if known is None and op != "in" and form == "list":
            return settle([self._item_test(op, left, each, bound) for each in operands], True)
        if known is None and op != "in" and form == "+":
            halves = [self._problem.define(self._test(op, left, each, bound)) for each in operands]
            right = self.value(right_position, bound)
            return f"(ite (list? {right}) {settle(halves, True)} {self._tests.against(op, left, right)})"
        if known is None and op == "in":
            test = partial(self._tests.against, op, left)
            answer = self._quantify(right_position, bound, (op, left), test, decisive=True)
            right = self.value(right_position, bound)
            return f"(ite (or (list? {right}) (map? {right})) {answer} (wrong {left} {right}))"
        if known is None or (op == "in" and type(known) not in (list, dict)):
            return f"(as-truth {self._problem.opaque(('any of', op), left, self.value(right_position, bound))})"
        items = list(known) if type(known) is list or op == "in" else [known]
        if len(items) <= MAX_SPELT_OUT or op in ("in", "starts with"):
            return self._tests.against_literals(op, left, items)
        changed = [item for item in items if str(item) in self._event.changed_literals]
        rest = sorted((item for item in items if str(item) not in self._event.changed_literals), key=str)
        as_one = self._tests.against(f"{op} any of", left, self._problem.constant(rest)) if rest else FALSE
        return settle([as_one, self._problem.define(self._tests.against_literals(op, left, changed))], True)

    def _item_test(self, op: str, left: Term, position: int, bound: Bound) -> Term:
        if (known := self._known(position)) is None or type(known) is list:
            return self._tests.against(op, left, self.value(position, bound))
        return self._problem.define(self._tests.against_literals(op, left, [known]))

    def _quantify(
        self, position: int, bound: Bound, key: Hashable, test: Callable[[Term], Term], *, decisive: bool
    ) -> Term:
        """Kleene's `or` or `and` of a test on each item of a list. `key` says which test it is."""
        problem, (op, _, operands) = self._problem, self._nodes[position]
        known = self._known(position)
        takes_maps = key not in ("any", "all")
        if (type(known) is list or (type(known) is dict and takes_maps)) and len(known) <= MAX_SPELT_OUT:
            return settle([test(problem.constant(item)) for item in known], decisive)
        if op == "list":
            return settle([test(self.value(operand, bound)) for operand in operands], decisive)
        if op == "for":
            return self._quantify_loop(position, bound, key, test, decisive)
        if op == "flat list" and self._nodes[operands[0]].op == "for" and not self._reads_score(position):
            return self._quantify_loop(operands[0], bound, key, test, decisive, is_flat=True)
        source = self.value(position, bound)
        if op == "+":
            halves = [problem.define(self._quantify(each, bound, key, test, decisive=decisive)) for each in operands]
            return f"(ite (list? {source}) {settle(halves, decisive)} (wrong {source} {source}))"
        has_items = f"(or (list? {source}) (map? {source}))" if takes_maps else f"(list? {source})"
        return f"(ite {has_items} {self._quantify_any_list(source, key, test, decisive)} (wrong {source} {source}))"

    def _quantify_any_list(self, source: Term, key: Hashable, test: Callable[[Term], Term], decisive: bool) -> Term:
        """The item that weighs most gives the answer: a decisive one, then an unknown one, then one with no score."""
        wins, loses = (TRUE, FALSE) if decisive else (FALSE, TRUE)

        def height(item: Term) -> Term:
            truth = self._problem.define(test(item))
            return f"(ite (= {truth} {wins}) 3 (ite (= {truth} {loses}) 0 (ite (mild? {truth}) 1 2)))"

        highest = self._event.quantifiers.highest((key, decisive), source, height)
        return f"(ite (>= {highest} 3) {wins} (ite (<= {highest} 0) {loses} (unk (= {highest} 1))))"

    def _quantify_loop(
        self,
        position: int,
        bound: Bound,
        key: Hashable,
        test: Callable[[Term], Term],
        decisive: bool,
        *,
        is_flat: bool = False,
    ) -> Term:
        """With `is_flat`, each element is a list, whose items are tested. One that is unknown makes the whole so."""
        problem, (_, (depth, _), (source, element, *condition)) = self._problem, self._nodes[position]
        context = tuple(self._context(part, bound, depth) for part in (element, *condition))

        def kept(item: Term) -> Term:
            return (
                problem.define(f"(as-truth {self.value(condition[0], {**bound, depth: item})})") if condition else TRUE
            )

        def tested(item: Term) -> Term:
            inside = {**bound, depth: item}
            if is_flat:
                truth = problem.define(self._quantify(element, inside, key, test, decisive=decisive))
            else:
                truth = problem.define(test(self.value(element, inside)))
            if not condition:
                return truth
            return problem.define(f"(ite (= {kept(item)} {TRUE}) {truth} {FALSE if decisive else TRUE})")

        def doubt(item: Term) -> Term:
            otherwise = FALSE
            if is_flat:
                inner = self.value(element, {**bound, depth: item})
                otherwise = f"(ite (and (= {kept(item)} {TRUE}) (not (list? {inner}))) {UNKNOWN} {FALSE})"
            return problem.define(f"(ite (unk? {kept(item)}) {kept(item)} {otherwise})")

        answer = self._quantify(source, bound, (key, context, is_flat), tested, decisive=decisive)
        if not (condition or is_flat):
            return answer
        doubted = ("doubt", context if is_flat else context[1])
        any_doubt = problem.define(self._quantify(source, bound, doubted, doubt, decisive=True))
        return f"(ite (unk? {any_doubt}) {any_doubt} {answer})"

    def _opaque_loop(self, position: int, bound: Bound) -> Term:
        problem, (_, (depth, _), (source, *body)) = self._problem, self._nodes[position]
        items = self.value(source, bound)
        built = problem.opaque(("loop", *(self._context(part, bound, depth) for part in body)), items)
        has_items = f"(or (list? {items}) (map? {items}))"
        sizes = f"(<= 0 (size {built}) (size {items}))" if body[1:] else f"(= (size {built}) (size {items}))"
        may_be_unknown = f"(unk? {built})" if body[1:] else "false"
        problem.assume(f"(=> {has_items} (or {may_be_unknown} (and (list? {built}) {sizes})))")
        return f"(ite {has_items} {built} (wrong {items} {items}))"

    def _context(self, position: int, bound: Bound, depth: int) -> Hashable:
        """Equal for two bodies of a loop only if they give the same for each item, whichever plan they are in."""
        read: list[Any] = []
        for op, what in sorted(self._side.reads(position)):
            if op == "field":
                read.append(self.view.field(*what))
            elif op in ("name", "score"):
                read.append(self.view.name(what) if op == "name" else self.view.score(what))
            else:
                read.append(self._state.symbol((op, what)))
        outer = (bound[each] for each in sorted(self._side.expressions.traits[position].variables - {depth}))
        return (self._side.meanings[position], depth, *read, *outer)


def _is_local_time(problem: Problem, owner: Term) -> Term:
    hour, minute, weekday, date = (
        f"(member {owner} {problem.constant(key)})" for key in ("hour", "minute", "weekday", "date")
    )
    in_range = (
        f"(and (num? {part}) (is_int (num.of {part})) (<= 0 (num.of {part}) {most}))"
        for part, most in ((hour, 23), (minute, 59))
    )
    return both([*in_range, either(f"(= {weekday} {problem.constant(day)})" for day in WEEKDAYS), f"(str? {date})"])
