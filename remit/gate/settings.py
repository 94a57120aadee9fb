"""How one agent's events are decided. A host's gate is given these once; a server's gates read them from the store."""

from __future__ import annotations

import json
from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.errors import Invalid
from remit_engine import Bounds, Checker, Evaluator, EventError, Plan, Schema, read_key, readable

MAX_NAME_CHARACTERS = 512
"""Of an agent's, a person's or an event's name or id."""

MAX_NOTE_CHARACTERS = 2_000
"""Of a receipt's summary, or a person's note."""


class GateMode(StrEnum):
    ENFORCE = "enforce"
    OBSERVE = "observe"


class Quota(NamedTuple):
    """How often an agent may ask a model for a score. Failures count."""

    day: int = 30  # By the UTC calendar.
    minute: int = 5


class Settings(NamedTuple):
    plan: Plan
    evaluator: Evaluator
    mode: GateMode
    defaults: Mapping[str, Any]  # `actor` and `facts`, for events that have none.
    purpose: str
    quota: Quota | None  # `None` while scoring is off.
    hold_asks: bool = False  # Whether a waiting call's amounts count against other calls.
    needs_time: bool = True  # `Plan.needs_time`, which is slow to ask.
    paused: bool = False
    epoch: int = 0  # It goes up with each revision and each change of pause, which voids what was allowed before.


def check_mode(mode: str) -> GateMode:
    if mode not in list(GateMode):
        raise Invalid(f"`mode` is one of {', '.join(GateMode)}")
    return GateMode(mode)


def check_name(name: object, what: str) -> str:
    if not (type(name) is str and name.strip() and name.isprintable() and len(name) <= MAX_NAME_CHARACTERS):
        raise Invalid(f"{what} must be one line of 1 to {MAX_NAME_CHARACTERS} printable characters")
    return name


def name_key(name: str) -> str:
    """The same for two spellings of one person's, group's or agent's name."""
    import unicodedata

    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def masked_note(text: object, name: str) -> str:
    from remit.masking import mask_secrets

    if not isinstance(text, str) or len(text) > MAX_NOTE_CHARACTERS:
        raise Invalid(f"`{name}` must be text of at most {MAX_NOTE_CHARACTERS} characters")
    return text and str(mask_secrets(readable(text))[0])


def check_agent(name: object) -> str:
    if name == ADMINISTRATION:
        raise Invalid(f"no agent can be named {ADMINISTRATION}")
    return check_name(name, "an agent's name")


def check_defaults(plan: Plan, actor: object, facts: object) -> dict[str, Any]:
    """Copies of those of `actor` and `facts` that are given, once they are known to fit the plan's schemas."""
    defaults = {}
    for key, value, schema in (("actor", actor, plan.actor), ("facts", facts, plan.facts)):
        if value is not None:
            defaults[key] = _checked(key, value, None if schema is None else plan.schemas[schema])
    return defaults


def _checked(key: str, value: object, schema: Schema | None) -> Any:
    try:
        value = read_key("tool_call", key, value, Bounds())
    except EventError as error:
        raise Invalid(str(error)) from None
    if schema is not None and not (checker := Checker(schema)).fits(value):
        raise Invalid(f"`{key}` does not fit the catalogue's schema: {checker.complaint(value)}")
    return json.loads(json.dumps(value))
