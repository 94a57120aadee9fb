"""The routes for an agent's revisions, and for the baseline under all of them."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from remit.gate.clock import spell_time
from remit.server.accounts.roles import ADMINS, AGENT_READERS, OWNERS
from remit.server.agents import revisions
from remit.server.agents.baseline import Baseline
from remit.server.agents.model import ENTRY, Profile, Rules, find_agent
from remit.server.agents.review import review
from remit.server.agents.revisions import Draft
from remit.server.agents.risks import state_changes
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.routing import Call, Routes
from remit.server.routes.agents import agent_reply, changed_draft, revision_if_given, shown_revision

routes = Routes()
_ONE = "/platform/agents/{id}/revisions/{number}"


@routes.add("GET /platform/agents/{id}/revisions", AGENT_READERS, gives=shapes.REVISIONS)
def list_revisions(call: Call) -> dict[str, Any]:
    """List an agent's revisions, newest first."""
    with call.agents.store.read() as tx:
        agent = find_agent(tx, call.id, call.caller)
        found = revisions.revisions_of(tx, agent.id)
    return {"revisions": [shown_revision(call, agent, each) for each in found]}


@routes.add(f"GET {_ONE}", AGENT_READERS, gives=shapes.KEPT_REVISION)
def get_revision(call: Call) -> dict[str, Any]:
    """Read a revision, with its sources."""
    with call.agents.store.read() as tx:
        agent = find_agent(tx, call.id, call.caller)
        revision, rules = revisions.find_revision(tx, agent.id, _number(call))
    return {**shown_revision(call, agent, revision), "sources": rules.sources}


@routes.add(f"GET {_ONE}/review", AGENT_READERS, gives=shapes.CHANGE_REVIEW)
def review_revision(call: Call) -> dict[str, Any]:
    """Tell how a revision differs from the live one.

    It gives the changes of settings, sources and tools, the proved diff, and what the revision would have done to the
    agent's recent traffic. It may take some seconds.
    """
    revision, rules = call.agents.revision(call.id, _number(call), call.caller)
    return _against_live(call, lambda *_: call.agents.draft(revision.profile, rules))


@routes.add(
    "POST /platform/agents/{id}/review",
    OWNERS,
    takes=shapes.REVISION,
    gives=shapes.CHANGE_REVIEW,
    max_bytes=LARGE_BODY_BYTES,
)
def review_change(call: Call) -> dict[str, Any]:
    """Tell the same of a change that has not been saved."""
    return _against_live(call, lambda profile, rules: changed_draft(call, profile, rules))


def _against_live(call: Call, draft: Callable[[Profile, Rules], Draft]) -> dict[str, Any]:
    agent, rules = call.agents.get(call.id, call.caller)
    live, new = call.agents.draft(agent.profile, rules), draft(agent.profile, rules)
    warnings = call.agents.warnings(new, agent.owner)
    return {"against": agent.revision, "warnings": warnings, **review(call.agents.store, agent.id, live, new)}


@routes.add(f"POST {_ONE}/promote", ADMINS, gives=shapes.AGENT)
def promote_revision(call: Call) -> Response:
    """Make a staged revision live.

    It voids permits, and keeps the agent's keys and what was spent. A revision that is no longer staged is a conflict.
    """
    old, new = call.agents.get(call.id, call.caller)[1], call.agents.revision(call.id, _number(call), call.caller)[1]
    promoted = call.agents.promote(call.id, _number(call), call.caller)
    return agent_reply(call, promoted, state_changes=state_changes(old.plan, new.plan))


@routes.add(f"POST {_ONE}/withdraw", OWNERS, gives=shapes.AGENT)
def withdraw_revision(call: Call) -> Response:
    """Take back a staged revision, or turn it down."""
    return agent_reply(call, call.agents.withdraw(call.id, _number(call), call.caller))


@routes.add(f"POST {_ONE}/restore", OWNERS, gives=shapes.AGENT)
def restore_revision(call: Call) -> Response:
    """Copy an earlier revision's rules and settings into a new one, which is staged unless an admin makes it.

    The agent keeps its present name. With `If-Match`, it does so only if the agent is still at that revision.
    """
    agent, before = call.agents.get(call.id, call.caller)
    if (seen := revision_if_given(call)) is not None:
        agent.check_revision(seen)
    revision, rules = call.agents.revision(call.id, _number(call), call.caller)
    draft = call.agents.draft(revision.profile._replace(name=agent.profile.name), rules)
    return agent_reply(
        call, call.agents.revise(agent, draft, call.caller), state_changes=state_changes(before.plan, rules.plan)
    )


def _number(call: Call) -> int:
    text = call.request.path_params["number"]
    return int(text) if re.fullmatch("[0-9]{1,15}", text) else 0


@routes.add("GET /platform/baseline", AGENT_READERS, gives=shapes.BASELINE)
def get_baseline(call: Call) -> dict[str, Any]:
    """Read the baseline. Its `sources` are null while there is none."""
    return _shown_baseline(call, call.agents.baseline())


@routes.add(
    "PUT /platform/baseline", ADMINS, takes=shapes.NEW_BASELINE, gives=shapes.BASELINE, max_bytes=LARGE_BODY_BYTES
)
def set_baseline(call: Call) -> dict[str, Any]:
    """Put rules under every agent's own.

    It voids permits. If it does not suit some agent's tools or defaults, nothing changes, and the message says which.
    With `If-Match`, it does so only if the baseline is still at that revision.
    """
    sources, entry = call.body["sources"], baseline_entry(call)
    baseline, resets = call.agents.set_baseline(sources, entry, call.caller, revision_if_given(call))
    return {**_shown_baseline(call, baseline), "state_changes": resets}


@routes.add("DELETE /platform/baseline", ADMINS, gives=shapes.BASELINE)
def remove_baseline(call: Call) -> dict[str, Any]:
    """Take the baseline away."""
    return _shown_baseline(call, call.agents.set_baseline(None, ENTRY, call.caller, revision_if_given(call))[0])


def baseline_entry(call: Call) -> str:
    sources = call.body["sources"]
    return str(call.body.get("entry") or (next(iter(sources)) if len(sources) == 1 else ENTRY))


def _shown_baseline(call: Call, baseline: Baseline) -> dict[str, Any]:
    author = baseline.author and call.agents.names([baseline.author])[baseline.author]
    shown = {name: getattr(baseline, name) for name in ("sources", "entry", "revision", "author")}
    return {**shown, "author_name": author, "created": baseline.created and spell_time(baseline.created)}
