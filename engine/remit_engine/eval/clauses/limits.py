"""Limits: where a counter keeps its total, whether an event takes it past a bound, and what charging it changes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

from remit_engine import numbers
from remit_engine.eval.clauses.findings import Check, Fired
from remit_engine.eval.context import NO_CELLS, CompiledExpr, EvalContext
from remit_engine.eval.loops import MAX_STEPS
from remit_engine.functions.equality import Tuple, identify
from remit_engine.functions.kinds import KIND_OF, NUMBER
from remit_engine.numbers import Exact, add
from remit_engine.plan.model import Limit, Measure, WindowKind
from remit_engine.state.cells import COUNTER, TALLY, Recent, digest, run_scope
from remit_engine.state.windows import Reading, window_of
from remit_engine.unknown import WRONG_TYPE, Unknown, unknown_among

_RECENT_KEYS = 256
_NEGATIVE = Unknown("it is negative", "the amount")

Place: TypeAlias = tuple[str, str]
"""The scope and the cell of a counter's total for one key."""

Charge: TypeAlias = tuple["Counter", Place, Exact, Reading]
"""What an event adds to a total, should it count."""


def name_of(place: Place) -> str:
    return "/".join(place)


class Counter:
    """The limits of one rule that differ only in N and `else`. They share a total, which an event charges once.

    A masked key must not reach the state, even as a digest. So all masked values of a key share one total, which
    counts against every value of that key.
    """

    def __init__(
        self,
        limit: Limit,
        identity: str,
        when: CompiledExpr | None,
        amount: CompiledExpr | None,
        keys: Sequence[CompiledExpr],
        maskable: Collection[int],
    ) -> None:
        """`maskable` has the positions of the keys that may read something which `redact` masks."""
        self.counts_events = limit.measure == Measure.EVENTS
        self.is_timed = limit.window != WindowKind.RUN
        self.limits: list[tuple[Check, CompiledExpr]] = []
        self.window = window_of(limit.window, limit.window_seconds, limit.zone)
        self._when, self._amount, self._keys = when, amount, keys
        self._shared_keys = [_any_value if at in maskable else key for at, key in enumerate(keys)] if maskable else None
        prefix = COUNTER if self.is_timed else "count:"
        self._names = Recent(lambda keys: prefix + digest(identity + keys), _RECENT_KEYS)

    def place(self, ctx: EvalContext) -> Place | Unknown:
        ctx.steps_left = MAX_STEPS
        return self._place(ctx, self._keys)

    def _place(self, ctx: EvalContext, keys: Sequence[CompiledExpr]) -> Place | Unknown:
        spelt, doubt = "", None
        for key in keys:
            identity = identify(key(ctx))
            if isinstance(identity, Unknown):
                doubt = identity | doubt
            else:  # Spelling is left out, so a path in another case cannot open a fresh counter.
                spelt += f"{identity[0]}:{len(identity[1])}:{identity[1]}"
        if doubt is not None:
            return doubt.about("the key")
        return (self._names[spelt], TALLY) if self.is_timed else (run_scope(ctx.fields["run_id"]), self._names[spelt])

    def _read(self, ctx: EvalContext, place: Place) -> Reading:
        cells = ctx.state.get(place[0])
        return self.window.read(NO_CELLS if cells is None else cells, place[1], ctx.now_ns)

    def spent(self, ctx: EvalContext, place: Place) -> Exact:
        spent: Exact = self._read(ctx, place)[0]
        return spent

    def check(self, ctx: EvalContext, fired: list[Fired], held: Mapping[str, Exact], counted: bool) -> Charge | None:
        """Adds the findings to `fired`. `counted` says that this event's amount is already in the total."""
        ctx.steps_left = MAX_STEPS
        applies = True if self._when is None else self._when(ctx)
        if applies is False:
            return None
        place = self._place(ctx, self._keys)
        amount: Any = 1 if self._amount is None else self._amount(ctx)
        if type(amount) is not int or amount < 0:
            amount = _amount(amount)
        if type(place) is not tuple or type(amount) is Unknown:
            doubt: Any = unknown_among((place, amount))
            fired += [_unjudged(check, doubt) for check, _ in self.limits]
            return None
        reading = self._read(ctx, place)
        total = reading[0] if counted else add(reading[0], amount)
        if self._shared_keys and not isinstance(shared := self._place(ctx, self._shared_keys), Unknown):
            shared_reading = self._read(ctx, shared)
            total = add(total, shared_reading[0])
            if ctx.masked is not None and self.place(ctx.masked) != place:
                place, reading = shared, shared_reading
        if held:
            total = add(total, held.get(name_of(place), 0))
        is_charged, is_refused, steps_left = False, counted, ctx.steps_left
        for check, bound_of in self.limits:
            ctx.steps_left = steps_left
            bound = bound_of(ctx)
            if type(bound) is not int and isinstance(bound := _number(bound, "the limit"), Unknown):
                fired.append(_unjudged(check, bound))
                continue
            is_charged = True
            if total > bound:
                action = check.clause.action
                fired.append(check.fired_on(applies, action) if isinstance(applies, Unknown) else check.fired)
                is_refused = is_refused or (action == "deny" and self.counts_events)
        return (self, place, amount, reading) if is_charged and not is_refused else None


def _any_value(_: EvalContext) -> Tuple:
    """In place of a masked key. No real key is a tuple of one item."""
    return Tuple(["masked"])


def _number(value: Any, what: str) -> Exact | Unknown:
    if KIND_OF.get(type(value)) == NUMBER:
        return numbers.exact(value)
    return value if isinstance(value, Unknown) else WRONG_TYPE.about(what)


def _amount(value: Any) -> Exact | Unknown:
    amount = _number(value, "the amount")
    return _NEGATIVE if not isinstance(amount, Unknown) and amount < 0 else amount


def _unjudged(check: Check, unknown: Unknown) -> Fired:
    """An approval could not be charged to anything, so this denies even under `else ask`."""
    return check.fired_on(unknown, "warn" if check.clause.action == "warn" else "deny")
