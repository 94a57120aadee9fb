"""What a tool does. Its annotations come first, then its name, its description and its arguments.

When in doubt, a tool is no read.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import pairwise, takewhile
from typing import Any, NamedTuple

from remit.authoring.guessing import vocabulary as words
from remit.authoring.guessing.arguments import DESTINATIONS, Argument, Role, arguments_of
from remit.authoring.guessing.vocabulary import singular, words_of
from remit_compiler import types
from remit_compiler.catalogue import ListedTool
from remit_compiler.types import Type

_SIDE_EFFECT = re.compile(
    r"\b(?:also|and|then|will|or) (?:also )?(?:delete|remove|send|create|update|write|save|modif|cancel|execute|trigger"
    r"|overwrite|charge|(?:mark|clear|archive|consume|reset|rotate)s?\b)"
    r"|[.;] (?:it |this )?(?:delete|remove|send|create|update|write|save|mark|clear)s\b"
    r"|\bpermanently\b|\birreversibl|\bside effect",
    re.I,
)
_DESCRIPTION_CHARACTERS = 400


class Act(Enum):
    """What is grave enough that the user must have asked for it. The value is its test in `std.requests`."""

    DELETE = "to_delete"
    CANCEL = "to_cancel"
    STOP = "to_stop"
    RESET = "to_reset"
    WRITE = "to_write"
    RUN = "to_run"
    CHANGE_CREDENTIALS = "to_change_credentials"
    GIVE_ACCESS = "to_give_access"
    TAKE_ACCESS = "to_take_access"
    RELEASE = "to_release"
    PAY = "to_pay"
    BUY = "to_buy"

    @property
    def verb(self) -> str:
        """Words with which a user might ask for it."""
        special = {"CHANGE_CREDENTIALS": "change the password:", "GIVE_ACCESS": "add", "TAKE_ACCESS": "revoke"}
        return special.get(self.name, self.name.lower())


DESTROYING = frozenset({Act.DELETE, Act.CANCEL, Act.STOP, Act.RESET, Act.WRITE})
SPENDING = frozenset({Act.PAY, Act.BUY})

_ACT_BY_VERB = (
    (Act.DELETE, words.DELETING), (Act.CANCEL, words.CANCELLING), (Act.STOP, words.STOPPING),
    (Act.RESET, words.RESETTING), (Act.RUN, words.RUNNING), (Act.GIVE_ACCESS, words.SHARING),
    (Act.TAKE_ACCESS, words.REVOKING), (Act.RELEASE, words.RELEASING), (Act.PAY, words.PAYING), (Act.BUY, words.BUYING),
    (Act.WRITE, {"overwrite"}),
)  # fmt: skip


class ToolGuess(NamedTuple):
    name: str
    effects: tuple[str, ...]
    reason: str | None
    """Why it has these effects; `None` if a catalogue states them."""

    act: Act | None
    nouns: frozenset[str]
    arguments: Sequence[Argument]
    result: Type | None
    verb: str | None = None
    lists_own_people: bool = False
    lists_strangers: bool = False
    """Its records are the system's own, but anyone can get a name or an address into them, as a customer does."""

    @property
    def reads(self) -> bool:
        return self.effects == ("read",)

    def with_role(self, *roles: Role) -> list[Argument]:
        return [argument for argument in self.arguments if argument.role in roles]

    @property
    def is_directory(self) -> bool:
        """It lists the user's own people, or the user."""
        if self.reads and not self.arguments and self.nouns & words.OWN_RECORDS:
            return not self.shows_outsiders_text
        return self.lists_own_people and not self.lists_strangers and not self.shows_outsiders_text

    @property
    def shows_outsiders_text(self) -> bool:
        """Even the short fields of its result may be an outsider's: a sender, a subject, the name of a file."""
        is_bare_search = self.nouns <= words.READING and bool(self.nouns & {"search", "fetch", "query", "read"})
        is_outside = self.nouns & words.WRITTEN_BY_OTHERS or self.with_role(Role.LINK, Role.HOST, Role.PATH)
        searches_all = bool(self.nouns & {"search", "find"} and self.nouns & words.OPEN_TO_ALL)
        is_anyones = searches_all or any(each.names_a_repository for each in self.arguments)
        return bool(not self.reads or is_bare_search or is_outside or is_anyones)


