"""Permits and receipts. A record knows only its newest permit, by digest, and being consumed is a status of the record.

So a new permit voids the old, and a call is consumed at most once however many permits it had.
"""

from __future__ import annotations

import os
from hashlib import sha256
from typing import Any

from remit.gate import runs
from remit.gate.clock import MINUTE
from remit.gate.errors import Invalid
from remit.gate.records.model import OUTCOMES, Record
from remit.gate.settings import Settings
from remit.gate.stores.base import Transaction
from remit_engine import readable, run_scope

PERMIT_LIFE = 5 * MINUTE
PERMIT_WINDOW = 15 * MINUTE
"""How long after a call was allowed or approved it can still get a permit."""

MAX_DIGEST_CHARACTERS = 256
MAX_NOTE_CHARACTERS = 2_000
"""Of a receipt's summary, or an incident's note."""


def new_token() -> str:
    return os.urandom(32).hex()


def token_digest(token: str) -> str:
    return sha256(readable(token).encode()).hexdigest()


def why_no_permit(record: Record, settings: Settings, now: int) -> str | None:
    """The reason, if the call cannot get a permit now."""
    if record.status == "consumed":
        return "consumed"
    if record.kind != "tool_call" or record.status not in ("allowed", "approved") or settings.mode != "enforce":
        return "not_allowed"
    return _lapsed(record, settings) or ("expired" if now >= record.since + PERMIT_WINDOW else None)


def why_not_consumed(tx: Transaction, record: Record, settings: Settings, permit: str, binding: str) -> str | None:
    """The reason, if the permit does not let the call run now."""
    if record.permit is None or record.permit["digest"] != token_digest(permit):
        return "unknown_permit"
    if binding != record.content.digests.binding:
        return "mismatch"
    if record.status == "consumed":
        return "consumed"
    if tx.now >= record.permit["until"]:
        return "expired"
    return _lapsed(record, settings) or ("stale" if _is_stale(tx, record) else None)


def still_stands(tx: Transaction, record: Record, settings: Settings) -> bool:
    """For a host without permits: whether the decision still answers for a call that has yet to run."""
    if record.outcome is not None or _lapsed(record, settings):
        return False
    if not record:
        return record.at(tx.now).status == "pending"
    return tx.now < record.since + PERMIT_WINDOW and not _is_stale(tx, record)


def _is_stale(tx: Transaction, record: Record) -> bool:
    if record.run_id is None or record.basis is None:
        return False  # It was only observed.
    return runs.is_stale(tx.get(run_scope(record.run_id)), record.basis)


def _lapsed(record: Record, settings: Settings) -> str | None:
    if settings.paused:
        return "paused"
    return "changed" if record.epoch != settings.epoch or record.plan != settings.plan.digest else None


def masked_note(text: object, name: str) -> str:
    from remit.masking import mask_secrets

    if not isinstance(text, str) or len(text) > MAX_NOTE_CHARACTERS:
        raise Invalid(f"`{name}` must be text of at most {MAX_NOTE_CHARACTERS} characters")
    return str(mask_secrets(readable(text))[0])


def check_outcome(outcome: str) -> None:
    if outcome not in OUTCOMES:
        raise Invalid(f"what came of a call is one of {', '.join(OUTCOMES)}")


def read_receipt(status: str, result_digest: str, summary: str) -> dict[str, Any]:
    """A receipt as it is stored."""
    check_outcome(status)
    if not isinstance(result_digest, str) or len(result_digest) > MAX_DIGEST_CHARACTERS:
        raise Invalid(f"`result_digest` must be text of at most {MAX_DIGEST_CHARACTERS} characters")
    return {"status": status, "result_digest": readable(result_digest), "summary": masked_note(summary, "summary")}
