"""Runs a compiled plan over events, with no I/O: no file, socket, clock, random number, environment or thread.

This module is the list of all that a host may import. A hook pays for its imports on every tool call, so names that
need a library which most plans do not use are imported on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from remit_engine import numbers
from remit_engine.canonical import compact
from remit_engine.carry_over import Layout, StateReset, doubt_missing, layout_for, state_resets
from remit_engine.decision import (
    FORM_CHECKS,
    STRICTNESS,
    Decision,
    EngineRule,
    Finding,
    Quorum,
    Redaction,
    Ticket,
    Verdict,
    Waived,
    refusal,
)
from remit_engine.engine import Engine
from remit_engine.eval.context import EvalContext
from remit_engine.eval.evaluator import FIRST_TIME, Evaluator, Mode
from remit_engine.eval.expressions import Expressions
from remit_engine.eval.program import CheckedEvent
from remit_engine.events.json import Bounds, NotPlain, is_surely_plain, plain, readable
from remit_engine.events.model import KEYS, TOOL_KEY, EventError, parse_event, read_key
from remit_engine.events.schemas import DRAFT, Checker, map_schemas
from remit_engine.explain import ExplainedClause, Part
from remit_engine.functions import kinds
from remit_engine.functions.equality import Tuple
from remit_engine.functions.registry import load_operators, read_as
from remit_engine.functions.text.strings import text_of
from remit_engine.functions.time import SECOND, Time, read_instant
from remit_engine.numbers import Exact
from remit_engine.origins.sightings import REPORTS_SEARCHED, Sighting, sightings, spelling_of, where_seen
from remit_engine.plan.describe import shorten
from remit_engine.plan.digest import digest_of
from remit_engine.plan.file import PlanError
from remit_engine.plan.fingerprint import essentials, fingerprint
from remit_engine.plan.model import (
    EFFECTS,
    KINDS,
    Action,
    Clause,
    Limit,
    Mark,
    Node,
    Objection,
    Plan,
    Redact,
    Remember,
    Rule,
    Schema,
    Score,
    Waiver,
    expressions_of,
    position_of,
)
from remit_engine.plan.selection import is_waivable, selects
from remit_engine.redaction.find import pointer
from remit_engine.redaction.mask import MASK, mask
from remit_engine.state import cells
from remit_engine.state.cells import (
    COUNTER,
    LASTING,
    LOST,
    MEMORY_CELLS,
    ORIGIN_CELLS,
    RUN,
    TALLY,
    Cells,
    Changes,
    Overlay,
    State,
    digest,
    from_json,
    merge_changes,
    run_scope,
    to_json,
)
from remit_engine.state.expiry import expires_at
from remit_engine.state.in_memory import MemoryState, MutableState, StateError
from remit_engine.state.lasting.admin import EVERY_KEY, LastingEntry, LastingMemory
from remit_engine.state.lasting.versions import is_outdated, versions_of
from remit_engine.state.reads import Address, ReadLog, memory_written
from remit_engine.trace import Effect, Trace
from remit_engine.unknown import Unknown
from remit_engine.unmet import Unmet, UnmetTest, unmet_tests, unvouched_values

if TYPE_CHECKING:
    from remit_engine.functions.text.patterns import Pattern, compile_pattern, finder
    from remit_engine.functions.text.programs import SEARCH, Span, sieve
    from remit_engine.functions.text.unicode import normalise

__all__ = [
    "COUNTER",
    "DRAFT",
    "EFFECTS",
    "EVERY_KEY",
    "FIRST_TIME",
    "FORM_CHECKS",
    "KEYS",
    "KINDS",
    "LASTING",
    "LOST",
    "MASK",
    "MEMORY_CELLS",
    "ORIGIN_CELLS",
    "REPORTS_SEARCHED",
    "RUN",
    "SEARCH",
    "SECOND",
    "STRICTNESS",
    "TALLY",
    "TOOL_KEY",
    "Action",
    "Address",
    "Bounds",
    "Cells",
    "Changes",
    "CheckedEvent",
    "Checker",
    "Clause",
    "Decision",
    "Effect",
    "Engine",
    "EngineRule",
    "EvalContext",
    "Evaluator",
    "EventError",
    "Exact",
    "ExplainedClause",
    "Expressions",
    "Finding",
    "LastingEntry",
    "LastingMemory",
    "Layout",
    "Limit",
    "Mark",
    "MemoryState",
    "Mode",
    "MutableState",
    "Node",
    "NotPlain",
    "Objection",
    "Overlay",
    "Part",
    "Pattern",
    "Plan",
    "PlanError",
    "Quorum",
    "ReadLog",
    "Redact",
    "Redaction",
    "Remember",
    "Rule",
    "Schema",
    "Score",
    "Sighting",
    "Span",
    "State",
    "StateError",
    "StateReset",
    "Ticket",
    "Time",
    "Trace",
    "Tuple",
    "Unknown",
    "Unmet",
    "UnmetTest",
    "Verdict",
    "Waived",
    "Waiver",
    "cells",
    "compact",
    "compile_pattern",
    "digest",
    "digest_of",
    "doubt_missing",
    "essentials",
    "expires_at",
    "expressions_of",
    "finder",
    "fingerprint",
    "from_json",
    "is_outdated",
    "is_surely_plain",
    "is_waivable",
    "kinds",
    "layout_for",
    "load_operators",
    "map_schemas",
    "mask",
    "memory_written",
    "merge_changes",
    "normalise",
    "numbers",
    "parse_event",
    "plain",
    "pointer",
    "position_of",
    "read_as",
    "read_instant",
    "read_key",
    "readable",
    "refusal",
    "run_scope",
    "selects",
    "shorten",
    "sieve",
    "sightings",
    "spelling_of",
    "state_resets",
    "text_of",
    "to_json",
    "unmet_tests",
    "unvouched_values",
    "versions_of",
    "where_seen",
]

_ON_FIRST_USE = {
    "SEARCH": "remit_engine.functions.text.programs",
    "Span": "remit_engine.functions.text.programs",
    "sieve": "remit_engine.functions.text.programs",
    "Pattern": "remit_engine.functions.text.patterns",
    "compile_pattern": "remit_engine.functions.text.patterns",
    "finder": "remit_engine.functions.text.patterns",
    "normalise": "remit_engine.functions.text.unicode",
}

if not TYPE_CHECKING:  # Or a type checker would accept any misspelt name.

    def __getattr__(name: str) -> Any:
        if name not in _ON_FIRST_USE:
            raise AttributeError(f"module 'remit_engine' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(_ON_FIRST_USE[name]), name)
        return value
