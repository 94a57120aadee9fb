"""The routes that check rules without saving them, as the console's editor does while someone types."""

from __future__ import annotations

from typing import Any

from remit.server.accounts.roles import ADMINS, OWNERS
from remit.server.agents import plans
from remit.server.agents.baseline import Baseline
from remit.server.agents.model import Profile
from remit.server.agents.trial import try_event
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.routing import Call, Routes
from remit.server.routes.agents import changed_draft
from remit.server.routes.revisions import baseline_entry

routes = Routes()


@routes.add("POST /platform/drafts", OWNERS, takes=shapes.DRAFT, gives=shapes.REVIEW, max_bytes=LARGE_BODY_BYTES)
def review_draft(call: Call) -> dict[str, Any]:
    """Check a plan or sources under the baseline, and perhaps try an event.

    With `agent`, what is left out is as in its live revision, and the event meets its state; otherwise the state is
    empty. It saves nothing. Compile errors come as a 400, with `diagnostics`.
    """
    agent, rules = call.agents.get(call.body["agent"], call.caller) if "agent" in call.body else (None, None)
    draft = changed_draft(call, Profile("") if agent is None else agent.profile, rules)
    review = {
        "digest": draft.plan.digest,
        "tools": list(draft.plan.tools),
        "warnings": call.agents.warnings(draft, call.caller.id if agent is None else agent.owner),
        "diagnostics": plans.warnings_on(draft.rules),
    }
    if "event" not in call.body:
        return review
    decision, refused = try_event(call.agents.store, draft, agent, call.caller, call.body["event"])
    return {**review, "decision": decision.to_dict(), "refused": refused}


@routes.add(
    "POST /platform/baseline/check", ADMINS, takes=shapes.NEW_BASELINE, gives=shapes.DONE, max_bytes=LARGE_BODY_BYTES
)
def check_baseline(call: Call) -> dict[str, Any]:
    """Check a baseline for the mistakes that show without an agent's tools.

    It saves nothing. Compile errors come as a 400, with `diagnostics`.
    """
    Baseline(call.body["sources"], baseline_entry(call)).check()
    return {"ok": True}
