"""`data.NAME += [ITEMS]`: a ruleset's file adds to a list of the catalogue, such as one that it imports."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

from remit_compiler import types
from remit_compiler.catalogue.model import Catalogue
from remit_compiler.problems import Problems, quoted
from remit_lang import syntax
from remit_lang.diagnostics.model import did_you_mean


def lists_in(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], list[Any]]]:
    """The lists that `+=` can name, each with its keys."""
    if type(data) is list:
        yield path, data
    elif type(data) is dict:
        for key, value in data.items():
            yield from lists_in(value, (*path, key))


def add_to_data(catalogue: Catalogue, additions: Iterable[syntax.DataAddition], problems: Problems) -> None:
    """The added items come sorted after the list's own, so the order of statements does not matter."""
    added: dict[tuple[str, ...], set[Any]] = {}
    for addition in additions:
        if (own := _list_at(catalogue, addition, problems)) is not None:
            items = added.setdefault(tuple(map(syntax.key_of, addition.path)), set())
            items.update(_items(addition.items, types.element_of(types.type_of(own)), problems))
    if added:
        catalogue.data = deepcopy(catalogue.data)
    for path, items in added.items():
        owner = catalogue.data
        for key in path[:-1]:
            owner = owner[key]
        owner[path[-1]] = [*owner[path[-1]], *sorted(items, key=repr)]


def _list_at(catalogue: Catalogue, addition: syntax.DataAddition, problems: Problems) -> list[Any] | None:
    value: Any = catalogue.data
    for step in addition.path:
        key, known = syntax.key_of(step), list(value) if type(value) is dict else []
        if key not in known:
            fix = did_you_mean(key, known) or (f"it has {quoted(known)}" if known else "declare it in the catalogue")
            if catalogue.complete:
                problems.report("E302", step.span, f"`data` has no list `{key}`", fix)
            return None
        value = value[key]
    if type(value) is not list:
        problems.report(
            "E301", addition.path[-1].span, "`+=` adds to a list, and this is none", "set it in the catalogue"
        )
        return None
    return value


def _items(written: syntax.Expr, wanted: types.Type, problems: Problems) -> Iterable[Any]:
    for item in written.items if isinstance(written, syntax.List) else [None]:
        if not isinstance(item, syntax.String | syntax.Number):
            problems.report("E301", (item or written).span, "`+=` takes a list of plain strings or numbers")
            continue
        value = (
            item.value
            if isinstance(item, syntax.String)
            else int(item.value)
            if item.value % 1 == 0
            else float(item.value)
        )
        if types.fits(wanted, types.type_of(value).kind):
            yield value
        else:
            problems.report("E301", item.span, f"each item of this list is {types.in_words(wanted)}")
