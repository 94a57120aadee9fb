"""The routes that let an adapter use a server as it would a local gate. Each key reaches only its own agent."""

from __future__ import annotations

from typing import Any

from remit.server.accounts.roles import Role
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.routing import Call, Routes

routes = Routes()
_AGENT, _EXECUTOR = (Role.AGENT,), (Role.EXECUTOR,)


@routes.add("POST /v1/runtime/proposals", _AGENT, takes=shapes.EVENT, gives=shapes.DECISION, max_bytes=LARGE_BODY_BYTES)
def propose(call: Call) -> dict[str, Any]:
    """Decide a call whose `event_id` is a model's call id, which may come again in a run.

    The same call gives the same decision while it waits, or could still be consumed. After that it is a new call.
    Consume its permit with the answer's `event_id`.
    """
    return call.agents.gate(call.caller.id, call.caller).propose(call.body).to_dict()


@routes.add("POST /v1/runtime/proposals/latest", _AGENT, takes=shapes.CALL_ID, gives=shapes.PROPOSAL)
def latest_proposal(call: Call) -> dict[str, Any]:
    """Read the latest decision under a model's call id, if there is one."""
    record = call.agents.gate(call.caller.id, call.caller).proposed(**call.body)
    return {"tool": None, "decision": None} if record is None else {"tool": record.tool, "decision": record.to_dict()}


@routes.add("POST /v1/runtime/decisions/{id}/withdraw", _AGENT, gives=shapes.DECISION)
async def withdraw(call: Call) -> dict[str, Any]:
    """Take a waiting event out of the approval queue. It is then `expired`."""
    return (await call.on_own_gate(lambda gate: gate.withdraw(call.id))).to_dict()


@routes.add(
    "POST /v1/executor/preview", _EXECUTOR, takes=shapes.TRIAL_EVENT, gives=shapes.ANSWER, max_bytes=LARGE_BODY_BYTES
)
def preview_event(call: Call) -> dict[str, Any]:
    """See what an event would get. Nothing is recorded or charged."""
    return call.agents.gate(call.caller.id, call.caller).preview(call.body).to_dict()


@routes.add("POST /v1/executor/lost", _EXECUTOR, takes=shapes.RUN_ID, gives=shapes.DONE)
async def lose_run(call: Call) -> dict[str, Any]:
    """Say that one of a run's reports could not be sent, which makes its marks unknown."""
    await call.on_own_gate(lambda gate: gate.lose(**call.body))
    return {"ok": True}


@routes.add("POST /v1/executor/rules", _EXECUTOR, takes=shapes.KNOWN_PLAN, gives=shapes.RULES)
def get_rules(call: Call) -> dict[str, Any]:
    """Read the agent's mode and plan. The plan is null if its digest is `unless`."""
    settings = call.agents.gate(call.caller.id, call.caller).settings()
    plan = None if settings.plan.digest == call.body.get("unless") else settings.plan.to_json()
    return {"agent": call.caller.id, "mode": settings.mode, "plan": plan}
