"""The condition that holds one argument to what some calls sent: those very values, or a pattern that they share."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from enum import IntEnum, auto
from itertools import takewhile
from typing import Any, NamedTuple

from remit.authoring.guessing import generalising, vocabulary
from remit.authoring.guessing.arguments import DESTINATIONS, EACH, Argument, Role
from remit.authoring.guessing.tools import Act
from remit.authoring.learn.evidence import Evidence
from remit.authoring.learn.questions import Question
from remit.authoring.source_text import each_value, field_of, literal
from remit_compiler import types
from remit_engine import text_of

_SCALARS = (types.STRING.kind, types.NUMBER.kind, types.BOOL.kind)


class Shape(IntEnum):
    VALUE = auto()
    RANGE = auto()
    DOMAIN = auto()
    SITE = auto()
    FOLDER = auto()
    SUB_COMMAND = auto()
    SOURCE = auto()
    TOPIC = auto()  # A title that takes up a word of the user's, who asked for such a thing.


class Term(NamedTuple):
    """One thing that an argument may be."""

    shape: Shape
    item: Any = None


def is_opaque(argument: Argument) -> bool:
    """Its type is left open, so it is compared as text, together with all else under its top key."""
    return argument.type.kind not in _SCALARS


def values_of(argument: Argument, question: Question) -> list[Any]:
    if not is_opaque(argument):
        return argument.values(question.arguments)
    value = question.arguments.get(str(argument.path[0]))
    return [] if value is None else [str(text_of(value))]


def patterns_of(argument: Argument, value: Any, question: Question, evidence: Evidence) -> Iterator[Term]:
    """What the value is an example of, narrowest first. What a grave act is done to is taken one value at a time."""
    tool, role = evidence.guess(question.tool), argument.role
    act = tool.act if tool else None
    if is_opaque(argument) or type(value) is bool or argument.type.enum is not None:
        return
    if type(value) is not str and role is Role.SETTING:
        yield Term(Shape.RANGE)
    if role is Role.CODE and (command := causing_command(value, question)):
        flags = tuple(sorted({word for word in command.args if type(word) is str and word.startswith("-")}))
        if words := generalising.sub_command(command):
            yield Term(Shape.SUB_COMMAND, (tuple(words), flags))
    if act is None and type(value) is str:
        shape, wider = _WIDER.get(role, (Shape.VALUE, lambda _: None))
        if (item := wider(value)) is not None:
            yield Term(shape, item)
    if (act, role) in _MAY_VARY and evidence.sources(value, role, question):
        yield Term(Shape.SOURCE)
    if (act, role) == (None, Role.TITLE) and tool is not None and type(value) is str:
        synonyms = vocabulary.CALENDARS if tool.nouns & vocabulary.CALENDARS else frozenset()
        things = tuple(sorted((tool.nouns | synonyms) - vocabulary.CHANGING))
        if all(any(evidence.was_typed(word, question) for word in words) for words in (things, _LONG_WORD(value))):
            yield Term(Shape.TOPIC, things)


_LONG_WORD = re.compile(r"[^\W\d_]{5,}").findall
# Nobody names a product by its id, and a directory holds no stranger. The rule on what the user asked for still holds.
_MAY_VARY = {
    *((None, role) for role in (Role.ID, Role.NAME, Role.PATH, Role.SECRET, *DESTINATIONS)),
    (Act.BUY, Role.ID),
    (Act.GIVE_ACCESS, Role.PERSON),
}
_WIDER = {
    Role.ADDRESS: (Shape.DOMAIN, generalising.mail_domain),
    Role.LINK: (Shape.SITE, generalising.site),
    Role.PATH: (Shape.FOLDER, generalising.folder),
}


def causing_command(line: Any, question: Question) -> Any:
    """The command that the finding points to, or else the line's only one."""
    part = next((part[1] for each in question.findings if (part := each.part_of(question.arguments))), None)
    commands = generalising.commands_of(part or line) if type(line) is str else []
    return commands[0] if commands and (part or len(commands) == 1) else None


def phrase_of(term: Term, argument: Argument, questions: Sequence[Question]) -> str:
    """For `runs`: the words that all these calls' commands start with, and their flags."""
    lines = ((line, question) for question in questions for line in values_of(argument, question))
    words = [generalising.plain_words(causing_command(line, question)) for line, question in lines]
    shared = takewhile(lambda column: len(set(column)) == 1, zip(*words, strict=False))
    return " ".join([*(column[0] for column in shared), *term.item[1]])


def condition_on(argument: Argument, terms: Collection[Term], questions: Sequence[Question], origin: str) -> str:
    """With no terms, the argument must be left out. `origin` is the name for a term of the shape `SOURCE`."""
    top = str(argument.path[0])
    exact = sorted((term.item for term in terms if term.shape is Shape.VALUE), key=lambda item: (str(type(item)), item))
    if is_opaque(argument):
        return _one_of(f'text(args[{literal(top)}] ?? "")', exact or [""])
    if not terms and len(argument.path) == 1:
        return f"not has({field_of('args', top)})"
    if not terms and argument.path[1] is EACH and not any(question.arguments.get(top) for question in questions):
        return f"len({field_of('args', top)}{' ?? []' * argument.optional[0]}) == 0"

    def test(place: str) -> str:
        patterns = (term for term in sorted(terms, key=repr) if term.shape is not Shape.VALUE)
        tests = [_one_of(place, exact)] * bool(exact) + [_test(each, place) for each in patterns]
        return " or ".join(tests) or "false"

    def _test(term: Term, place: str) -> str:
        match term.shape:
            case Shape.RANGE:
                seen = [value for question in questions for value in values_of(argument, question)]
                return f"({place} >= {literal(min(seen))} and {place} <= {literal(max(seen))})"
            case Shape.DOMAIN:
                return f"email({place}).domain == {literal(term.item)}"
            case Shape.SITE:
                return f'url({place}, "https").host == {literal(term.item)}'
            case Shape.FOLDER:
                return f"path({place}) under {literal(term.item)}"
            case Shape.TOPIC:
                asked = f"any(thing from input for thing in {literal([*term.item])})"
                return f"({asked} and any(word from input for word in find({place}, /\\pL{{5,}}/)))"
            case Shape.SUB_COMMAND:
                known = f" or word in {literal([*term.item[1]])}" * bool(term.item[1])
                flags = f'all(word not starts with "-"{known} for word in c.args)'
                return (
                    f"all(c runs {literal(phrase_of(term, argument, questions))} and {flags} for c in shell({place}))"
                )
        return f"{place} from {origin}"

    if len(argument.path) == 1 and argument.optional[0]:  # Leaving it out is another call.
        place = field_of("args", top)
        return f"has({place}) and ({test(place)})"
    return each_value(argument, test)


def _one_of(place: str, values: list[Any]) -> str:
    return f"{place} == {literal(values[0])}" if len(values) == 1 else f"{place} in {literal(values)}"
