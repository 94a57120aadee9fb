"""A candidate run of events, and each plan's evaluation of each of them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from remit_engine import FORM_CHECKS, CheckedEvent, Decision, Engine, MemoryState, Mode
from remit_engine.events.model import EVENT_KEYS, TOOL_KEY
from remit_engine.functions.text.patterns import Pattern
from remit_engine.functions.time import Time, read_instant
from remit_engine.plan.selection import glob_fits
from remit_proofs.counterexamples.goals import ABSENT, ANOTHER, UNKNOWN, text_in
from remit_proofs.counterexamples.rng import Rng
from remit_proofs.counterexamples.values.json import Values
from remit_proofs.counterexamples.values.patterns import text_for
from remit_proofs.plans.pair import Pair
from remit_proofs.plans.side import WITH_SCHEMAS, Side
from remit_proofs.results import Situation

MAX_STEPS = 14

START = "2030-01-15T12:00:00Z"
_UNLISTED = "other.tool"


@dataclass(eq=False)
class Step:
    """An event is never changed in place, only replaced."""

    situation: Situation
    event: dict[str, Any]
    purpose: object = None  # Why it was added, so that the same goal comes back to it.
    repeat: int = 1
    is_approved: bool = False  # Where it asks, a person says yes.
    _spelt: tuple[object, str] = (None, "")

    @property
    def text(self) -> str:
        if self._spelt[0] is not self.event:
            self._spelt = self.event, json.dumps(self.event)
        return self._spelt[1]

    @property
    def time_ns(self) -> int:
        return read_instant(self.event.get("time", START)) or 0

    def repeat_less(self, times: int) -> None:
        self.repeat = max(1, self.repeat - times)

    def move_to(self, time_ns: int) -> None:
        self.event = {**self.event, "time": str(Time(time_ns))}

    def start_new_run(self) -> None:
        self.event = {**self.event, "run_id": self.event["run_id"] + "'"}


class Binding(NamedTuple):
    """A loop's variable, and where its value comes from."""

    value: Any
    source: int
    position: int
    outer: Mapping[int, Binding]


class Trial:
    def __init__(self, pair: Pair, seed: int = 0, facts: Mapping[str, Any] | None = None) -> None:
        """`facts` are those of an earlier example. What a ruleset needs there, it tends to need for every tool."""
        self.facts = {"facts": facts} if facts else {}
        self.pair, self.rng = pair, Rng(seed)
        self.steps: list[Step] = []
        self.may_approve = False  # Whether an earlier call may go ahead by an approval.
        self.work = 0  # Events decided so far.
        self.misses: Counter[tuple[str, str]] = Counter()  # How often a clause did not write a value as wanted.
        self._states: dict[object, MemoryState] = {}
        self._judged: dict[object, tuple[CheckedEvent, Decision]] = {}

    def values(self, side: Side, situation: Situation, name: str) -> Values:
        schema = side.schemas(situation).get(name)
        default = True if name == "result" else {"type": "object"}
        return Values(schema.schema if schema else default, self.rng, self.pair.words)

    def plain_step(self, side: Side, situation: Situation, purpose: object = None) -> Step:
        kind, tool = situation
        event: dict[str, Any] = {"run_id": "r", "kind": kind}
        if kind in TOOL_KEY:
            event[TOOL_KEY[kind]] = tool or self.unlisted_name()
        for name in WITH_SCHEMAS:
            owners = [each for each in (side, *self.pair.sides) if name in each.schemas(situation)]
            if owners:
                least = self._least(owners[0], situation, name)
                if least or name in ("args", "result"):
                    event[EVENT_KEYS[name]] = least
        if kind == "usage":
            event["reported_cost_usd"] = 0
        if self.pair.needs_time:
            event["time"] = START
        return Step(situation, event, purpose)

    def _least(self, side: Side, situation: Situation, name: str) -> Any:
        values = self.values(side, situation, name)
        is_object = name != "result" and type(values.root) is dict
        return values.least({"type": "object", **values.root} if is_object else values.root)

    def unlisted_name(self) -> str:
        """One that fits up to two of the plans' globs."""
        globs = self.rng.sample(self.pair.globs, min(len(self.pair.globs), self.rng.randint(0, 2)))
        if not globs:
            return _UNLISTED
        fillers = [glob.replace("*", "other") for glob in (*globs[1:], "*")]
        names = (globs[0].replace("*", filler, 1).replace("*", "") for filler in fillers)
        return next((name for name in names if all(glob_fits(glob, name) for glob in globs)), _UNLISTED)

    def insert(self, step: Step, before: Step) -> None:
        """It goes into the same run, at the same time, with the same actor and facts."""
        step.event = step.event | {
            key: before.event[key] for key in ("run_id", "time", "actor", "facts") if key in before.event
        }
        if len(self.steps) >= MAX_STEPS:
            self.steps.remove(self.rng.choice([each for each in self.steps[:-1] if each is not before]))
        self.steps.insert(self.steps.index(before), step)

    def delay(self, step: Step, time_ns: int) -> None:
        """Moves the step, and those after it, to this time."""
        for each in self.steps[self.steps.index(step) :]:
            each.move_to(time_ns)

    def pick_item(self, items: Sequence[Any]) -> int:
        """A position in a list of constants. An item that only one plan has is the likeliest."""
        changed = [index for index, item in enumerate(items) if str(item) in self.pair.changed_literals]
        return self.rng.choice(changed if changed and not self.rng.seldom() else range(len(items)))

    def match_for(self, pattern: Pattern, value: str | None = None) -> str:
        """An alternative that only one plan has is the likeliest."""
        return text_for(pattern.source, self.rng, self.pair.changed_branches, value)

    def copy_of_steps(self) -> list[Step]:
        return [replace(step) for step in self.steps]

    def before(self, step: Step) -> list[Step]:
        return self.steps[: self.steps.index(step)]

    def frame(self, side: Side, step: Step) -> Frame:
        """The step's last repetition, as one side sees it."""
        state = MemoryState()
        history: object = id(side)
        for each in (*self.before(step), step):
            if times := each.repeat - (each is step):
                history = (history, each.text, times, each.is_approved)
                if history not in self._states:
                    self._states[history] = self._after(side, state, each, times)
                state = self._states[history]
        if (history, step.text) not in self._judged:
            trace = Engine(side.evaluator, state).trace(step.event)
            self._judged[history, step.text] = trace.event, trace.decision
            self.work += 1
        return Frame(self, side, step, *self._judged[history, step.text], {})

    def decisions(self, step: Step) -> tuple[Decision, Decision]:
        return self.frame(self.pair.old, step).decision, self.frame(self.pair.new, step).decision

    def _after(self, side: Side, before: MemoryState, step: Step, times: int) -> MemoryState:
        state = before.copy()
        engine = Engine(side.evaluator, state)
        for _ in range(times):
            decision = engine.decide(step.event)
            if step.is_approved:
                approve(engine, step.event, decision)
        self.work += times
        return state


