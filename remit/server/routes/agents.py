"""The routes that manage agents. A member reaches only their own."""

from __future__ import annotations

import re
from typing import Any

from starlette.responses import Response

from remit.gate.clock import spell_time
from remit.gate.errors import Invalid
from remit.server.accounts.roles import ADMINS, AGENT_READERS, OWNERS, KeyKind
from remit.server.agents import plans
from remit.server.agents.model import ENTRY, Agent, Profile, Rules
from remit.server.agents.revisions import Draft, Revision
from remit.server.agents.risks import state_changes
from remit.server.http import shapes
from remit.server.http.bodies import LARGE_BODY_BYTES
from remit.server.http.problems import Problem
from remit.server.http.routing import Call, Routes, reply

routes = Routes()
_REVISION = r'^(?:W/)?"?([0-9]{1,15})"?$'
_IF_MATCH = {"If-Match": {**shapes.TEXT, "pattern": _REVISION, "description": "The revision that is being replaced."}}


@routes.add(
    "POST /platform/agents", OWNERS, takes=shapes.NEW_AGENT, gives=shapes.AGENT, status=201, max_bytes=LARGE_BODY_BYTES
)
def create_agent(call: Call) -> Response:
    """Register an agent, with its plan or its sources."""
    return agent_reply(call, call.agents.create(changed_draft(call, Profile(""), None), call.caller), 201)


@routes.add("GET /platform/agents", AGENT_READERS, query=shapes.AGENT_FILTERS, gives=shapes.AGENTS)
def list_agents(call: Call) -> dict[str, Any]:
    """List agents, with their risk warnings and whether events and receipts have been seen."""
    archived = call.query(shapes.AGENT_FILTERS).get("archived", False)
    return {"agents": [_shown(call, agent) for agent in call.agents.all(call.caller) if agent.archived == archived]}


@routes.add("GET /platform/agents/{id}", AGENT_READERS, gives=shapes.AGENT)
def get_agent(call: Call) -> Response:
    """Read an agent, with its sources."""
    agent, rules = call.agents.get(call.id, call.caller)
    return agent_reply(call, agent, sources=rules.sources, entry=rules.entry)


@routes.add(
    "PUT /platform/agents/{id}",
    OWNERS,
    headers=_IF_MATCH,
    takes=shapes.REVISION,
    gives=shapes.AGENT,
    max_bytes=LARGE_BODY_BYTES,
)
def revise_agent(call: Call) -> Response:
    """Change an agent's plan or settings.

    What is left out stays as it is in the live revision. An admin's change is live at once: it voids permits, and keeps
    what was spent. A member's is `staged`, in place of any that was, until an admin promotes it, unless it touches only
    `name`, `model` and `framework`.
    """
    agent, rules = call.agents.get(call.id, call.caller)
    agent.check_revision(revision_seen(call))
    draft, names_rules = changed_draft(call, agent.profile, rules), "plan" in call.body or "sources" in call.body
    return agent_reply(
        call,
        call.agents.revise(agent, draft, call.caller, names_rules=names_rules),
        state_changes=state_changes(rules.plan, draft.rules.plan),
    )


@routes.add("PATCH /platform/agents/{id}/state", OWNERS, takes=shapes.STATE, gives=shapes.AGENT)
def set_state(call: Call) -> Response:
    """Pause or resume an agent, or archive it or bring it back.

    Each voids permits. Only an admin resumes what an admin paused. Archiving also pauses it and revokes its keys.
    """
    if "archived" in call.body:
        return agent_reply(call, call.agents.archive(call.id, call.body["archived"], call.caller))
    return agent_reply(call, call.agents.pause(call.id, call.body["paused"], call.caller))


@routes.add("POST /platform/agents/{id}/keys/agent", OWNERS, query=shapes.KEY_SEEN, gives=shapes.TOKEN, status=201)
def create_agent_key(call: Call) -> dict[str, Any]:
    """Give the agent a key, in place of any that it had."""
    return {"token": call.agents.issue_key(call.id, KeyKind.AGENT, call.caller, **call.query(shapes.KEY_SEEN))}


@routes.add("DELETE /platform/agents/{id}/keys/agent", OWNERS, query=shapes.KEY_SEEN, gives=shapes.DONE)
def revoke_agent_key(call: Call) -> dict[str, Any]:
    """Revoke the agent's key, and with it the permits that it got."""
    call.agents.revoke_key(call.id, KeyKind.AGENT, call.caller, **call.query(shapes.KEY_SEEN))
    return {"ok": True}


