"""Where in its run an asked call's doubtful values were seen. It reads only what the records keep, which is masked."""

from __future__ import annotations

from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple

from remit.gate.judging import judge
from remit.gate.records.model import Record
from remit.gate.records.query import Query
from remit.gate.settings import Settings
from remit.gate.stores.base import Store, Transaction
from remit_engine import FIRST_TIME, MASK, REPORTS_SEARCHED, Trace, shorten, spelling_of, unvouched_values, where_seen

_MAX_VALUES = 10
_VALUE_CHARACTERS = 100
_VALUE_WORDS = 4


class Provenance(NamedTuple):
    value: str
    seen: str  # Such as "only in the result of `web.fetch`, event e4".


def doubtful_values(tx: Transaction, settings: Settings, record: Record) -> list[Any]:
    """Those to which a rule objects because they came from no origin that it trusts."""
    if record.kind != "tool_call" or not record.findings or all(node.op != "from" for node in settings.plan.nodes):
        return []
    judged = judge(tx, settings, record.event, {}, FIRST_TIME)
    trace = Trace(judged.ctx, FIRST_TIME, judged.decision, judged.changes)
    values = unvouched_values(judged.current.evaluator.expressions, trace)
    return [value for value in values if MASK not in spelling_of(value)][:_MAX_VALUES]


def short_arguments(record: Record) -> list[Any]:
    """The numbers and short strings among a call's arguments. A long text is the agent's own, and was seen nowhere."""
    arguments = record.event.get("arguments") if record.kind == "tool_call" and record.run_id is not None else None
    given = arguments.values() if isinstance(arguments, dict) else ()
    items = (item for value in given for item in (value if isinstance(value, list) else [value]))
    values = (Decimal(repr(item)) if type(item) is float else item for item in items if type(item) in (str, int, float))
    spelt = {spelling_of(value): value for value in values}
    short = (value for text, value in spelt.items() if 0 < len(text.split()) <= _VALUE_WORDS and MASK not in text)
    return [*islice((value for value in short if len(spelling_of(value)) <= _VALUE_CHARACTERS), _MAX_VALUES)]


def provenance(store: Store, record: Record, values: list[Any]) -> list[Provenance]:
    query = Query(agents=[record.agent], run_id=record.run_id, kinds=["input", "context"], until=record.time + 1)
    reports = [each.event for each in islice(store.records(query), REPORTS_SEARCHED * bool(values))][::-1]
    return [Provenance(shorten(spelling_of(value), _VALUE_CHARACTERS), where_seen(value, reports)) for value in values]
