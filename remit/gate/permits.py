"""Permits and receipts. A record knows only its newest permit, by digest, and being consumed is a status of the record.

So a new permit voids the old, and a call is consumed at most once however many permits it had.
"""

from __future__ import annotations

import os
from hashlib import sha256

from remit.gate import runs
from remit.gate.errors import Invalid, Reason
from remit.gate.records.model import PERMIT_WINDOW, Receipt, Record
from remit.gate.records.status import REPORTED_OUTCOMES, Outcome, Status
from remit.gate.settings import GateMode, Settings, masked_note
from remit.gate.stores.base import Transaction
from remit_engine import readable, run_scope

MAX_DIGEST_CHARACTERS = 256


def new_token() -> str:
    return os.urandom(32).hex()


def token_digest(token: str) -> str:
    return sha256(readable(token).encode()).hexdigest()


def why_no_permit(record: Record, settings: Settings, now: int) -> Reason | None:
    """The reason, if the call cannot get a permit now."""
    if record.status is Status.CONSUMED:
        return Reason.CONSUMED
    if not record.awaits_use or settings.mode is not GateMode.ENFORCE:
        return Reason.NOT_ALLOWED
    return _why_void(record, settings) or (Reason.EXPIRED if now >= record.since + PERMIT_WINDOW else None)


def why_not_consumed(tx: Transaction, record: Record, settings: Settings, permit: str, binding: str) -> Reason | None:
    """The reason, if the permit does not let the call run now."""
    if record.permit is None or record.permit.digest != token_digest(permit):
        return Reason.UNKNOWN_PERMIT
    digests = record.content.digests
    if digests is not None and binding != digests.binding:
        return Reason.MISMATCH
    if record.status is Status.CONSUMED:
        return Reason.CONSUMED
    if digests is None or tx.now >= record.permit.until:
        return Reason.EXPIRED
    return _why_void(record, settings) or (Reason.STALE if _is_stale(tx, record) else None)


def still_stands(tx: Transaction, record: Record, settings: Settings) -> bool:
    """For a host without permits: whether the decision still answers for a call that has yet to run."""
    if record.outcome is not None or _why_void(record, settings):
        return False
    if not record:
        return record.at(tx.now).status is Status.PENDING
    return tx.now < record.since + PERMIT_WINDOW and not _is_stale(tx, record)


def _is_stale(tx: Transaction, record: Record) -> bool:
    if record.run_id is None or record.read_set is None:
        return False  # It was only observed.
    return runs.is_stale(tx, run_scope(record.run_id), record.read_set)


def _why_void(record: Record, settings: Settings) -> Reason | None:
    if settings.paused:
        return Reason.PAUSED
    return Reason.CHANGED if record.epoch != settings.epoch or record.plan != settings.plan.digest else None


def check_outcome(outcome: str) -> Outcome:
    if outcome not in REPORTED_OUTCOMES:
        raise Invalid(f"what came of a call is one of {', '.join(REPORTED_OUTCOMES)}")
    return Outcome(outcome)


def read_receipt(status: str, result_digest: str, summary: str) -> Receipt:
    outcome = check_outcome(status)
    if not isinstance(result_digest, str) or len(result_digest) > MAX_DIGEST_CHARACTERS:
        raise Invalid(f"`result_digest` must be text of at most {MAX_DIGEST_CHARACTERS} characters")
    return Receipt(outcome.value, readable(result_digest), masked_note(summary, "summary"))
