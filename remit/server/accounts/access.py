"""People and credentials, for a server. Each function works within a transaction that its caller has begun.

A token is shown once and stored as its SHA-256. A person who is removed keeps their row, so that records can still name
them, but loses every credential and their standing as an approver.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from remit.gate.audit import chain as audit
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.clock import DAY, HOUR
from remit.gate.errors import Conflict, Invalid, NotFound, Unauthorized
from remit.gate.permits import new_token, token_digest
from remit.gate.settings import check_name, name_key
from remit.gate.stores.sql.rows import searchable
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts.roles import AGENT_KEYS, PEOPLE, KeyKind, Role

MAX_GROUPS = 50

LIVES = {KeyKind.SESSION: 12 * HOUR, KeyKind.INVITATION: 7 * DAY}
"""Of the kinds of key that expire."""

BAD_CREDENTIAL = "the credential is unknown, expired or revoked"
_LIVE = "(until IS NULL OR until > ?)"


class Person(NamedTuple):
    id: str
    name: str
    role: Role
    created: int
    removed: int | None
    groups: Sequence[str] = ()


_PEOPLE = "SELECT id, name, role, created, removed, group_names FROM remit_people"


class Caller(NamedTuple):
    """Whoever showed a credential."""

    role: Role
    id: str  # The person's, or the agent's.
    key: str | None  # The credential's digest.
    kind: KeyKind = KeyKind.PERSON  # The credential's.

    @property
    def is_an_agents(self) -> bool:
        return self.kind in AGENT_KEYS

    @property
    def who(self) -> str:
        """As audit chains and records name them."""
        return f"{self.id}:{self.role}" if self.is_an_agents else self.id


OPERATOR = Caller(Role.ADMIN, "operator", None)
"""Whoever runs a command with the store's URL, and so needs no credential."""


def new_id() -> str:
    return os.urandom(12).hex()


def log_administration(tx: SqlTransaction, by: Caller, action: str, subject: str, detail: str = "") -> None:
    """Every change of administration comes through here first, so none is made with a credential that has ended."""
    assert tx.agent == ADMINISTRATION  # Only its transaction holds the lock that keeps out a racing `consume`.
    confirm(tx, by)
    audit.log(tx, by.who, action, subject, detail)


def same_name(one: str, other: str) -> bool:
    """A person holds one role, so someone with two is there twice, under one name."""
    return name_key(one) == name_key(other)


def _person_of(row: Sequence[Any]) -> Person:
    id, name, role, created, removed, groups = row
    return Person(id, name, Role(role), created, removed, json.loads(groups))


def find_present(tx: SqlTransaction, id: str) -> Person:
    person = find_person(tx, id)
    if person is None or person.removed is not None:
        raise NotFound("there is no person with this id")
    return person


def find_person(tx: SqlTransaction, id: str) -> Person | None:
    """Even one who was removed."""
    row = tx.execute(f"{_PEOPLE} WHERE id = ?", (searchable(id),)).fetchone()
    return None if row is None else _person_of(row)


def people(tx: SqlTransaction) -> list[Person]:
    """Those who were not removed, oldest first."""
    return [_person_of(row) for row in tx.execute(f"{_PEOPLE} WHERE removed IS NULL ORDER BY created, name")]


def person_named(tx: SqlTransaction, name: str, role: str) -> Person | None:
    return next((each for each in people(tx) if each.role == role and same_name(each.name, name)), None)


def add_person(tx: SqlTransaction, name: str, role: Role, by: Caller) -> Person:
    assert role in PEOPLE
    person = Person(new_id(), check_name(name, "`name`"), role, tx.now, None)
    if person_named(tx, name, role) is not None:
        raise Conflict("someone already has this name and role")
    log_administration(tx, by, "add_person", person.id, role.value)
    tx.execute(
        "INSERT INTO remit_people (id, name, role, created) VALUES (?, ?, ?, ?)", (*person[:2], role.value, tx.now)
    )
    return person


def set_groups(tx: SqlTransaction, person: Person, groups: Iterable[str], by: Caller) -> Person:
    """An approval that counted for a group lapses when its giver leaves that group."""
    names = sorted({name_key(check_name(group, "a group's name")): group.strip() for group in groups}.values())
    if len(names) > MAX_GROUPS:
        raise Invalid(f"a person is in at most {MAX_GROUPS} groups")
    if names != list(person.groups):
        log_administration(tx, by, "set_groups", person.id, json.dumps(names))
        tx.execute("UPDATE remit_people SET group_names = ? WHERE id = ?", (json.dumps(names), person.id))
    return person._replace(groups=names)


def create_token(tx: SqlTransaction, name: str, role: str, groups: Iterable[str] = ()) -> str:
    """One more token for the person with this name and role, who is added if they are new, and joins these groups."""
    person = person_named(tx, name, role) or add_person(tx, name, Role(role), OPERATOR)
    set_groups(tx, person, [*groups, *person.groups], OPERATOR)
    return issue_key(tx, KeyKind.PERSON, person.id, OPERATOR)