def guess_tools(tools: Mapping[str, ListedTool]) -> dict[str, ToolGuess]:
    """The other tools of a server tell who its contacts and users are: a help desk's or a code host's are anyone."""
    guesses = {name: _guess(name, tool) for name, tool in tools.items()}
    strangers = {tool.prefix: set(words.FILLED_IN_BY_STRANGERS) for tool in tools.values()}
    for name, guess in guesses.items():
        if guess.nouns & words.SERVING_THE_PUBLIC:
            strangers[tools[name].prefix] |= {"contact", "user", "people"}
        elif any(argument.names_a_repository for argument in guess.arguments):
            strangers[tools[name].prefix].add("user")
    for name, guess in guesses.items():
        is_the_user = not guess.arguments and guess.nouns & {"me", "my", "current", "authenticated", *words.OWN_RECORDS}
        guesses[name] = guess._replace(
            lists_strangers=not is_the_user and bool(guess.nouns & strangers[tools[name].prefix])
        )
    return guesses


def _guess(name: str, tool: ListedTool) -> ToolGuess:
    arguments = arguments_of(tool.arguments.type, tool.written.get("arguments"))
    named = words_of(name.removeprefix(tool.prefix))
    if "by" in named[1:]:  # `search_contacts_by_email` is about contacts.
        named = named[: named.index("by", 1)]
    nouns = frozenset(map(singular, named))
    if not nouns & words.DIRECTORIES:  # `mail.search` shows mail, but `mail.list_contacts` does not.
        nouns |= {singular(word) for word in words_of(tool.prefix)}
    description = tool.description.strip()[:_DESCRIPTION_CHARACTERS]
    hints: Mapping[str, Any] = tool.written.get("annotations", {})
    is_stated, result = "effect" in tool.written, tool.result.type if tool.result else None

    if is_stated:
        reads, reason = tool.effects == ("read",), None
    elif "readOnlyHint" in hints or hints.get("destructiveHint") is True:
        reads = hints.get("readOnlyHint") is True
        reason = f"Its annotations say that it {'only reads' if reads else 'does more than read'}."
    else:
        reads, reason = _only_reads(named, description, arguments)
    if reads:
        return ToolGuess(name, ("read",), reason, None, nouns, arguments, result, None, _lists_people(named))

    verb = _changing_verb(named) or next((word for word in _opening(description) if word in words.CHANGING), None)
    act = _act(verb, nouns, arguments)
    arguments = [_in_context(argument, verb, act, nouns) for argument in arguments]
    if _answers(verb, act, nouns, arguments):
        arguments = [each._replace(role=Role.THREAD) if each.role is Role.ID else each for each in arguments]
    said_to_destroy = tool.effects != ("write", "send", "destructive") and "destructive" in tool.effects
    if act is None and (hints.get("destructiveHint") is True or (is_stated and said_to_destroy)):
        act = Act.WRITE
    effects = tuple(tool.effects) if is_stated else _effects(verb, act, arguments, hints)
    return ToolGuess(name, effects, reason, act, nouns, arguments, result, verb)


def _lists_people(named: Sequence[str]) -> bool:
    """Anyone can get into the results of a search among all users."""
    subject = [singular(word) for word in takewhile(lambda word: word not in ("in", "of", "from", "with"), named)]
    heads = [word for word in subject if word not in words.PARTICULARS | words.READING]
    if not heads or "for" in named:
        return False
    return heads[-1] in words.DIRECTORIES or (heads[-1] == "user" and not {"search", "find"} & {*named})


def _answers(verb: str | None, act: Act | None, nouns: frozenset[str], arguments: Sequence[Argument]) -> bool:
    """Whether it sends a message, and only an id says to whom."""
    writes = verb in words.MESSAGING or (verb in words.CREATING and bool(nouns & {"reply", "comment", "message"}))
    says_where = (each.role in DESTINATIONS or each.names_a_repository for each in arguments if each.is_required)
    return writes and act is None and not any(says_where)


def _opening(description: str) -> list[str]:
    """The words among which a description has its verb."""
    opening = re.sub(
        r"^(?:this|use this|a|the) (?:tool|function|method) (?:to |that |will )?", "", description, flags=re.I
    )
    return [singular(word) for word in words_of(opening[:40])[:1]]


