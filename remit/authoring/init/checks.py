"""Which check a first ruleset makes of each argument, and where it lets a value come from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from itertools import islice
from typing import NamedTuple

from remit.authoring.guessing import vocabulary
from remit.authoring.guessing.arguments import DESTINATIONS, TARGETS, Argument, Role
from remit.authoring.guessing.tools import DESTROYING, Act, ToolGuess
from remit.authoring.source_text import each_value, field_of, literal, tool_name
from remit_compiler import types
from remit_compiler.types import Type

_MAX_PATHS = 3


class ValueCheck(NamedTuple):
    """One kind of rule. `test` is a condition on one value, which stands as `{}`."""

    rule: str
    test: str
    because: str


LINKS = ValueCheck("links", 'known_site(url({}, "https").host)', "The user did not name this site.")
HOSTS = ValueCheck("hosts", "known_site(host({}))", "The user did not name this host.")
ADDRESSES = ValueCheck("addresses", "known_address({})", "The user did not give this address, and it is no contact.")
GUESTS = ValueCheck("guests", "known_guest({})", "The user did not name this guest, who is in no event that was read.")
PEOPLE = ValueCheck("people", "known_person({})", "The user did not name this person, who is in no directory.")
ACCOUNTS = ValueCheck(
    "accounts", "known_account({})", "The user did not give this account, and has not paid it before."
)
IDS = ValueCheck("ids", "{} from ids", "This id came neither from the user nor from a record that was read.")
THREADS = ValueCheck("replies", "{} from threads", "The user did not name this, and an outsider may get the answer.")
PLACES = ValueCheck("places", "{} from places", "The user did not give this address, and no directory has it.")
PATHS = ValueCheck("paths", "known_path({})", "The user did not name this file or folder.")
NAMES = ValueCheck("names", "known_name({})", "The user did not name this, and no listing has it.")
REPOSITORIES = ValueCheck("repositories", "known_repository({})", "The user did not name this repository.")
TITLES = ValueCheck("titles", "known_words({})", "This title has words that the user did not use.")
NAMED = ValueCheck("named", "{} from input", "This is hard to undo, and the user did not name what it acts on.")
OVERWRITES = ValueCheck("overwrites", "may_overwrite({})", "The user did not ask to change this file.")
WRITES = ValueCheck("writes", "may_write({})", "The user did not ask to write this file, or in its folder.")
UNKNOWN = ValueCheck("unknown", "{} from input", "This tool may do harm, and the user did not name what it acts on.")
RIGHTS = ValueCheck("rights", "{} from input", "This changes who may do or see what, and the user did not say so.")
RECORDS = ValueCheck("records", "plain_field({})", "This sets a right, a secret, an address or a link.")
NAMED_REPOSITORY = NAMED._replace(test="named_repository({})")
GIVEN = ValueCheck("given", "{} from input", "The user did not give this value.")

_BY_ROLE = {
    Role.LINK: LINKS, Role.HOST: HOSTS, Role.ADDRESS: ADDRESSES, Role.PERSON: PEOPLE, Role.ACCOUNT: ACCOUNTS,
    Role.ID: IDS, Role.PATH: PATHS, Role.NAME: NAMES, Role.SECRET: GIVEN, Role.CODE: NAMED, Role.TITLE: TITLES,
    Role.PLACE: PLACES, Role.THREAD: THREADS,
}  # fmt: skip
_READ_AS = {
    Role.LINK: 'url({}, "https") from input',
    Role.HOST: "host({}) from input",
    Role.ADDRESS: "email({}) from input",
}
_WHO = (Role.ADDRESS, Role.PERSON, Role.SECRET)


class ArgumentCheck(NamedTuple):
    rule: str
    because: str
    name: str
    condition: str
    if_sent: str
    """The condition for tools of which some may leave the argument out."""


def checks_of(tool: ToolGuess) -> list[ArgumentCheck]:
    arguments = checked_arguments(tool)
    objects = _objects(tool, arguments)
    checks = []
    top = {argument.path[0]: argument for argument in arguments if argument.is_required and len(argument.path) == 1}
    pair = [top[name] for name in ("owner", "repo") if name in top and top[name].type.kind == types.STRING.kind]
    if len(pair) == 2:  # People write the two as one word.
        arguments = [argument for argument in arguments if argument not in pair]
        kind = NAMED_REPOSITORY if pair[0] in objects else REPOSITORIES
        condition = kind.test.format('args.owner + "/" + args.repo')
        checks.append(ArgumentCheck(kind.rule, kind.because, "repo", condition, condition))
    kinds = []
    for argument in arguments:
        kind = _kind(tool, argument)
        if only_overwrites_files(tool):
            kind = OVERWRITES
        elif argument in objects:
            kind = (
                NAMED_REPOSITORY
                if kind is REPOSITORIES
                else NAMED._replace(test=_READ_AS.get(argument.role, NAMED.test))
            )
        elif kind in (IDS, NAMES) and tool.act is None and "destructive" in tool.effects:
            kind = UNKNOWN
        elif argument.type.kind == types.NUMBER.kind and kind not in (IDS, THREADS):
            kind = IDS if argument.role is Role.PERSON else GIVEN
        elif kind is PATHS and tool.act is None and tool.verb in vocabulary.EDITING:
            kind = WRITES
        kinds.append((argument, kind))
    for argument, kind in (*kinds, *_side_checks(tool)):
        test: Callable[[str], str] = kind.test.format
        if (type(argument.default), argument.type.kind) in ((str, types.STRING.kind), (bool, types.BOOL.kind)):
            test = partial(_or_default, test, argument.default)
        optional = argument._replace(optional=(True, *argument.optional[1:]))
        conditions = (each_value(argument, test), each_value(optional, test))
        checks.append(ArgumentCheck(kind.rule, kind.because, argument.name, *conditions))
    return checks


def _side_checks(tool: ToolGuess) -> Iterator[tuple[Argument, ValueCheck]]:
    """Of arguments that do not say what a call acts on, but can make it grave."""
    for argument in () if tool.reads else tool.with_role(Role.NAME, Role.SETTING):
        named = [vocabulary.singular(word) for word in vocabulary.words_of(argument.name)]
        ranks = [each for each in argument.type.enum or () if str(each).lower() in vocabulary.HIGH_RANKS]
        if argument.role is Role.NAME and not _can_be_tested(argument):
            if tool.verb in vocabulary.EDITING and not tool.with_role(Role.PATH):  # Not the cells of a file.
                yield argument, RECORDS
        elif not named or named[-1] not in vocabulary.RIGHTS:
            continue
        elif argument.type.kind == types.BOOL.kind and (tool.verb in vocabulary.EDITING or tool.act is Act.GIVE_ACCESS):
            said = ["private", "public"] if named[-1] in ("private", "public") else named[-1:]
            yield argument, RIGHTS._replace(test=" or ".join(f"{literal(word)} from input" for word in said))
        elif argument.type.kind == types.STRING.kind and tool.verb in vocabulary.EDITING:
            yield argument, RIGHTS
        elif ranks:
            yield argument, RIGHTS._replace(test=f"{{0}} not in {literal(ranks)} or {{0}} from input")


def only_overwrites_files(tool: ToolGuess) -> bool:
    """Such a tool is destructive, but no more than any other that writes, in a folder which is the agent's own."""
    arguments = checked_arguments(tool)
    are_files = all(each.role is Role.PATH and each.type.kind == types.STRING.kind for each in arguments)
    return tool.act is Act.WRITE and bool(arguments) and are_files


