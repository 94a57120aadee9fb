"""The roles that a credential can have, and the kinds of credential."""

from enum import StrEnum


class Role(StrEnum):
    ADMIN = "admin"
    APPROVER = "approver"
    MEMBER = "member"
    AUDITOR = "auditor"
    AGENT = "agent"
    EXECUTOR = "executor"
    INVITATION = "invitation"


class KeyKind(StrEnum):
    PERSON = "person"
    SESSION = "session"
    INVITATION = "invitation"
    AGENT = "agent"
    EXECUTOR = "executor"


PEOPLE = (Role.ADMIN, Role.APPROVER, Role.MEMBER, Role.AUDITOR)
ADMINS = (Role.ADMIN,)
OWNERS = (Role.MEMBER, Role.ADMIN)
"""Those who may change an agent: a member only their own."""

AGENT_READERS = (*OWNERS, Role.AUDITOR)
OVERSEERS = (Role.ADMIN, Role.AUDITOR)

AGENT_KEYS = (KeyKind.AGENT, KeyKind.EXECUTOR)
"""The kinds of key that an agent holds, one of each at most. Each gives the role of the same name."""
