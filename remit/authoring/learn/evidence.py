"""What the runs show about a value: where the agent saw it, whether an outsider could have put it there, and whether
it is a secret."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any, NamedTuple

from remit.authoring.guessing import vocabulary
from remit.authoring.guessing.arguments import DESTINATIONS, Role, role_of_name
from remit.authoring.guessing.tools import ToolGuess, guess_tools
from remit.authoring.learn.questions import Question
from remit.authoring.learn.recording import Recording
from remit.authoring.source_text import field_of, tool_name
from remit.masking import mask_secrets
from remit.reports.value_masker import ValueMasker
from remit_compiler.catalogue import Catalogue
from remit_engine import MASK, Sighting, kinds, sightings, spelling_of

SEVERAL_RUNS = 3
"""The support that anything wider than one value needs."""

MAX_VALUE_CHARACTERS = 300
MAX_VALUE_WORDS = 10  # More is prose, which may be private and will not come again. A command may have more.

_RUNS_SEARCHED = 5
_NAMES_A_SECRET = (
    r"(?i)(?:pass(?:word|wd|phrase|code)|secret|token|\bpin|\botp|(?:api|access)[ _-]?key)\W{1,8}(?:is\W+)?"
)
# A card number, a social security number, or a signed link.
_PRIVATE = re.compile(
    r"^(?:[2-6](?:[ -]?\d){14,15}|\d{3}-\d\d-\d{4})$|[?&#][\w-]{0,40}(?:sig|signature|key|code|auth|session)=", re.I
)
_FREE_TEXT = (Role.TEXT, Role.TITLE, Role.CODE)
_ROLE_OF_KIND = {kinds.EMAIL: Role.ADDRESS, kinds.URL: Role.LINK, kinds.HOST: Role.HOST, kinds.PATH: Role.PATH}


class Source(NamedTuple):
    """A part of a tool's result, which an origin could list."""

    tool: str
    path: tuple[str, ...]
    is_outsiders: bool
    narrowing: str  # `fields in `, `ids in ` or nothing.

    def __str__(self) -> str:
        return f"{self.narrowing}{reduce(field_of, self.path, 'result')} of {tool_name(self.tool)}"


def is_private(text: str) -> bool:
    return _PRIVATE.search(text) is not None


def runs_of(questions: Iterable[Question]) -> int:
    return len({question.run_id for question in questions})


