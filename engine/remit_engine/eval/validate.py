"""Steps 1 to 4 of a decision: the event's form, its tool, the permissions and the schemas. None reads the state.

Every step runs even after a denial, because the state must still be updated with whatever could be read. Only the first
denial is reported.
"""

from __future__ import annotations

from typing import Any

from remit_engine.decision import EngineRule
from remit_engine.eval.clauses.findings import engine_finding
from remit_engine.eval.program import CheckedEvent, Program, Programs
from remit_engine.events.json import Bounds, is_flat, is_surely_plain
from remit_engine.events.model import KEYS, TOOL_KEY, UNREADABLE, EventError, read_key, required_keys
from remit_engine.events.schemas import Checker
from remit_engine.functions.time import Time, read_instant
from remit_engine.plan.model import KINDS, Plan
from remit_engine.unknown import Unknown, any_of

_NO_RUN = Program("")
HISTORY_LOST = Program("")
"""For an event of a known kind that no rule can be run on. Its fields are only what is known of it."""
HISTORY_LOST.uses_state, HISTORY_LOST.is_simple = True, False

_MISFIT = Unknown("it does not fit its schema")
_NOTHING: dict[str, Any] = {}


def _refuse(ctx: CheckedEvent, rule: EngineRule, message: str, unknown: Unknown | None = None) -> None:
    if ctx.fault is None:
        ctx.fault = engine_finding(rule, "deny", message, unknown)


def _note_missing(ctx: CheckedEvent, key: str) -> None:
    """If the event has a fault, record that the cause is the lack of this key."""
    ctx.fault = ctx.fault and ctx.fault._replace(missing_key=key)


def _unread(message: str, event: object) -> CheckedEvent:
    """For an event whose run or kind cannot be told, so that it has no state to update."""
    ctx = CheckedEvent()
    ctx.program, ctx.sent = _NO_RUN, {}
    if type(event) is dict:
        for key, value in event.items():
            if type(key) is str and key == "event_id" and type(value) is str and value.isprintable():
                ctx.sent[key] = value
    ctx.fields = ctx.sent
    _refuse(ctx, EngineRule.EVENT, message)
    return ctx


def _lost(ctx: CheckedEvent, event: dict[Any, Any]) -> CheckedEvent:
    known = {key: value for key, value in event.items() if type(key) is str and type(value) in (str, int, float)}
    ctx.program = HISTORY_LOST
    ctx.fields = {key: known[key] for key in ("kind", "run_id", "tool", "source") if type(known.get(key)) is str}
    if (instant := read_instant(known.get("time"))) is not None:
        ctx.fields["time"] = Time(instant)
    return ctx


