"""The routes that manage agents. A member reaches only their own."""

from __future__ import annotations

import re
import time
from typing import Any

from starlette.responses import Response

from remit.gate.clock import spell_time
from remit.gate.errors import Invalid
from remit.gate.settings import check_defaults
from remit.server import plans
from remit.server.accounts.agents import Agent, Profile, Rules
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.problems import Problem
from remit.server.http.routing import Call, Routes, reply
from remit.server.risks import risks_of
from remit_engine import Engine

routes = Routes()
_OWNERS, _ADMIN = ("member", "admin"), ("admin",)
_REVISION = r'^(?:W/)?"?([0-9]{1,15})"?$'
_IF_MATCH = {"If-Match": {**shapes.TEXT, "pattern": _REVISION, "description": "The revision that is being replaced."}}


@routes.add(
    "POST /platform/agents", _OWNERS, takes=shapes.NEW_AGENT, gives=shapes.AGENT, status=201, max_bytes=LARGE_BODY_BYTES
)
def create_agent(call: Call) -> Response:
    """Register an agent, with its plan or its sources."""
    profile, rules = _draft(call.body, Profile(""), None)
    return _tagged(call, call.agents.create(profile, rules, risks_of(rules.plan, profile), call.caller), 201)


@routes.add("GET /platform/agents", _OWNERS, gives=shapes.AGENTS)
def list_agents(call: Call) -> dict[str, Any]:
    """List agents, with their risk warnings and whether events and receipts have been seen."""
    return {"agents": [_shown(call, agent) for agent in call.agents.all(call.caller)]}


@routes.add("GET /platform/agents/{id}", _OWNERS, gives=shapes.AGENT)
def get_agent(call: Call) -> Response:
    """Read an agent, with its sources."""
    agent, rules = call.agents.get(call.id, call.caller)
    return _tagged(call, agent, sources=rules.sources)


@routes.add(
    "PUT /platform/agents/{id}",
    _OWNERS,
    headers=_IF_MATCH,
    takes=shapes.REVISION,
    gives=shapes.AGENT,
    max_bytes=LARGE_BODY_BYTES,
)
def revise_agent(call: Call) -> Response:
    """Change an agent's plan or settings.

    What is left out stays as it was. A change voids permits and, unless an admin makes it, revokes the executor key.
    What was spent is kept.
    """
    agent, rules = call.agents.get(call.id, call.caller)
    agent.check_revision(_revision_seen(call))
    profile, rules = _draft(call.body, agent.profile, rules)
    return _tagged(call, call.agents.revise(agent, profile, rules, risks_of(rules.plan, profile), call.caller))


@routes.add("PATCH /platform/agents/{id}/state", _OWNERS, takes=shapes.STATE, gives=shapes.AGENT)
def set_state(call: Call) -> Response:
    """Pause an agent, or resume it.

    Either change voids permits.
    """
    return _tagged(call, call.agents.pause(call.id, call.body["paused"], call.caller))


@routes.add("POST /platform/agents/{id}/keys/agent", _OWNERS, gives=shapes.TOKEN, status=201)
def create_agent_key(call: Call) -> dict[str, Any]:
    """Give the agent a key, in place of any that it had."""
    return {"token": call.agents.issue_key(call.id, "agent", call.caller)}


@routes.add("DELETE /platform/agents/{id}/keys/agent", _OWNERS, gives=shapes.DONE)
def revoke_agent_key(call: Call) -> dict[str, Any]:
    """Revoke the agent's key, and with it the permits that it got."""
    call.agents.revoke_key(call.id, "agent", call.caller)
    return {"ok": True}


@routes.add("POST /platform/agents/{id}/keys/executor", _ADMIN, gives=shapes.TOKEN, status=201)
def create_executor_key(call: Call) -> dict[str, Any]:
    """Give the agent's executor a key, in place of any that it had.

    With `If-Match`, it does so only if the agent is still at the revision that was reviewed.
    """
    revision = _revision_seen(call) if "if-match" in call.request.headers else None
    return {"token": call.agents.issue_key(call.id, "executor", call.caller, revision)}


@routes.add("DELETE /platform/agents/{id}/keys/executor", _ADMIN, gives=shapes.DONE)
def revoke_executor_key(call: Call) -> dict[str, Any]:
    """Revoke the executor's key."""
    call.agents.revoke_key(call.id, "executor", call.caller)
    return {"ok": True}


@routes.add(
    "POST /platform/agents/{id}/preview",
    _OWNERS,
    takes=shapes.TRIAL_EVENT,
    gives=shapes.ANSWER,
    max_bytes=LARGE_BODY_BYTES,
)
def preview(call: Call) -> dict[str, Any]:
    """Tell what an event would get now.

    It saves nothing, calls no model and issues nothing.
    """
    return call.agents.gate(call.id, call.caller).preview(call.body).to_dict()


@routes.add("POST /platform/drafts", _OWNERS, takes=shapes.DRAFT, gives=shapes.REVIEW, max_bytes=LARGE_BODY_BYTES)
def review_draft(call: Call) -> dict[str, Any]:
    """Check a plan or sources, and perhaps try an event on an empty state.

    It saves nothing. Compile errors come as a 400, with `diagnostics`.
    """
    profile, (plan, _) = _draft(call.body, Profile(""), None)
    defaults = check_defaults(plan, profile.actor, profile.facts)
    review = {"digest": plan.digest, "tools": list(plan.tools), "warnings": risks_of(plan, profile)}
    if "event" not in call.body:
        return review
    return {
        **review,
        "decision": Engine(plan).decide({**defaults, "time": time.time(), **call.body["event"]}).to_dict(),
    }


def _revision_seen(call: Call) -> int:
    tag = re.match(_REVISION, call.request.headers.get("if-match", ""))
    if tag is None:
        raise Problem(428, "if_match_needed", 'send the revision that you read, as `If-Match: "1"`')
    return int(tag[1])


def _draft(body: dict[str, Any], profile: Profile, rules: Rules | None) -> tuple[Profile, Rules]:
    """The profile and rules as the body would leave them."""
    if "plan" in body and "sources" in body:
        raise Invalid("send `plan` or `sources`, not both")
    if "plan" in body:
        plan = plans.from_upload(body["plan"])
        if rules is None or rules.plan.to_json() != plan.to_json():  # The same plan keeps its sources.
            rules = Rules(plan, None)
    elif "sources" in body:
        rules = Rules(plans.from_sources(body["sources"]), body["sources"])
    elif rules is None:
        raise Invalid("`plan` is missing; `remit compile` writes one")
    return profile._replace(**{name: body[name] for name in Profile._fields if name in body}), rules


def _shown(call: Call, agent: Agent) -> dict[str, Any]:
    activity = call.agents.activity(agent)
    return {
        **{name: getattr(agent, name) for name in ("id", "revision", "owner", "paused", "digest", "warnings")},
        **agent.profile._asdict(),
        "owner_name": call.agents.names([agent.owner])[agent.owner],
        "created": spell_time(agent.created),
        "keys": sorted(activity.keys),
        "events_seen": activity.last_event is not None,
        "last_event": activity.last_event and spell_time(activity.last_event),
        "receipts_seen": activity.receipts_seen,
    }


def _tagged(call: Call, agent: Agent, status: int = 200, **more: Any) -> Response:
    return reply({**_shown(call, agent), **more}, status, {"ETag": f'"{agent.revision}"'})