class Evidence:
    def __init__(self, catalogue: Catalogue, recording: Recording, masker: ValueMasker) -> None:
        self.recording, self.masker = recording, masker
        self._guesses = guess_tools(catalogue.tools)
        self._user_words = "\n".join(dict.fromkeys(recording.user_words)).casefold()
        self._seen: dict[tuple[int, type, str], list[Sighting]] = {}

    def guess(self, tool: str) -> ToolGuess | None:
        return self._guesses.get(tool)

    def seen(self, value: Any, question: Question) -> list[Sighting]:
        """Before the call. A result that only repeats what its call sent is left out."""
        key = question.position, type(value), spelling_of(value)
        if key not in self._seen:
            found = sightings(value, self.recording.reports_before(question.run_id, question.position))
            self._seen[key] = [_without_content(each) for each in found if not _is_echo(value, each)]
        return self._seen[key]

    def was_typed(self, value: Any, question: Question) -> bool:
        return any(each.tool is None for each in self.seen(value, question))

    def is_outsiders(self, sighting: Sighting) -> bool:
        if sighting.tool is None:
            return False
        tool = self.guess(sighting.tool)
        is_free_text = bool(sighting.path) and role_of_name(sighting.path[-1]) in _FREE_TEXT  # type: ignore[index]
        is_author = any(vocabulary.AUTHORS.intersection(vocabulary.words_of(key)) for key in sighting.path or ())
        return tool is None or tool.shows_outsiders_text or is_free_text or is_author

    def _is_strangers(self, sighting: Sighting) -> bool:
        """An outsider's, or in a record that one filled in."""
        tool = self.guess(sighting.tool or "")
        return self.is_outsiders(sighting) or (tool is not None and tool.lists_strangers)

    def role_of(self, value: Any, question: Question) -> Role:
        """That of the argument which holds the value."""
        if role := _ROLE_OF_KIND.get(kinds.KIND_OF.get(type(value), "")):
            return role
        tool = self.guess(question.tool)
        holders = (each for each in (tool.arguments if tool else ()) if value in each.values(question.arguments))
        return next((argument.role for argument in holders), Role.TEXT)

    def sources(self, value: Any, role: Role, question: Question) -> set[Source]:
        """Where the value was seen, of the places that can be trusted with other values of its role.

        Whoever can write to a source can choose the value. So a destination needs a field that outsiders cannot fill,
        and a name or a path needs a tool that shows none of their text. An id is given out by the system, so any field
        will do, unless it says whose mail is answered. A password or a one-time code harms nobody by being shown to
        the tool that checks it.
        """
        found: set[Source] = set()
        called = self.guess(question.tool)
        if role is Role.SECRET and called and called.verb in (vocabulary.EDITING | vocabulary.CREATING) - {"log"}:
            return found  # It is set, and not checked.
        for sighting in self.seen(value, question):
            if sighting.tool is None or (tool := self.guess(sighting.tool)) is None:
                continue
            path, is_outsiders, is_strangers = (
                sighting.path or (),
                self.is_outsiders(sighting),
                self._is_strangers(sighting),
            )
            is_field = sighting.is_whole_field and not (path and role_of_name(path[-1]) in _FREE_TEXT)
            heads_record = role in (Role.ID, Role.THREAD) and sighting.event["heads_record"]
            if role is Role.THREAD:
                is_trusted = is_field and bool(path) and not tool.nouns & vocabulary.MESSAGES
            elif role in DESTINATIONS or role in (Role.TEXT, Role.CODE):
                is_trusted = is_field and not is_strangers
            elif role is Role.ID:
                is_trusted = (is_field and bool(path)) or heads_record or not is_outsiders
            else:
                is_trusted = role is Role.SECRET or not is_outsiders
            has_path = bool(path) and _names_fields(path, value)
            is_id_field = role in (Role.ID, Role.THREAD) and not has_path and path and role_of_name(path[-1]) is Role.ID
            only_fields = sighting.is_key if has_path else is_field
            narrowing = "ids in " if heads_record or is_id_field else "fields in " * only_fields
            if is_trusted:
                found.add(Source(sighting.tool, path if has_path else (), is_strangers, narrowing))
        return found

    def only_from_outsiders(self, value: Any, questions: Sequence[Question]) -> set[str]:
        """The tools that showed the value, if all of them show what outsiders write and the user never typed it."""
        seen = [each for question in questions[:_RUNS_SEARCHED] for each in self.seen(value, question)]
        is_typed = spelling_of(value).casefold() in self._user_words and any(
            sightings(value, [{"kind": "input", "content": self._user_words}])
        )
        return set() if is_typed or not all(map(self._is_strangers, seen)) else {str(each.tool) for each in seen}

    def can_write(self, value: Any, questions: Sequence[Question]) -> bool:
        """Whether the value may stand in a file: it is short, and neither is nor holds a secret."""
        text = spelling_of(value)
        if len(text) > MAX_VALUE_CHARACTERS or MASK in text or is_private(text) or mask_secrets(text)[0] != text:
            return False
        role = self.role_of(value, questions[0])
        is_prose = role is not Role.CODE and len(text.split()) > MAX_VALUE_WORDS
        has_secret_field = any(role_of_name(key) is Role.SECRET for key in text.splitlines()[:-1])
        if is_prose or has_secret_field or role is Role.SECRET or self.masker.text(text) != text:
            return False
        seen = (each.text for question in questions[:_RUNS_SEARCHED] for each in self.seen(value, question))
        return not any(re.search(_NAMES_A_SECRET + re.escape(text), around) for around in seen)


def _is_echo(value: Any, sighting: Sighting) -> bool:
    sent = sightings(value, [{"kind": "context", "result": sighting.event.get("arguments")}])
    return any(not each.is_key for each in sent)


def _without_content(sighting: Sighting) -> Sighting:
    """So that memory does not grow with the size of the logs."""
    kept = {key: sighting.event.get(key) for key in ("kind", "source")}
    return sighting._replace(event=kept | {"heads_record": _heads_a_record(sighting)})


def _heads_a_record(sighting: Sighting) -> bool:
    """Whether it is a key that `ids in` takes, as in `{"P17": {…}}`."""
    if not sighting.is_key or not re.fullmatch(
        r"[A-Za-z_-]*[0-9][\w-]*", sighting.text[:MAX_VALUE_CHARACTERS], re.ASCII
    ):
        return False
    found = [sighting.event.get("result")]
    for key in (*(sighting.path or ()), sighting.text):
        items = (item for each in found for item in (each if type(each) is list else [each]))
        found = [item[key] for item in items if type(item) is dict and key in item]
    return any(type(each) is dict for each in found)


def _names_fields(path: Sequence[str], value: Any) -> bool:
    """Some results are maps whose keys are data, such as names or ids, and not fields."""
    return all(re.fullmatch(r"[A-Za-z_][\w-]{0,63}", key, re.ASCII) and key != value for key in path)