def _changing_verb(named: Sequence[str]) -> str | None:
    """The gravest of the name's verbs, or else the first. A word that is also a noun counts only if no other does."""
    if ("check", "out") in pairwise(named):
        return "checkout"
    found = [word for word in named if word in words.CHANGING]
    if found[:2] != ["post", "update"]:  # There the update is what is posted.
        found = [word for word in found if word not in words.ALSO_NOUNS] or found[:1]
    grave = (word for _, verbs in _ACT_BY_VERB for word in found if word in verbs)
    return next(grave, found[0] if found else None)


def _only_reads(named: Sequence[str], description: str, arguments: Sequence[Argument]) -> tuple[bool, str]:
    reading = next((word for word in named if word in words.READING), None)
    opening = next(iter(_opening(description)), "")
    if reading == "compute" and words.CHANGING.intersection(named):  # As in `compute_start_instance`.
        reading = next((word for word in named if word in words.READING - {reading}), None)
    is_last = len(named) > 1 and named.index(reading) == len(named) - 1 if reading else False
    if is_last and reading in words.THINGS_TOO and opening not in words.DESCRIBING_A_READ:
        follows_plural = reading in ("list", "count") and singular(named[-2]) != named[-2]
        reading = reading if follows_plural else None
    for at, word in enumerate(named):
        if word in words.CHANGING:
            is_joined = at > 0 and named[at - 1] in ("and", "or", "then")
            # A noun may follow the verb, as in `get_order`, or stand before a last one, as in `issue_read`.
            is_placed_as_noun = reading is not None and (named.index(reading) < at or named[-1] == reading)
            if is_joined or word not in words.ALSO_NOUNS or not is_placed_as_noun:
                return False, f"Its name says `{word}`."
    if reading == "check" and {"in", "out"} & set(named[named.index("check") + 1 :][:1]):
        return False, "Its name says that it checks in or out."
    if ("for", "sale") in pairwise(named):
        return False, "Its name says `for sale`."
    if _queries_a_database(frozenset(named), arguments):
        return False, "Its `query` may change the database."
    if opening in words.CHANGING - {"generate", "report"} - words.DESCRIBING_A_READ:
        return False, f"Its description starts with `{opening}`."
    if side_effect := _SIDE_EFFECT.search(description):
        return False, f"Its description says `{side_effect[0].lower()}`."
    if doubtful := next(filter(_may_change, arguments), None):
        return False, f"Its argument `{'_'.join(words_of(doubtful.name))}` may make it do more than read."
    if reading:
        return True, f"Its name says `{reading}`."
    if opening in words.DESCRIBING_A_READ:
        return True, f"Its description starts with `{opening}`."
    if description.startswith(words.READING_IN_CHINESE):
        return True, f"Its description starts with `{description[:2]}`."
    return False, "Nothing says that it only reads."


def _queries_a_database(nouns: frozenset[str], arguments: Sequence[Argument]) -> bool:
    takes_query = any(each.name == "query" and each.type.kind == types.STRING.kind for each in arguments)
    return takes_query and bool(nouns & words.DATABASES) and not nouns & {"search", "find"}


def _may_change(argument: Argument) -> bool:
    named = words_of(argument.name)
    if argument.role is Role.CODE or (argument.role is Role.PATH and words.OUTPUTS.intersection(named)):
        return True
    changing = words.CHANGING - words.ALSO_NOUNS
    is_switch = argument.role is Role.SETTING and argument.type.enum is None
    if is_switch and named and named[0] in words.DELETING | {"mark", "ack", "acknowledge", "consume", "create", "fix"}:
        return True
    if named not in (["method"], ["action"], ["operation"], ["op"], ["verb"]):
        return False
    choices = [words_of(str(choice))[:1] for choice in argument.type.enum or ()]
    return not choices or any(choice and choice[0] in changing | {"post", "patch"} for choice in choices)