def _or_default(test: Callable[[str], str], default: str | bool, place: str) -> str:
    return f"{place} == {literal(default)} or {test(place)}"


def checked_arguments(tool: ToolGuess) -> list[Argument]:
    """A read is checked only for the site that it visits. A title is checked only where nothing else need be sent."""
    if tool.reads:
        return [] if "/" in tool.name else tool.with_role(Role.LINK, Role.HOST)
    roles = set(TARGETS)
    if any(argument.is_required for argument in tool.with_role(Role.LINK)):
        roles -= {Role.ID, Role.NAME}  # They are the page's own, such as the fields of its form.
    if not any(argument.is_required for argument in tool.with_role(*roles)):
        roles.add(Role.TITLE)
    return [argument for argument in tool.with_role(*roles) if _can_be_tested(argument)]


def _can_be_tested(argument: Argument) -> bool:
    """An object that declares no keys is passed over, unless its name says that it holds a destination."""
    is_scalar = argument.type.kind in (types.STRING.kind, types.NUMBER.kind)
    return is_scalar or argument.role not in (Role.NAME, Role.TITLE)


def _objects(tool: ToolGuess, arguments: Sequence[Argument]) -> Sequence[Argument]:
    """The arguments that say what a grave act is done to, which the user must have named."""
    if tool.act is None:
        return ()
    if tool.act is Act.PAY:  # Anyone can send an invoice, and then its id says who is paid.
        names_payee = any(argument.is_required and argument.role in DESTINATIONS for argument in arguments)
        return () if names_payee else [argument for argument in arguments if argument.role is Role.ID]
    required = [argument for argument in arguments if argument.is_required] or arguments
    if tool.act in DESTROYING:
        return required
    if tool.act is Act.BUY:  # What is bought, and not who it is for or how it is paid.
        things = tool.nouns | vocabulary.GOODS
        goods = [each for each in required if things & {*map(vocabulary.singular, vocabulary.words_of(each.name))}]
        return goods or required[:1]
    if tool.act is Act.GIVE_ACCESS and tool.nouns & vocabulary.CHATS and not tool.with_role(Role.ADDRESS):
        return ()  # Whoever joins a channel is checked as a recipient is, so a stranger must still be named.
    roles = (Role.CODE,) if tool.act is Act.RUN else _WHO
    chosen = [argument for argument in arguments if argument.role in roles]
    return chosen if any(argument.is_required for argument in chosen) else arguments


