"""The routes for people themselves: invitations, removal, and the console's session."""

from __future__ import annotations

from typing import Any

from starlette.responses import Response

from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import SECOND, spell_time
from remit.gate.errors import Forbidden
from remit.gate.permits import token_digest
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import LIVES, ROLES, Caller, Person
from remit.server.accounts.credentials import COOKIE, csrf_token
from remit.server.http import shapes
from remit.server.http.routing import Call, Routes, reply

routes = Routes()
_ADMIN = ("admin",)


@routes.add("GET /platform/people", _ADMIN, gives=shapes.PEOPLE)
def list_people(call: Call) -> dict[str, Any]:
    """List people, with those who are only invited."""
    with call.agents.store.read() as tx:
        return {"people": [{**_shown(person), "status": _status(tx, person)} for person in access.people(tx)]}


@routes.add("DELETE /platform/people/{id}", _ADMIN, gives=shapes.DONE)
def remove_person(call: Call) -> dict[str, Any]:
    """Remove a person, or withdraw their invitation.

    Their tokens, their agents' own keys and their approvals that are not yet consumed all end. Removing an admin also
    ends every open invitation.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        access.remove_person(tx, call.id, call.caller)
    return {"ok": True}


@routes.add("POST /platform/invitations", _ADMIN, takes=shapes.INVITEE, gives=shapes.INVITATION, status=201)
def invite(call: Call) -> dict[str, Any]:
    """Invite a person.

    Pass the token on to them. It can be used once, within seven days.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        person = access.add_person(tx, call.body["name"], call.body["role"], call.caller)
        token = access.issue_key(tx, "invitation", person.id, call.caller)
        return {**_shown(person), "token": token, "expires": spell_time(tx.now + LIVES["invitation"])}


@routes.add("POST /platform/invitations/accept", ("invitation",), gives=shapes.WELCOME)
def accept_invitation(call: Call) -> dict[str, Any]:
    """Exchange an invitation, sent as the bearer token, for a token of one's own."""
    with call.agents.store.write(ADMINISTRATION) as tx:
        token = access.issue_key(tx, "person", call.caller.id, call.caller)
        access.revoke_own_key(tx, call.caller)
        return {**_own(tx, call.caller), "token": token}


@routes.add("POST /platform/session", ROLES, gives=shapes.SESSION)
def sign_in(call: Call) -> Response:
    """Exchange a bearer token for the console's cookie, which lasts twelve hours."""
    if call.caller.kind == "session":
        raise Forbidden("a session cannot renew itself; sign in with a token")
    with call.agents.store.write(ADMINISTRATION) as tx:
        token = access.issue_key(tx, "session", call.caller.id, call.caller)
        response = reply({**_own(tx, call.caller), "csrf": csrf_token(token_digest(token))})
    # Behind a proxy that ends TLS, only the browser's own `Origin` tells that the page came over HTTPS.
    secure = call.request.scope["scheme"] == "https" or call.request.headers.get("origin", "").startswith("https:")
    response.set_cookie(COOKIE, token, LIVES["session"] // SECOND, secure=secure, httponly=True, samesite="strict")
    return response


@routes.add("GET /platform/session", ROLES, gives=shapes.SESSION)
def get_session(call: Call) -> dict[str, Any]:
    """Tell whose credential this is."""
    with call.agents.store.read() as tx:
        person = _own(tx, call.caller)
    return {**person, "csrf": csrf_token(call.caller.key or "")} if call.caller.kind == "session" else person


@routes.add("DELETE /platform/session", ROLES, gives=shapes.DONE)
def sign_out(call: Call) -> Response:
    """End the cookie's session. A bearer token is left as it is."""
    if call.caller.kind == "session":
        with call.agents.store.write(ADMINISTRATION) as tx:
            access.revoke_own_key(tx, call.caller)
    response = reply({"ok": True})
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return response


def _shown(person: Person) -> dict[str, Any]:
    return {"id": person.id, "name": person.name, "role": person.role, "created": spell_time(person.created)}


def _own(tx: SqlTransaction, caller: Caller) -> dict[str, Any]:
    person = access.find_person(tx, caller.id)
    assert person is not None  # A person's row outlasts their keys.
    return _shown(person)


def _status(tx: SqlTransaction, person: Person) -> str:
    kinds = access.kinds_of_key(tx, person.id)
    return "active" if "person" in kinds else "invited" if "invitation" in kinds else "lapsed"
