"""Calls the definition that fits the values at hand. A plan holds no types, so a wrong one shows here, as unknown."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from remit_engine.functions.equality import membership
from remit_engine.functions.kinds import ANY, DECAYS, KIND_OF, LIST
from remit_engine.functions.registry import FUNCTIONS, TESTS, Function, Test
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown, any_of, unknown_among


def accepts(wanted: str, kind: str | None) -> bool:
    """Whether a signature that wants one kind takes a value of the other, as it is."""
    return kind is not None and (wanted in (kind, ANY) or (kind == LIST and wanted.startswith(LIST)))


def _signature(name: str, kinds: Sequence[str | None]) -> Function | None:
    for takes, function in FUNCTIONS[name].items():
        if len(takes) == len(kinds) and all(map(accepts, takes, kinds)):
            return function
    return None


def _decay(value: object) -> object:
    return str(value) if KIND_OF.get(type(value)) in DECAYS else value


def _resolve(name: str, types: tuple[type, ...]) -> Callable[..., Any]:
    if Unknown in types:
        return lambda *values: unknown_among(values)
    kinds = [KIND_OF.get(type_) for type_ in types]
    if function := _signature(name, kinds):
        return function.run
    if decayed := _signature(name, [DECAYS.get(kind or "", kind) for kind in kinds]):
        return lambda *values: decayed.run(*map(_decay, values))
    return lambda *_: WRONG_TYPE


class Overloads(dict[tuple[type, ...], Callable[..., Any]]):
    """What to call for one function, by the Python types of its arguments."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __missing__(self, types: tuple[type, ...]) -> Callable[..., Any]:
        run = self[types] = _resolve(self.name, types)
        return run


class Against(dict[type, Callable[[Any], Truth]]):
    """`in` or a test, with its right side given: what to call for a left side, by its Python type."""

    def __init__(self, name: str, right: Any) -> None:
        self.name = name
        self.right = right

    def __missing__(self, type_: type) -> Callable[[Any], Truth]:
        run = self[type_] = self._prepare(type_)
        return run

    def _prepare(self, type_: type) -> Callable[[Any], Truth]:
        right = self.right
        if self.name == "in":
            return membership(right) if type(right) in (list, dict) else _undecided([right])
        items = right if type(right) is list else [right]
        if not items:
            return lambda _: False
        tests, kind = TESTS[self.name], KIND_OF.get(type_, "")
        if kind in tests:
            return _prepare_test(tests[kind], items)
        if DECAYS.get(kind) in tests:
            on_string = self[str]
            return lambda value: on_string(str(value))
        return _undecided(items)


def _undecided(right: Sequence[Any]) -> Callable[[Any], Truth]:
    def doubt(left: Any) -> Unknown:
        found = unknown_among((left, *right))
        return WRONG_TYPE if found is None else found

    return doubt


def read_item(test: Test, item: Any) -> Any:
    """One item of a right side, as the test wants it, or unknown."""
    if KIND_OF.get(type(item)) not in test.right:
        item = _decay(item)
    if KIND_OF.get(type(item)) in test.right:
        return test.read(item)
    return item if type(item) is Unknown else WRONG_TYPE


def _prepare_test(test: Test, items: Sequence[Any]) -> Callable[[Any], Truth]:
    read = [read_item(test, item) for item in items]
    doubt = unknown_among(read)
    if doubt is None:
        return test.prepare(read)
    on_known = test.prepare([item for item in read if type(item) is not Unknown])
    return lambda value: any_of((on_known(value), doubt))
