"""The routes of an agent and its executor. Each key reaches only its own agent."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from remit.gate.errors import GateError
from remit.server.accounts.roles import Role
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.routing import Call, Routes
from remit.unreadable import RunIdScanner

routes = Routes()
_AGENT, _EXECUTOR = (Role.AGENT,), (Role.EXECUTOR,)


async def _lose_runs(call: Call, scanner: RunIdScanner) -> None:
    """A report that was too large or too broken to read must not count as "nothing happened".

    The gate refuses each stand-in too, for want of an `event_id`, and so makes its run's marks unknown.
    """
    if call.caller.role == Role.EXECUTOR or scanner.report:
        for run_id in scanner.run_ids():
            with suppress(GateError):
                await call.batches.decide(call.caller, {"run_id": run_id})


_TAKES_EVENT: dict[str, Any] = {"takes": shapes.EVENT, "max_bytes": LARGE_BODY_BYTES, "on_refused_body": _lose_runs}


@routes.add("POST /v1/runtime/events", _AGENT, gives=shapes.DECISION, **_TAKES_EVENT)
async def send_event(call: Call) -> dict[str, Any]:
    """Decide an event.

    Sent again, it gives the same decision with its present status; other content under its `event_id` is a conflict.
    An agent may not send `time`, `actor`, `facts` or `scores`.
    """
    return (await call.batches.decide(call.caller, call.body)).to_dict()


@routes.add("GET /v1/runtime/decisions/{id}", _AGENT, gives=shapes.DECISION)
def get_own_decision(call: Call) -> dict[str, Any]:
    """Read a decision, with its present status."""
    return call.agents.gate(call.caller.id, call.caller).get(call.id).to_dict()


@routes.add("POST /v1/runtime/decisions/{id}/permit", _AGENT, gives=shapes.PERMIT)
async def get_permit(call: Call) -> dict[str, Any]:
    """Get a permit for an allowed or approved call.

    It lasts five minutes, and voids any earlier one.
    """
    return {"permit": await call.on_own_gate(lambda gate: gate.permit(call.id))}


@routes.add(
    "POST /v1/executor/consume", _EXECUTOR, takes=shapes.CALL, gives=shapes.DECISION, max_bytes=LARGE_BODY_BYTES
)
async def consume(call: Call) -> dict[str, Any]:
    """Spend a permit on exactly this call.

    Run the tool only on a 200. The answer's `id` is the receipt's `decision_id`.
    """
    return (await call.on_own_gate(lambda gate: gate.consume(**call.body))).to_dict()


@routes.add("POST /v1/executor/receipt", _EXECUTOR, takes=shapes.RECEIPT, gives=shapes.DECISION)
async def send_receipt(call: Call) -> dict[str, Any]:
    """Say what came of a consumed call.

    The same receipt may be sent again; another is a conflict.
    """
    receipt = [call.body.get(key) or "" for key in ("decision_id", "status", "result_digest", "summary")]
    return (await call.on_own_gate(lambda gate: gate.receipt(*receipt))).to_dict()


@routes.add("POST /v1/executor/runs", _EXECUTOR, takes=shapes.RUN, gives=shapes.DONE)
async def open_run(call: Call) -> dict[str, Any]:
    """Vouch for a run's user.

    Vouching again with another `actor` or other `facts` makes the run's earlier calls stale.
    """
    await call.on_own_gate(lambda gate: gate.vouch(**call.body))
    return {"ok": True}


@routes.add("POST /v1/executor/events", _EXECUTOR, gives=shapes.DECISION, **_TAKES_EVENT)
async def send_report(call: Call) -> dict[str, Any]:
    """Decide a report that the executor vouches for."""
    return await send_event(call)
