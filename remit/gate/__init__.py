"""The gate: the engine with a clock, a store, approvals, permits and an audit trail."""

from remit.gate.errors import Conflict, Forbidden, GateError, Invalid, NotFound, Refused, StoreError, Unauthorized
from remit.gate.gate import Gate
from remit.gate.records.model import Record
from remit.gate.records.query import Page, Query
from remit.gate.records.status import Status
from remit.gate.settings import Quota
from remit.gate.stores import open_database, open_store

__all__ = [
    "Conflict",
    "Forbidden",
    "Gate",
    "GateError",
    "Invalid",
    "NotFound",
    "Page",
    "Query",
    "Quota",
    "Record",
    "Refused",
    "Status",
    "StoreError",
    "Unauthorized",
    "open_database",
    "open_store",
]
