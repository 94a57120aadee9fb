"""Reads YAML as plain JSON, by the core schema of YAML 1.2.

PyYAML supplies only the parser's events: its own loaders read `no` as false, let a repeated key win and follow aliases
without bound. Nothing here recurses or copies, so a refusal comes as soon as a limit is passed.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import yaml

from remit_compiler.documents.places import MAX_NESTING, TOO_DEEP, DocumentError, Place, bad_number, repeated_key

MAX_ALIASED_VALUES = 500_000
"""How many values a file's aliases may stand for. A string counts once more for every 64 characters."""

_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
NUMBER = re.compile(
    r"(?P<whole>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)"
    r"|(?P<real>[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?)"
    r"|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN)"
)
_MAX_NUMBER_CHARACTERS = 1_000
_TAGS: dict[str, tuple[type, ...]] = {
    "str": (str,), "int": (int,), "float": (int, float), "bool": (bool,), "null": (type(None),),
    "map": (dict,), "seq": (list,),
}  # fmt: skip
_PASTED = re.compile("^```|(?:^ *|:)\xa0", re.MULTILINE)
_CORE = "tag:yaml.org,2002:"


@dataclass(slots=True)
class _Item:
    value: Any
    start: int
    end: int
    inside: dict[str | int, Place]
    size: int = 1
    height: int = 0
    text: str | None = None  # A scalar as written, which is what it means as a key.
    merges: bool = False  # It is a bare `<<`.


class _Collection:
    """A map or list whose end has not been read yet."""

    def __init__(self, item: _Item, anchor: str | None) -> None:
        self.item = item
        self.anchor = anchor
        self._key: _Item | None = None
        self._written: set[str] = set()

    def add(self, new: _Item) -> None:
        item = self.item
        item.size += new.size
        if new.height >= item.height:
            item.height = new.height + 1
        if type(item.value) is list:
            item.inside[len(item.value)] = Place(new.start, new.end, new.inside)
            item.value.append(new.value)
        elif self._key is None:
            self._key = new
        else:
            self._pair(self._key, new)
            self._key = None

    def _pair(self, key: _Item, new: _Item) -> None:
        if key.text is None:
            raise DocumentError("E101", key.start, key.end, "a key must be a string", "put it in quotes")
        if key.text in self._written:
            raise repeated_key(key.text, key.start, key.end)
        self._written.add(key.text)
        if key.merges:
            self._merge(key, new)
        else:
            self.item.value[key.text] = new.value
            scalar = (new.start, new.end) if new.text is not None and new.start < new.end else None
            self.item.inside[key.text] = Place(key.start, key.end, new.inside, scalar)

    def _merge(self, key: _Item, new: _Item) -> None:
        """`<<` is not in YAML 1.2, but people write it, and as a plain key a schema would silently ignore it."""
        for source in new.value if type(new.value) is list else [new.value]:
            if type(source) is not dict:
                raise DocumentError("E101", key.start, key.end, "`<<` merges only maps", "write `<<: *name` of a map")
            for name, value in source.items():
                self.item.value.setdefault(name, value)
                self.item.inside.setdefault(name, new.inside.get(name) or Place(key.start, key.end, {}))


def read_yaml(text: str) -> tuple[Any, Place]:
    try:
        root = _build(_LOADER(text))
    except yaml.MarkedYAMLError as error:
        raise _syntax_fault(error, text) from None
    except yaml.reader.ReaderError as error:
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        at = found.start() if found else error.position
        fix = "save the file as UTF-8, and write such a character as an escape in double quotes"
        raise DocumentError("E101", at, at, "YAML does not allow this control character", fix) from None
    return root.value, Place(root.start, root.end, root.inside)


