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
from remit.server.accounts.access import LIVES, Caller, Person
from remit.server.accounts.credentials import COOKIE, csrf_token
from remit.server.accounts.roles import ADMINS, OVERSEERS, PEOPLE, KeyKind, Role
from remit.server.http import shapes
from remit.server.http.routing import Call, Routes, reply

routes = Routes()


@routes.add("GET /platform/people", OVERSEERS, gives=shapes.PEOPLE)
def list_people(call: Call) -> dict[str, Any]:
    """List people, with those who are only invited."""
    with call.agents.store.read() as tx:
        return {"people": [{**_shown(person), "status": _status(tx, person)} for person in access.people(tx)]}


@routes.add("DELETE /platform/people/{id}", ADMINS, gives=shapes.DONE)
def remove_person(call: Call) -> dict[str, Any]:
    """Remove a person, or withdraw their invitation.

    Their tokens, their agents' own keys and their approvals that are not yet consumed all end. Removing an admin also
    ends every open invitation.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        access.remove_person(tx, call.id, call.caller)
    call.agents.lapse_approvals()
    return {"ok": True}


@routes.add("POST /platform/invitations", ADMINS, takes=shapes.INVITEE, gives=shapes.INVITATION, status=201)
def invite(call: Call) -> dict[str, Any]:
    """Invite a person.

    Pass the token on to them. It can be used once, within seven days.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        person = access.add_person(tx, call.body["name"], Role(call.body["role"]), call.caller)
        person = access.set_groups(tx, person, call.body.get("groups", ()), call.caller)
        return _invitation(tx, person, access.issue_key(tx, KeyKind.INVITATION, person.id, call.caller))


@routes.add("POST /platform/people/{id}/invitation", ADMINS, gives=shapes.INVITATION, status=201)
def invite_again(call: Call) -> dict[str, Any]:
    """Invite a person again, whose invitation has lapsed or who has lost their token.

    Their tokens, sessions and earlier invitations end.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        person = access.find_present(tx, call.id)
        return _invitation(tx, person, access.invite_again(tx, person, call.caller))


def _invitation(tx: SqlTransaction, person: Person, token: str) -> dict[str, Any]:
    return {**_shown(person), "token": token, "expires": spell_time(tx.now + LIVES[KeyKind.INVITATION])}


@routes.add("PATCH /platform/people/{id}", ADMINS, takes=shapes.MEMBERSHIP, gives=shapes.PERSON)
def set_groups(call: Call) -> dict[str, Any]:
    """Say which groups a person is in.

    Their approvals for a group that they leave lapse, unless the call has been consumed.
    """
    with call.agents.store.write(ADMINISTRATION) as tx:
        person = access.set_groups(tx, access.find_present(tx, call.id), call.body["groups"], call.caller)
        status = _status(tx, person)
    call.agents.lapse_approvals()
    return {**_shown(person), "status": status}


@routes.add("POST /platform/invitations/accept", (Role.INVITATION,), gives=shapes.WELCOME)
def accept_invitation(call: Call) -> dict[str, Any]:
    """Exchange an invitation, sent as the bearer token, for a token of one's own."""
    with call.agents.store.write(ADMINISTRATION) as tx:
        token = access.issue_key(tx, KeyKind.PERSON, call.caller.id, call.caller)
        access.revoke_own_key(tx, call.caller)
        return {**_own(tx, call.caller), "token": token}


@routes.add("POST /platform/session", PEOPLE, gives=shapes.SESSION)
def sign_in(call: Call) -> Response:
    """Exchange a bearer token for the console's cookie, which lasts twelve hours.

    A browser that already has this person's cookie keeps it, for twelve hours more, so its other tabs go on working.
    """
    if call.caller.kind is KeyKind.SESSION:
        raise Forbidden("a session cannot renew itself; sign in with a token")
    with call.agents.store.write(ADMINISTRATION) as tx:
        token = call.request.cookies.get(COOKIE, "")
        if not access.renew_session(tx, token_digest(token), call.caller):
            token = access.issue_key(tx, KeyKind.SESSION, call.caller.id, call.caller)
        response = reply({**_signed_in(tx, call), "csrf": csrf_token(token_digest(token))})
    # Behind a proxy that ends TLS, only the browser's own `Origin` tells that the page came over HTTPS.
    secure = call.request.scope["scheme"] == "https" or call.request.headers.get("origin", "").startswith("https:")
    response.set_cookie(
        COOKIE, token, LIVES[KeyKind.SESSION] // SECOND, secure=secure, httponly=True, samesite="strict"
    )
    return response


@routes.add("GET /platform/session", PEOPLE, gives=shapes.SESSION)
def get_session(call: Call) -> dict[str, Any]:
    """Tell whose credential this is."""
    with call.agents.store.read() as tx:
        person = _signed_in(tx, call)
    return {**person, "csrf": csrf_token(call.caller.key or "")} if call.caller.kind is KeyKind.SESSION else person


@routes.add("DELETE /platform/session", PEOPLE, gives=shapes.DONE)
def sign_out(call: Call) -> Response:
    """End the cookie's session. A bearer token is left as it is."""
    if call.caller.kind is KeyKind.SESSION:
        with call.agents.store.write(ADMINISTRATION) as tx:
            access.revoke_own_key(tx, call.caller)
    response = reply({"ok": True})
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return response


def _shown(person: Person) -> dict[str, Any]:
    return {
        "id": person.id,
        "name": person.name,
        "role": person.role,
        "groups": person.groups,
        "created": spell_time(person.created),
    }


def _own(tx: SqlTransaction, caller: Caller) -> dict[str, Any]:
    person = access.find_person(tx, caller.id)
    assert person is not None  # A person's row outlasts their keys.
    return _shown(person)


def _signed_in(tx: SqlTransaction, call: Call) -> dict[str, Any]:
    return {**_own(tx, call.caller), "has_model": call.agents.scorer is not None}


def _status(tx: SqlTransaction, person: Person) -> str:
    kinds = access.live_keys(tx, person.id)
    return "active" if KeyKind.PERSON in kinds else "invited" if KeyKind.INVITATION in kinds else "lapsed"