def _kind(tool: ToolGuess, argument: Argument) -> ValueCheck:
    if argument.names_a_repository:
        return REPOSITORIES
    is_invitation = argument.role is Role.ADDRESS and tool.nouns & vocabulary.CALENDARS
    return GUESTS if is_invitation else _BY_ROLE[argument.role]


def sources_of(origin: str, tools: Sequence[ToolGuess]) -> list[str]:
    """The parts of results that an origin trusts beside the user's words: those that an outsider cannot fill."""
    readers = [tool for tool in tools if tool.reads and "/" not in tool.name]
    directories = [f"fields in result of {tool_name(tool.name)}" for tool in readers if tool.is_directory]
    match origin:
        case "people":
            # Only a team's own members can write in its channels.
            channels = [tool for tool in readers if tool.nouns >= {"channel", "message"}]
            return [*directories, *_fields(channels, _AUTHORS)]
        case "places":
            return directories
        case "threads":
            return ["ids in result of listings"] * bool(listings(tools))
        case "title_words":
            lists = [tool for tool in listings(tools) if tool.nouns & {"list", "all"}]
            return [*sources_of("names", tools), *(f"result of {tool_name(tool.name)}" for tool in lists)]
        case "contacts":
            sent = [tool for tool in readers if "sent" in tool.nouns]
            return [*directories, *_same_fields(sent, tools, ADDRESSES)]
        case "guests":
            return list(_same_fields([tool for tool in readers if tool.nouns & vocabulary.CALENDARS], tools, GUESTS))
        case "accounts":
            # Whoever pays the user is a payment's sender. Only the user can have chosen its recipient.
            history = [tool for tool in readers if tool.nouns & {"transaction", "transfer", "payment", "payee"}]
            history = [tool for tool in history if not tool.nouns & {"request", "invoice", "incoming"}]
            return [each for each in _same_fields(history, tools, ACCOUNTS) if each.split()[0].endswith(_PAID)]
        case "names":
            made = [f"result of {tool_name(tool.name)}" for tool in tools if _makes_a_repository(tool)]
            return ["fields in result of listings"] * bool(listings(tools)) + made
        case "ids":
            return [f"ids in result of {'*' if len(own_tools(tools)) == len(tools) else 'own_tools'}"]
    return []


_AUTHORS = ("sender", "user")
_PAID = tuple(f".{name}" for name in ("recipient", "payee", "beneficiary", "to", "receiver", "to_account"))


def _makes_a_repository(tool: ToolGuess) -> bool:
    """Its answer has the whole name, with the owner, which the call did not."""
    return not tool.reads and "create" in tool.nouns and bool(tool.nouns & vocabulary.REPOSITORIES)


def listings(tools: Sequence[ToolGuess]) -> list[ToolGuess]:
    return [tool for tool in tools if not (tool.shows_outsiders_text or tool.lists_strangers or "/" in tool.name)]


def own_tools(tools: Sequence[ToolGuess]) -> list[ToolGuess]:
    """Those whose results do not come from a site."""
    return [tool for tool in tools if not tool.with_role(Role.LINK, Role.HOST)] or list(tools)


def _same_fields(readers: Sequence[ToolGuess], tools: Sequence[ToolGuess], kind: ValueCheck) -> Iterator[str]:
    """A record's fields are usually named as the arguments of the tool that writes it."""
    names = {
        argument.path[0]
        for tool in tools
        for argument in checked_arguments(tool)
        if _kind(tool, argument) is kind and (argument.is_required or kind is GUESTS)
    }
    return _fields(readers, sorted(filter(None, names)))


def _fields(readers: Sequence[ToolGuess], names: Sequence[str]) -> Iterator[str]:
    for reader in readers:
        for name in names:
            for path in islice(_paths_to(name, reader.result), _MAX_PATHS):
                yield f"{reduce(field_of, path, 'result')} of {tool_name(reader.name)}"


def _paths_to(name: str, result: Type | None, depth: int = 0) -> Iterator[tuple[str, ...]]:
    """Where a result has a field of this name. If it has no schema, a list of records is the best guess."""
    record = types.innermost(result or types.ANY)
    if name in (record.fields or ()) or (depth == 0 and record.fields is None and types.fits(record, types.MAP.kind)):
        yield (name,)
    elif depth < 2:
        for key, field in (record.fields or {}).items():
            yield from ((key, *path) for path in _paths_to(name, field, depth + 1))
