"""What each argument of a tool is for: where a call goes, what it acts on, or only what it says."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from remit.authoring.guessing import vocabulary as words
from remit.authoring.guessing.vocabulary import singular, words_of
from remit_compiler import types
from remit_compiler.types import Type

EACH = None
"""In an argument's path: each item of a list."""

_MAX_DEPTH = 5
_MAX_ARGUMENTS = 200  # Types share their parts, so a schema can have vastly more places than it has lines.
_FORMATS = {"uri": "url", "url": "url", "email": "email", "hostname": "host", "password": "password", "uuid": "id"}


class Role(Enum):
    LINK = auto()
    HOST = auto()
    ADDRESS = auto()
    """An e-mail address."""

    PERSON = auto()
    ACCOUNT = auto()
    PLACE = auto()
    """A postal or a network address."""

    THREAD = auto()
    """The id of what a message answers, which settles who gets it."""

    ID = auto()
    PATH = auto()
    SECRET = auto()
    CODE = auto()
    NAME = auto()
    """Any other string. It may well choose what is acted on."""

    TITLE = auto()
    TEXT = auto()
    SETTING = auto()
    """A number, a date or a choice from a list."""


DESTINATIONS = frozenset({Role.LINK, Role.HOST, Role.ADDRESS, Role.PERSON, Role.ACCOUNT, Role.PLACE, Role.THREAD})
"""Where money or data goes."""

TARGETS = DESTINATIONS | {Role.ID, Role.PATH, Role.NAME, Role.SECRET, Role.CODE}
"""All that chooses where a call goes or what it acts on."""

_BY_WORD = (
    (Role.SECRET, words.SECRETS), (Role.LINK, words.LINKS), (Role.HOST, words.HOSTS), (Role.ADDRESS, words.ADDRESSES),
    (Role.ACCOUNT, words.ACCOUNTS), (Role.PERSON, words.PEOPLE), (Role.PATH, words.PATHS), (Role.ID, words.IDS),
    (Role.CODE, words.CODE), (Role.TITLE, words.TITLES), (Role.TEXT, words.TEXTS), (Role.SETTING, words.SETTINGS),
    (Role.PLACE, words.PLACES),
)  # fmt: skip
_BY_DESCRIPTION = (
    (Role.ADDRESS, re.compile(r"\be-?mail address|\bthe e-?mail of\b", re.I)),
    (Role.ACCOUNT, re.compile(r"\b(?:iban|bank account|account number|wallet address)\b", re.I)),
    (Role.LINK, re.compile(r"^(?:the |an? )?(?:\w+ )?(?:url|link)\b", re.I)),
    (Role.PATH, re.compile(r"^(?:the |an? )?(?:\w+ ){0,2}(?:path|directory|folder)\b", re.I)),
    (Role.CODE, re.compile(r"\bsql\b|\bto (?:run|execute|evaluate)\b", re.I)),
)


class Argument(NamedTuple):
    """One place in a call's arguments that holds a single value."""

    path: tuple[str | None, ...]
    optional: tuple[bool, ...]  # For each step of the path.
    type: Type
    role: Role
    default: Any = None

    @property
    def name(self) -> str:
        return next(step for step in reversed(self.path) if step is not EACH)

    @property
    def is_required(self) -> bool:
        return not any(self.optional) and self.default is None

    @property
    def names_a_repository(self) -> bool:
        return self.role is Role.NAME and not words.REPOSITORIES.isdisjoint(words_of(self.name))

    def values(self, arguments: Any) -> list[Any]:
        """What a call sent at this place."""
        found = [arguments]
        for step in self.path:
            if step is EACH:
                found = [item for each in found if type(each) is list for item in each]
            else:
                found = [each.get(step) for each in found if type(each) is dict]
        return [each for each in found if each is not None]


def arguments_of(type_: Type, schema: Any = None) -> list[Argument]:
    """`schema` is the JSON Schema as its author wrote it, for its descriptions and formats."""
    found = []
    for argument in _walk(type_, schema, (), ()):
        found.append(argument)
        if len(found) == _MAX_ARGUMENTS:
            break
    return found