@routes.add("POST /platform/agents/{id}/keys/executor", ADMINS, query=shapes.KEY_SEEN, gives=shapes.TOKEN, status=201)
def create_executor_key(call: Call) -> dict[str, Any]:
    """Give the agent's executor a key, in place of any that it had.

    With `If-Match`, it does so only if the agent is still at the revision that was reviewed.
    """
    revision, seen = revision_if_given(call), call.query(shapes.KEY_SEEN)
    return {"token": call.agents.issue_key(call.id, KeyKind.EXECUTOR, call.caller, revision, **seen)}


@routes.add("DELETE /platform/agents/{id}/keys/executor", ADMINS, query=shapes.KEY_SEEN, gives=shapes.DONE)
def revoke_executor_key(call: Call) -> dict[str, Any]:
    """Revoke the executor's key."""
    call.agents.revoke_key(call.id, KeyKind.EXECUTOR, call.caller, **call.query(shapes.KEY_SEEN))
    return {"ok": True}


@routes.add(
    "POST /platform/agents/{id}/preview",
    OWNERS,
    takes=shapes.TRIAL_EVENT,
    gives=shapes.ANSWER,
    max_bytes=LARGE_BODY_BYTES,
)
def preview(call: Call) -> dict[str, Any]:
    """Tell what an event would get now.

    It saves nothing, calls no model and issues nothing.
    """
    return call.agents.gate(call.id, call.caller).preview(call.body).to_dict()


def revision_seen(call: Call) -> int:
    tag = re.match(_REVISION, call.request.headers.get("if-match", ""))
    if tag is None:
        raise Problem(428, "if_match_needed", 'send the revision that you read, as `If-Match: "1"`')
    return int(tag[1])


def revision_if_given(call: Call) -> int | None:
    return revision_seen(call) if "if-match" in call.request.headers else None


def changed_draft(call: Call, profile: Profile, rules: Rules | None) -> Draft:
    """The settings and rules as the request's body would leave them."""
    body = call.body
    if "plan" in body and "sources" in body:
        raise Invalid("send `plan` or `sources`, not both")
    if "plan" in body:
        plan = plans.from_upload(body["plan"])
        if rules is None or rules.plan.to_json() != plan.to_json():  # The same plan keeps its sources.
            rules = Rules(plan)
    elif "sources" in body:
        kept = rules.entry if rules is not None and rules.entry in body["sources"] else ENTRY
        rules = plans.from_sources(body["sources"], body.get("entry", kept))
    elif rules is None:
        raise Invalid("`plan` is missing; `remit compile` writes one")
    return call.agents.draft(profile._replace(**{name: body[name] for name in Profile._fields if name in body}), rules)


def _people(call: Call, **ids: str | None) -> dict[str, str | None]:
    """Each id under its key, and the person's name under that key with `_name`."""
    names = call.agents.names([id for id in ids.values() if id is not None])
    return ids | {f"{key}_name": id and names[id] for key, id in ids.items()}


def shown_revision(call: Call, agent: Agent, revision: Revision) -> dict[str, Any]:
    return {
        "revision": revision.number,
        **{name: getattr(revision, name) for name in ("status", "digest", "entry")},
        "warnings": call.agents.warnings(revision, agent.owner),
        **_people(call, author=revision.author, promoted_by=revision.promoted_by),
        "created": revision.created and spell_time(revision.created),
        "promoted": revision.promoted and spell_time(revision.promoted),
        "settings": revision.profile._asdict(),
    }


def _shown(call: Call, agent: Agent) -> dict[str, Any]:
    activity = call.agents.activity(agent)
    return {
        **{name: getattr(agent, name) for name in ("id", "revision", "paused", "archived", "digest")},
        "warnings": call.agents.warnings(agent, agent.owner),
        **agent.profile._asdict(),
        **_people(call, owner=agent.owner, author=agent.author, paused_by=agent.paused_by),
        "created": spell_time(agent.created),
        "revised": activity.revised and spell_time(activity.revised),
        "staged": activity.staged and shown_revision(call, agent, activity.staged),
        "keys": sorted(activity.keys),
        "keys_issued": {kind: spell_time(issued) for kind, issued in activity.keys.items()},
        "events_seen": activity.last_event is not None,
        "last_event": activity.last_event and spell_time(activity.last_event),
        "receipts_seen": activity.receipts_seen,
    }


def agent_reply(call: Call, agent: Agent, status: int = 200, **more: Any) -> Response:
    return reply({**_shown(call, agent), **more}, status, {"ETag": f'"{agent.revision}"'})
