"""Reads a YAML 1.2 or JSON file as plain JSON, with the source position of each value.

A document that is returned has string keys, each written once, finite numbers and no lone surrogates, and is within
the limits below. An alias shares the value of its anchor, so nobody may change a document's value.
"""

from __future__ import annotations

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from remit_compiler.documents.places import MAX_NESTING, TOO_DEEP, DocumentError, Place, bad_number, repeated_key
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_lang.source import clean

MAX_CHARACTERS = 16 * 2**20

_GAP = re.compile(r"[\s,:]*")
_TOKEN = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[\[\]{}]|[^\s,:\[\]{}"]+')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_MAYBE_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder()


class Document:
    value: Any = None

    def __init__(self, text: str, file: str) -> None:
        self.file = file
        self._text = text
        self._root = Place(0, 0, {})

    def span(self, *path: str | int, of_value: bool = False) -> Span:
        """Where a key, its scalar value or an item is written. A path that leads nowhere goes as far as it can."""
        place = self._root
        for step in path:
            if isinstance(place.inside, int):
                place.inside = dict(_json_places(self._text, place.inside))
            if step not in place.inside:
                break
            place = place.inside[step]
        return self._stretch(*(place.scalar if of_value and place.scalar else (place.start, place.end)))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self._text))]

    def _stretch(self, start: int, end: int) -> Span:
        starts = self._line_starts
        line = bisect_right(starts, start)
        if line < len(starts):
            end = min(end, starts[line] - 1)
        column = start - starts[line - 1] + 1
        return Span(self.file, line, column, line, column + max(end - start, 1))

    def _read(self) -> None:
        text = self._text
        if len(text) > MAX_CHARACTERS:
            raise DocumentError("E103", 0, 0, f"the file has more than {MAX_CHARACTERS:,} characters", "split it")
        start = len(text) - len(text.lstrip())
        named_json = self.file.lower().endswith(".json")
        # JSON is YAML too, but YAML readers are fifty times slower and refuse its tabs and surrogate pairs.
        if named_json or text.startswith(("{", "["), start):
            try:
                self.value, self._root = _read_json(text), Place(start, start + 1, start)
                return
            except json.JSONDecodeError as error:
                if named_json:
                    cause = error.msg[0].lower() + error.msg[1:].removesuffix(" at").removesuffix(" starting")
                    fix = "JSON has double quotes only, no comments, and no comma before a closing bracket"
                    raise DocumentError("E101", error.pos, error.pos, f"this is not JSON: {cause}", fix) from None
        from remit_compiler.documents.yaml_reader import read_yaml

        self.value, self._root = read_yaml(text)


def read_document(text: str, file: str, problems: list[Diagnostic]) -> Document | None:
    document = Document(_SURROGATE.sub("\ufffd", clean(text)), file)
    try:
        document._read()
    except DocumentError as error:
        problems.append(Diagnostic(error.code, document._stretch(error.start, error.end), error.message, error.fix))
        return None
    return document


def _read_json(text: str) -> Any:
    try:
        value = json.loads(text, object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)
        _check_nesting(value)
    except json.JSONDecodeError:
        raise
    except (ValueError, RecursionError):
        raise _find_fault(text) from None
    if _MAYBE_SURROGATE.search(text):
        mended, count = _SURROGATE.subn("\ufffd", json.dumps(value, ensure_ascii=False))
        return json.loads(mended) if count else value
    return value


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise ValueError
    return value


def _finite(digits: str) -> float:
    if not math.isfinite(number := float(digits)):
        raise ValueError
    return number


def _check_nesting(value: Any) -> None:
    level = [value] if type(value) in (dict, list) else []
    for _ in range(MAX_NESTING):
        level = [
            item
            for owner in level
            for item in (owner.values() if type(owner) is dict else owner)
            if type(item) is dict or type(item) is list
        ]
        if not level:
            return
    raise ValueError


def _find_fault(text: str) -> DocumentError:
    """The place of a fault that the fast reader met. The text is well formed up to there."""
    open_keys: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        word = token[0]
        if word in ("[", "{"):
            open_keys.append(set())
            if len(open_keys) > MAX_NESTING:
                return DocumentError("E103", *token.span(), *TOO_DEEP)
        elif word in ("]", "}"):
            open_keys.pop()
        elif token[2]:
            if (key := json.loads(token[1])) in open_keys[-1]:
                return repeated_key(key, *token.span(1))
            open_keys[-1].add(key)
        elif not token[1]:
            try:
                json.loads(word, parse_float=_finite, parse_constant=_finite)
            except ValueError:
                return bad_number(*token.span())
    return DocumentError("E103", 0, 0, *TOO_DEEP)


def _json_places(text: str, start: int) -> Iterator[tuple[str | int, Place]]:
    """The keys or items of the value at `start`. They are found on demand, since most are never asked for."""

    def skip(at: int) -> int:
        gap = _GAP.match(text, at)
        return gap.end() if gap else at

    if text[start] not in "[{":
        return
    at, index = skip(start + 1), 0
    while text[at] not in "]}":
        item, end = _DECODER.raw_decode(text, at)
        if text[start] == "[":
            yield index, Place(at, end, at)
        else:
            key_end, inner = end, skip(end)
            end = _DECODER.raw_decode(text, inner)[1]
            yield item, Place(at, key_end, inner, None if text[inner] in "[{" else (inner, end))
        at, index = skip(end), index + 1