def _syntax_fault(error: yaml.MarkedYAMLError, text: str) -> DocumentError:
    at = error.problem_mark.index if error.problem_mark else 0
    if error.context_mark and (at >= len(text.rstrip()) or "simple key" in (error.context or "")):
        at = error.context_mark.index  # What was left open tells more than where the parser gave up.
    if "depth" in (error.problem or ""):  # The parser reads ahead, so it may meet its own limit before we meet ours.
        return DocumentError("E103", at, at, *TOO_DEEP)
    if "alias" in (error.context or "") and error.context_mark:
        at = error.context_mark.index
        return DocumentError("E101", at, at, "YAML reads text that starts with `*` as an alias", "put it in quotes")
    fix = "check the indentation and the brackets, and put quotes around text that holds `: `, `#`, `[` or `{`"
    if text.startswith("\t", at):
        fix = "indent with spaces, not tabs"
    elif odd := _PASTED.search(text):
        line = text.count("\n", 0, odd.start()) + 1
        fix = f"line {line} has " + ("a Markdown fence" if "`" in odd[0] else "a no-break space in place of a space")
    return DocumentError("E101", at, at, f"this is not YAML: {error.problem} {error.context or ''}".rstrip(), fix)


def _build(parser: Any) -> _Item:
    root: _Item | None = None
    unfinished: list[_Collection] = []
    anchors: dict[str, _Item] = {}
    aliased = 0
    while (event := parser.get_event()) is not None:
        kind, start, end = type(event), event.start_mark.index, event.end_mark.index
        if kind is yaml.ScalarEvent:
            item, anchor = _scalar(event, start, end), event.anchor
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            item = _Item({} if kind is yaml.MappingStartEvent else [], start, end, {}, height=1)
            _check_tag(event.tag, item)
            anchors.pop(event.anchor, None)
            unfinished.append(_Collection(item, event.anchor))
            if len(unfinished) > MAX_NESTING:
                raise DocumentError("E103", start, end, *TOO_DEEP)
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            finished = unfinished.pop()
            item, anchor = finished.item, finished.anchor
            item.end = end
        elif kind is yaml.AliasEvent:
            item, anchor = _alias(anchors, event.anchor, start, end), None
            aliased += item.size
            _check_expansion(item, aliased, len(unfinished))
        elif kind is yaml.DocumentStartEvent and root is not None and root.value is not None:
            if parser.peek_event().__dict__.get("value") != "":
                raise DocumentError("E101", start, end, "a second document starts here", "give it a file of its own")
            continue
        else:
            continue
        if anchor is not None:
            anchors[anchor] = item
        if unfinished:
            unfinished[-1].add(item)
        elif root is None or root.value is None:
            root = item
    return root or _Item(None, 0, 0, {})


def _alias(anchors: dict[str, _Item], name: str, start: int, end: int) -> _Item:
    if (item := anchors.get(name)) is None:
        fix = f"an anchor `&{name}` must be complete before it is used; if this is text or a glob, put it in quotes"
        raise DocumentError("E101", start, end, f"the alias `*{name}` has no anchor", fix)
    return _Item(item.value, start, end, item.inside, item.size, item.height, item.text)


def _check_expansion(alias: _Item, aliased: int, depth: int) -> None:
    if aliased > MAX_ALIASED_VALUES:
        message = f"this file's aliases stand for more than {MAX_ALIASED_VALUES:,} values"
        raise DocumentError("E103", alias.start, alias.end, message, "use fewer aliases of aliases")
    if depth + alias.height > MAX_NESTING:
        raise DocumentError("E103", alias.start, alias.end, *TOO_DEEP)


def _scalar(event: Any, start: int, end: int) -> _Item:
    text, tag = event.value, event.tag
    plain = not event.style if tag is None else tag not in ("!", _CORE + "str")
    value = _resolve(text, start, end) if plain else text
    item = _Item(value, start, end, {}, 1 + len(text) // 64, 0, text, plain and text == "<<")
    if tag is not None:
        _check_tag(tag, item)
    return item


def _resolve(text: str, start: int, end: int) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if (number := NUMBER.fullmatch(text)) is None:
        return text
    if len(text) <= _MAX_NUMBER_CHARACTERS:
        if number["whole"] or number["based"]:
            return int(text, 10 if number["whole"] else 0)
        if number["real"] and math.isfinite(float(text)):
            return float(text)
    raise bad_number(start, end)


def _check_tag(tag: str | None, item: _Item) -> None:
    if tag not in (None, "!") and type(item.value) not in _TAGS.get(str(tag).removeprefix(_CORE), ()):
        message = f"the tag `{str(tag).replace(_CORE, '!!')}` cannot be used here"
        raise DocumentError(
            "E101", item.start, item.end, message, "remove it, or put quotes around text that starts `!`"
        )