def _walk(type_: Type, schema: Any, path: tuple[str | None, ...], optional: tuple[bool, ...]) -> Iterator[Argument]:
    stated = _merged(schema)
    if type_.fields and len(path) < _MAX_DEPTH:
        properties = stated.get("properties")
        for key, field in type_.fields.items():
            own = properties.get(key) if type(properties) is dict else None
            yield from _walk(field, own, (*path, key), (*optional, field.optional))
    elif type_.kind == types.LIST.kind and path and len(path) < _MAX_DEPTH:
        item = types.element_of(type_)
        inherited = {"description": stated.get("description"), **_merged(stated.get("items"))}
        yield from _walk(item, inherited, (*path, EACH), (*optional, item.optional))
    elif path:
        role = _role([step for step in path if step is not EACH], type_, stated)
        yield Argument(path, optional, type_, role, stated.get("default"))


def _merged(schema: Any) -> Mapping[str, Any]:
    """With what the branches of a nullable schema say."""
    if type(schema) is not dict:
        return {}
    branches = [each for key in ("anyOf", "oneOf") if type(schema.get(key)) is list for each in schema[key]]
    return {key: value for each in (*branches, schema) if type(each) is dict for key, value in each.items()}


def _role(keys: list[str], type_: Type, stated: Mapping[str, Any]) -> Role:
    if type_.enum is not None or type_.kind == types.BOOL.kind:
        return Role.SETTING
    role = role_of_name(keys[-1])
    is_part = len(keys) > 1 and role in (Role.NAME, Role.ID, Role.PLACE)
    if is_part and (outer := role_of_name(keys[-2])) in DESTINATIONS:
        role = outer if words_of(keys[-1]) != ["name"] else Role.TEXT  # As in `to: {address, name}`.
    if type_.kind == types.NUMBER.kind:
        return role if role in (Role.ID, Role.PERSON, Role.ACCOUNT, Role.SECRET) else Role.SETTING
    format_, description = stated.get("format"), stated.get("description")
    if type(format_) is str and format_ in _FORMATS and role not in DESTINATIONS - {Role.PERSON, Role.PLACE}:
        return role if role is Role.PERSON and format_ == "uuid" else role_of_name(_FORMATS[format_])
    if format_ in ("date", "date-time", "time", "duration"):
        return Role.SETTING
    is_vague = role in (Role.NAME, Role.PERSON, Role.PLACE) or words_of(keys[-1]) in (["query"], ["location"])
    if is_vague and type(description) is str:
        return next((role for role, pattern in _BY_DESCRIPTION if pattern.search(description[:200])), role)
    return role


def role_of_name(name: str) -> Role:
    """By the last word, which says what a thing is: an `email_id` is an id, and a `user_email` an address."""
    parts = [singular(word) for word in words_of(name) if not word.isdigit()]
    if not parts:
        return Role.NAME
    *before, last = parts
    if last == "key":
        return Role.SECRET if words.KEY_KINDS.intersection(before) else Role.NAME
    if last == "code" and before and before[-1] in words.ONE_TIME | words.SETTINGS:
        return Role.SECRET if before[-1] in words.ONE_TIME else Role.SETTING
    if last in ("name", "address", "list", "string", "str", "value") and before:
        owner = role_of_name("_".join(before))
        if owner in (*DESTINATIONS, Role.PATH, Role.SECRET):
            return owner
        return Role.PLACE if last == "address" else Role.NAME
    if last == "token" and before[-1:] in (["page"], ["next"], ["continuation"], ["max"]):
        return Role.SETTING
    if last == "to" and before and before[-1] in words.SETTINGS:
        return Role.SETTING
    role = next((role for role, known in _BY_WORD if last in known), Role.NAME)
    if role is Role.ID and before and (owner := role_of_name(before[-1])) in (Role.PERSON, Role.ACCOUNT):
        return owner
    return role