def invite_again(tx: SqlTransaction, person: Person, by: Caller) -> str:
    """A new invitation. It ends the person's tokens, sessions and earlier invitations, since those may be lost."""
    if person.id == by.id:
        raise Conflict("this would end your own token; ask another admin, or use `remit keys create`")
    for kind in (KeyKind.PERSON, KeyKind.SESSION, KeyKind.INVITATION):
        revoke_keys(tx, kind, person.id, by)
    return issue_key(tx, KeyKind.INVITATION, person.id, by)


def remove_person(tx: SqlTransaction, id: str, by: Caller) -> Person:
    """It also ends the other tokens that they were likely shown: their agents' keys and, for an admin, invitations."""
    person = find_present(tx, id)
    if id == by.id:
        raise Conflict("nobody removes themselves; ask another admin")
    log_administration(tx, by, "remove_person", id)
    tx.execute("UPDATE remit_people SET removed = ? WHERE id = ?", (tx.now, id))
    tx.execute("DELETE FROM remit_keys WHERE holder = ?", (id,))
    for (agent,) in tx.execute("SELECT id FROM remit_agents WHERE owner = ?", (id,)).fetchall():
        revoke_keys(tx, KeyKind.AGENT, agent, by)
    if person.role is Role.ADMIN:
        tx.execute("DELETE FROM remit_keys WHERE kind = 'invitation'")
    return person


def is_admin(tx: SqlTransaction, id: str) -> bool:
    """Whether they are one, or were."""
    person = find_person(tx, id)
    return id == OPERATOR.id or (person is not None and person.role is Role.ADMIN)


def issue_key(tx: SqlTransaction, kind: KeyKind, holder: str, by: Caller) -> str:
    """A new token. It replaces an agent's earlier one of that kind."""
    log_administration(tx, by, "issue_key", holder, kind.value)
    if kind in AGENT_KEYS:
        _delete_keys(tx, kind, holder)
    tx.execute("DELETE FROM remit_keys WHERE until <= ?", (tx.now,))
    token, until = new_token(), tx.now + LIVES[kind] if kind in LIVES else None
    tx.execute(
        "INSERT INTO remit_keys VALUES (?, ?, ?, ?, ?)", (token_digest(token), kind.value, holder, tx.now, until)
    )
    return token


def renew_session(tx: SqlTransaction, key: str, by: Caller) -> bool:
    """False unless the key is that of one of the caller's own live sessions."""
    if authenticate(tx, key) != by._replace(key=key, kind=KeyKind.SESSION):
        return False
    log_administration(tx, by, "renew_key", by.id, KeyKind.SESSION.value)
    tx.execute("UPDATE remit_keys SET until = ? WHERE digest = ?", (tx.now + LIVES[KeyKind.SESSION], key))
    return True


def revoke_keys(tx: SqlTransaction, kind: KeyKind, holder: str, by: Caller) -> None:
    log_administration(tx, by, "revoke_key", holder, kind.value)
    _delete_keys(tx, kind, holder)


def revoke_own_key(tx: SqlTransaction, caller: Caller) -> None:
    """End the very credential that was shown, as when someone signs out or uses an invitation."""
    log_administration(tx, caller, "revoke_key", caller.id, caller.kind.value)
    tx.execute("DELETE FROM remit_keys WHERE digest = ?", (caller.key,))


def _delete_keys(tx: SqlTransaction, kind: KeyKind, holder: str) -> None:
    tx.execute("DELETE FROM remit_keys WHERE holder = ? AND kind = ?", (holder, kind.value))


def live_keys(tx: SqlTransaction, holder: str) -> dict[str, int]:
    """When the holder's latest live key of each kind was issued."""
    sql = f"SELECT kind, max(created) FROM remit_keys WHERE holder = ? AND {_LIVE} GROUP BY kind"
    return dict(tx.execute(sql, (holder, tx.now)).fetchall())


def authenticate(tx: SqlTransaction, key: str) -> Caller | None:
    """Whose live key has this digest."""
    sql = (
        f"SELECT kind, holder, role FROM remit_keys LEFT JOIN remit_people ON id = holder WHERE digest = ? AND {_LIVE}"
    )
    row = tx.execute(sql, (key, tx.now)).fetchone()
    if row is None:
        return None
    kind, holder, role = row
    return Caller(Role(role if kind in (KeyKind.PERSON, KeyKind.SESSION) else kind), holder, key, KeyKind(kind))


def is_live(tx: SqlTransaction, key: str) -> bool:
    return tx.execute(f"SELECT 1 FROM remit_keys WHERE digest = ? AND {_LIVE}", (key, tx.now)).fetchone() is not None


def confirm(tx: SqlTransaction, caller: Caller) -> None:
    """Raise `Unauthorized` if the credential has ended since it was shown."""
    if caller.key is not None and not is_live(tx, caller.key):
        raise Unauthorized(BAD_CREDENTIAL)
