"""Keeps a value that was masked in one event out of everything that a report shows afterwards.

A later event may repeat the value where no `redact` names it, and a rule may rework it. So values are compared by their
letters and digits alone, whatever their case. Memory grows with the number of distinct masked values.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from remit_engine import MASK, Bounds, NotPlain, Redaction, mask, numbers, plain, pointer

VALUE_KEYS = ("arguments", "result", "content", "purpose", "actor", "facts")
_PREFIX = 3
"""A shorter value is masked only where it is the whole string or number."""
_SHORT = 6
"""A shorter value is not masked inside a longer word or number."""
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")


def fold(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text.casefold())


class ValueMasker:
    def __init__(self) -> None:
        self._values: set[str] = set()
        self._lengths: dict[str, set[int]] = {}  # By prefix, so that a search costs the same however many there are.

    def learn(self, event: dict[str, Any], redactions: Iterable[Redaction]) -> list[Redaction]:
        """Notes what these redactions and Remit's own masking hide in the event, and gives all those places."""
        from remit.masking import find_secrets  # It loads the pattern library, which `remit run` rarely needs.

        values = {}
        for key in VALUE_KEYS:
            if event.get(key) is not None:
                try:
                    values[key] = plain(event[key], Bounds())
                except NotPlain:
                    continue  # Rules see it as unknown, and no report shows it.
        places = [place for place in redactions if place.path.split("/")[1] in values]
        for key, value in values.items():
            places += (place._replace(path=pointer("", key) + place.path) for place in find_secrets(value))
        for place in places:
            for text in _texts(_at(values, place.path)):
                if folded := fold(text[place.start : place.end]):
                    self._values.add(folded)
                    self._lengths.setdefault(folded[:_PREFIX], set()).add(len(folded))
        return places

    def value(self, value: Any) -> Any:
        """A JSON value, with each masked value that it holds masked."""
        if isinstance(value, list):
            return [self.value(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self.value(item) for key, item in value.items()}
        if isinstance(value, str):
            return self.text(value)
        return MASK if any(self.text(text) != text for text in _texts(value)) else value

    def text(self, text: str) -> str:
        if not self._values:
            return text
        if fold(text) in self._values:
            return MASK
        return MASK.join(mask(piece, self._places(piece)) for piece in text.split(MASK))

    def holds_part(self, text: str) -> bool:
        """Whether the text is a part of some masked value."""
        return bool(folded := fold(text)) and any(folded in value for value in self._values)

    def _places(self, text: str) -> Iterator[Redaction]:
        folded = fold(text)
        offsets: list[int] = []
        for at in range(len(folded) - _PREFIX + 1):
            for length in self._lengths.get(folded[at : at + _PREFIX], ()):
                if at + length <= len(folded) and folded[at : at + length] in self._values:
                    offsets = offsets or [offset for offset, letter in enumerate(text) for _ in fold(letter)]
                    start, end = offsets[at], offsets[at + length - 1] + 1
                    if length >= _SHORT or not (_is_inside(text, start) or _is_inside(text, end)):
                        yield Redaction("", start, end)


def _is_inside(text: str, at: int) -> bool:
    """Whether this position lies between two digits, or two Latin letters."""
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pair.isascii() and (pair.isdigit() or pair.isalpha())


def _at(value: Any, path: str) -> Any:
    """What a JSON Pointer names or, if it leads nowhere, the last value on its way."""
    for step in path.split("/")[1:]:
        key = step.replace("~1", "/").replace("~0", "~")
        if isinstance(value, list) and key.isdecimal() and int(key) < len(value):
            value = value[int(key)]
        elif isinstance(value, dict) and key in value:
            value = value[key]
        else:
            break
    return value


def _texts(value: Any) -> Iterator[str]:
    """Each string and number."""
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif isinstance(value, str):
        yield value
    elif value is not None and not isinstance(value, bool):
        yield numbers.spell(value)