class EventValidator:
    def __init__(self, plan: Plan, programs: Programs) -> None:
        self._programs = programs
        self._calls = programs.listed["tool_call"]
        self._bounds = bounds = Bounds(**plan.bounds)
        self._depth, self._room, self._integer = bounds.depth, bounds.room, bounds.integer
        self._required = required_keys(plan)

    def read(self, event: object) -> CheckedEvent:
        """Never raises. An event with nothing wrong and nothing to mend, as nearly all are, is not even copied."""
        try:
            if type(event) is not dict:
                return self._read_by_key(event)
            if not (is_flat(event) or is_surely_plain(event, self._depth, self._room, self._integer)):
                return self._read_by_key(event)
            program = self._calls.get(event.get("tool")) or self._program_for(event)
            if not program.is_usual(event):
                return self._read_by_key(event)
            ctx = CheckedEvent()
            ctx.program = program
            if "time" in event:
                instant = read_instant(event["time"])
                if instant is None:
                    return self._read_by_key(event)
                event = {**event, "time": Time(instant)}
            ctx.sent = ctx.fields = event
            if program.needs_more:
                for key, fill, if_absent in program.fillers:
                    if (value := event.get(key, if_absent)) is not None:
                        ctx.fields = {**ctx.fields, key: fill(value)}
                _check_tool(ctx, program)
        except Exception:
            return self._read_by_key(event)
        return ctx

    def _program_for(self, event: dict[str, Any]) -> Program:
        kind = event["kind"]
        name = event.get(TOOL_KEY.get(kind, ""))
        if (program := self._programs.listed[kind].get(name)) is not None:
            return program
        is_usual = type(name) is str or (name is None and kind != "tool_call")
        return self._programs.find(kind, name) if is_usual else _NO_RUN

    def _read_by_key(self, event: object) -> CheckedEvent:
        kind = None
        try:
            if type(event) is not dict:
                return _unread("an event must be a JSON object", event)
            kind = event.get("kind")
            if type(kind) is not str or kind not in KINDS:
                return _unread(f"the event needs `kind`, which is one of {', '.join(KINDS)}", event)
            if type(event.get("run_id")) is not str:
                return _lost(_unread("the event needs `run_id`, which is a string", event), event)
            ctx = CheckedEvent()
            ctx.sent = ctx.fields = sent = self._read_keys(ctx, kind, event)
            if type(sent["run_id"]) is Unknown:
                return _lost(_unread("`run_id` is too long", event), event)
            for key, checker in self._programs.host_schemas:
                was_sound = ctx.fault is None
                _conform(ctx, key, sent.get(key, _NOTHING), checker, EngineRule.EVENT)
                if was_sound and key not in sent:
                    _note_missing(ctx, key)
            ctx.program = program = self._programs.find(kind, sent.get(TOOL_KEY.get(kind, "")))
            _check_tool(ctx, program)
            if program.is_call:
                _conform(ctx, "arguments", sent.get("arguments", _NOTHING), program.arguments, EngineRule.ARGUMENTS)
            else:
                # The call has already run, so arguments that do not fit are unknown but no fault.
                _conform(ctx, "arguments", sent.get("arguments"), program.arguments, None)
                # Nor is an error held to the schema of a success.
                rule = None if sent.get("failed") is True else EngineRule.RESULT
                _conform(ctx, "result", sent.get("result"), program.result, rule)
        except Exception as error:
            ctx = _unread(f"the event could not be read ({type(error).__name__})", None)
            if type(event) is dict and type(kind) is str and kind in KINDS:
                _lost(ctx, event)
        return ctx

    def _read_keys(self, ctx: CheckedEvent, kind: str, event: dict[Any, Any]) -> dict[str, Any]:
        sent: dict[str, Any] = {}
        for key, value in event.items():
            try:
                if value is not None:
                    sent[key] = read_key(kind, key, value, self._bounds)
            except EventError as error:
                _refuse(ctx, EngineRule.EVENT, str(error))
                if key in KEYS[kind]:
                    sent[key] = UNREADABLE
        for key, reason in self._required[kind].items():
            if key not in sent:
                if ctx.fault is None:
                    _refuse(ctx, EngineRule.EVENT, reason)
                    _note_missing(ctx, key)
                sent[key] = UNREADABLE
        return sent


def _check_tool(ctx: CheckedEvent, program: Program) -> None:
    """Steps 2 and 3."""
    if ctx.fault is None and program.unlisted is not None and program.unlisted.finding.action == "deny":
        ctx.fault = program.unlisted
    for permission in program.permissions:
        granted = any_of([condition(ctx) for condition in permission.conditions])
        if granted is not True:
            reason = "no condition of its grant holds" if permission.conditions else "no `grant` names it"
            message = f"the permission `{permission.name}` is not granted: {reason}"
            _refuse(ctx, EngineRule.PERMISSION, message, granted if isinstance(granted, Unknown) else None)


def _conform(ctx: CheckedEvent, key: str, value: Any, checker: Checker | None, rule: EngineRule | None) -> None:
    """Let rules see the value with its defaults, or as unknown if it does not fit."""
    if checker is None or value is None or type(value) is Unknown:
        return
    if not checker.fits(value):
        if rule is not None:
            _refuse(ctx, rule, f"`{key}` does not fit its schema: {checker.complaint(value)}")
        ctx.fields = {**ctx.fields, key: _MISFIT}
    elif checker.fill:
        ctx.fields = {**ctx.fields, key: checker.fill(value)}