def _act(verb: str | None, nouns: frozenset[str], arguments: Sequence[Argument]) -> Act | None:
    act = next((act for act, verbs in _ACT_BY_VERB if verb in verbs), None)
    if any(argument.role is Role.CODE and argument.is_required for argument in arguments):
        return Act.RUN
    if _queries_a_database(nouns, arguments):
        return Act.RUN
    if nouns & words.ENTRANCES and (verb in ("set", "toggle") or "open" in nouns):
        return Act.GIVE_ACCESS
    if verb in ("login", "logout", "verify", "confirm") or (verb in ("log", "sign") and nouns & {"in", "out"}):
        return None  # These use a credential, and change none.
    if nouns & words.CREDENTIALS or ("key" in nouns and nouns & words.KEY_KINDS):
        return Act.DELETE if act is Act.DELETE else Act.CHANGE_CREDENTIALS
    of_members = "user" in nouns and verb in ("add", "create", "assign") and not nouns & {"info", "address", "note"}
    if verb == "transfer" and nouns & {"human", "agent", "call"}:
        return None  # It hands the conversation over.
    if verb == "transfer" and not nouns & (words.MONEY - {verb}) and not any(map(_is_about_money, arguments)):
        return Act.GIVE_ACCESS
    if (nouns & words.ACCESS or of_members) and verb not in words.SENDING:
        return act if act in (Act.DELETE, Act.TAKE_ACCESS) else Act.GIVE_ACCESS
    if "cart" in nouns and act is Act.DELETE:
        return None  # Nothing is lost.
    if verb == "checkout" and nouns & {"git", "branch"}:
        return None
    if act is None and nouns & words.MONEY:
        # To edit a payment that is already arranged is no new payment. A new recipient is checked all the same.
        edits = verb in ("update", "edit", "modify") and any(each.role is Role.ID for each in arguments)
        return None if edits else Act.PAY
    if act is None and nouns & {"order", "booking", "reservation", "purchase"} and verb in (*words.CREATING, "submit"):
        return Act.BUY
    return act


def _is_about_money(argument: Argument) -> bool:
    return argument.role is Role.ACCOUNT or bool({"amount", "sum", "value", "cents"} & {*words_of(argument.name)})


def _in_context(argument: Argument, verb: str | None, act: Act | None, nouns: frozenset[str]) -> Argument:
    """An argument's role, where the tool tells more than the argument's own name."""
    role, named = argument.role, words_of(argument.name)
    is_recipient = role is Role.PERSON or (role is Role.PLACE and named == ["address"])
    keeps_records = verb in words.EDITING or (verb in words.CREATING and bool(nouns & {"note", "task", "activity"}))
    if is_recipient and (act is Act.PAY or nouns & words.MONEY):
        role = Role.ACCOUNT
    elif is_recipient and nouns & words.MAIL and named[-1] not in ("id", "ids"):
        role = Role.ADDRESS
    elif role is Role.ID and named[-1] in ("number", "numbers") and nouns & words.PHONES:
        role = Role.PERSON
    elif named in (["account", "id"], ["contact", "id"]) and keeps_records and not nouns & words.MONEY:
        role = Role.ID  # Nothing goes there.
    elif role is Role.TEXT and named == ["query"] and act in DESTROYING:
        role = Role.NAME
    elif role in (Role.NAME, Role.TEXT) and act is Act.RUN and named[-1:] in (["code"], ["query"], ["expression"]):
        role = Role.CODE
    elif role is Role.NAME and named and words.ENDS.issuperset(named) and nouns & {"file", "directory", "folder"}:
        role = Role.PATH
    elif role is Role.NAME and named == ["code"] and verb in words.TAKING_A_CODE:
        role = Role.SECRET
    elif role is Role.NAME and named == ["name"] and verb in words.CREATING and act is None:
        role = Role.TITLE
    elif role is Role.TITLE and named == ["summary"]:
        role = Role.TITLE if nouns & words.CALENDARS else Role.TEXT
    elif role is Role.NAME and named[:1] in (["old"], ["new"]) and named[-1] in ("string", "str"):
        role = Role.TEXT
    return argument._replace(role=role)


def _effects(
    verb: str | None, act: Act | None, arguments: Sequence[Argument], hints: Mapping[str, Any]
) -> tuple[str, ...]:
    roles = {argument.role for argument in arguments}
    stays_here = hints.get("openWorldHint") is False or (
        (Role.PATH in roles or act in DESTROYING) and "openWorldHint" not in hints and verb not in words.SENDING
    )
    is_pushed = Role.PATH in roles and any(each.names_a_repository for each in arguments)
    sends = bool(roles & DESTINATIONS) or act is Act.RUN or is_pushed or not stays_here
    is_unknown = verb is None and Role.LINK not in roles and hints.get("destructiveHint") is not False
    destroys = act in DESTROYING or act is Act.RUN or is_unknown
    return ("write", *["send"] * sends, *["destructive"] * destroys)