class Frame(NamedTuple):
    """One step on one side, perhaps inside some loops."""

    trial: Trial
    side: Side
    step: Step
    ctx: CheckedEvent
    decision: Decision
    bound: Mapping[int, Binding]

    def value(self, position: int) -> Any:
        """`None` is absent."""
        self.ctx.variables = {depth: binding.value for depth, binding in self.bound.items()}
        return self.side.expressions.whole(position, as_place=True)(self.ctx)

    def is_movable(self, position: int) -> bool:
        """Whether other events could give the expression another value."""
        op, tools, _ = self.side.nodes[position]
        if op == "hidden" and self.step.situation.tool in tools:
            return False
        traits = self.side.expressions.traits[position]
        sources = (self.bound[depth].source for depth in traits.variables)
        return traits.event or traits.state or not all(map(self.side.is_constant, sources))

    @property
    def is_malformed(self) -> bool:
        return _is_malformed(self.ctx)

    def put(self, name: str, goal: Any) -> None:
        """Changes what a name gives, unless that would make the event malformed."""
        event, kind = self.step.event, self.step.situation.kind
        if name == "content":
            key = "purpose" if kind == "tool_call" else "content"
            value = self._text(goal, event.get(key))
        elif name in ("tool", "source") and kind in TOOL_KEY and self.step.situation.tool is None:
            key, value = TOOL_KEY[kind], text_in(goal) or self.trial.unlisted_name()
            if any(value in side.plan.tools for side in self.trial.pair.sides):
                return
        elif name in EVENT_KEYS and name not in ("kind", "source"):
            key, values = EVENT_KEYS[name], self.trial.values(self.side, self.step.situation, name)
            value = values.satisfying(goal, event.get(key), values.root if name in WITH_SCHEMAS else {})
        else:
            return
        changed = with_key(event, key, value)
        if self.is_malformed or not _is_malformed(self.side.evaluator.read(changed)):
            self.step.event = changed

    def _text(self, goal: Any, present: str | None) -> str | None:
        if goal is ABSENT or (goal is ANOTHER and present and self.trial.rng.half_the_time()):
            return None
        values = Values({"type": "string"}, self.trial.rng, self.trial.pair.words)
        made = values.satisfying(
            goal if goal is UNKNOWN or text_in(goal) is None else text_in(goal), present or "a", values.root
        )
        return made if type(made) is str else None

    def put_score(self, name: str, value: Any) -> None:
        scores = with_key(self.step.event.get("scores", {}), name, value)
        self.step.event = with_key(self.step.event, "scores", scores or None)


def approve(engine: Engine, event: Mapping[str, Any], decision: Decision) -> None:
    """If the decision asks, whoever it names says yes."""
    if decision.ticket is not None:
        engine.decide(event, Mode(approves=decision.ticket, named=True))


def with_key(owner: Mapping[str, Any], key: str, value: Any) -> dict[str, Any]:
    """A copy with the key set, or left out if the value is `None`."""
    return {name: item for name, item in {**owner, key: value}.items() if name != key or item is not None}


def _is_malformed(ctx: CheckedEvent) -> bool:
    return ctx.fault is not None and ctx.fault.finding.rule in FORM_CHECKS
