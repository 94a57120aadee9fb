"""Marks: facts, plain or about values, that a run holds until they are unmarked.

A mark has one head cell, and one cell for each value, named by the value's digest. Forgetting or doubting every value
only moves the head to a new epoch, so no change costs more as a run grows. Each value is held, perhaps held, or not
held, and a change with an unknown part makes "perhaps" of whatever it could have changed.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

from remit_engine.functions.equality import Identity, identify, spelt_alike
from remit_engine.state.cells import LOST, Cells, Draft, locate
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown

PERHAPS = Unknown("an earlier event may have changed it")
RUN_LOST = Unknown("part of the run's history is lost")

_NO, _PERHAPS, _YES = 0, 1, 2


class _Head(NamedTuple):
    plain: int = _NO
    epoch: int = 0  # A value that was written in an earlier epoch is at most perhaps held...
    cleared: int = 0  # ...and one from before this epoch is forgotten.
    wild: int = 0  # How often an unknown value was marked. If ever, any value is perhaps held.
    sure: int = 0  # How many values are held.
    possible: int = 0  # How many are held, or perhaps held.
    kinds: Sequence[str] = ()  # Of those values.


_Entry: TypeAlias = tuple[int, int, int, Sequence[str]]
"""A value's cell: its epoch, how it is held, the head's `wild` when it was last unmarked, and its spellings."""

_UNTOUCHED = _Head()
_PLAIN = _Head(plain=_YES)
_NEVER = (_NO, ())


def _head(cells: Cells, name: str) -> _Head:
    stored = cells.get(f"mark:{name}")
    if stored is None or type(stored) is _Head:
        return stored or _UNTOUCHED
    return _Head._make((*stored[:-1], tuple(stored[-1])))  # It comes from JSON, and must compare as it did before.


def _entry(cells: Cells, head: _Head, cell: str) -> tuple[int, Sequence[str]] | None:
    """How a value is held, as the head has left it, and its spellings."""
    stored: _Entry | None = cells.get(cell)
    if stored is None or stored[0] < head.cleared:
        return None
    epoch, held, wild, spellings = stored
    if held == _NO:  # That stands only until another unknown value is marked.
        return (_NO, spellings) if wild == head.wild else None
    return held if epoch == head.epoch else _PERHAPS, spellings


def _holds_other_kinds(head: _Head, kind: str) -> bool:
    return head.possible > 0 and any(other != kind for other in head.kinds)


def is_marked(cells: Cells, name: str) -> Truth:
    """`marked(NAME)`."""
    if cells.get(LOST):
        return RUN_LOST
    head = _head(cells, name)
    return head is not _UNTOUCHED and _holds_anything(head)


def holds(cells: Cells, name: str, value: Callable[[], object]) -> Truth:
    """`marked(NAME, value)`. The value is only worked out if the mark may hold any."""
    if cells.get(LOST):
        return RUN_LOST
    head = _head(cells, name)
    return (head.possible > 0 or head.wild > 0) and _holds(cells, head, name, identify(value()))


def _holds_anything(head: _Head) -> Truth:
    if head.plain == _YES or head.sure:
        return True
    return PERHAPS if head.plain or head.possible or head.wild else False


def _holds(cells: Cells, head: _Head, name: str, identity: Identity | Unknown) -> Truth:
    if isinstance(identity, Unknown):
        return identity
    cell, spelling = locate(f"mark:{name}", identity)
    entry = _entry(cells, head, cell)
    if entry is not None and entry[0] != _NO:
        return spelt_alike(spelling, entry[1]) if entry[0] == _YES else PERHAPS
    if entry is None and head.wild:
        return PERHAPS
    return WRONG_TYPE if _holds_other_kinds(head, identity[0]) else False


def mark(draft: Draft, name: str, values: Sequence[Any] | None, *, sure: bool) -> None:
    """`values` is `None` for a plain mark. `sure` is false if the clause's condition was unknown."""
    head, held, prefix = _head(draft, name), _YES if sure else _PERHAPS, f"mark:{name}"
    if values is None and sure and (head is _UNTOUCHED or head.plain == _YES):
        if head is _UNTOUCHED:
            draft.changes[prefix] = _PLAIN
        return
    plain, epoch, cleared, wild, sure_count, possible, kinds = head
    if values is None:
        plain = max(plain, held)
    for value in values or ():
        identity = identify(value)
        if isinstance(identity, Unknown):
            wild = head.wild + 1
            continue
        cell, spelling = locate(prefix, identity)
        was, spellings = _entry(draft, head, cell) or _NEVER
        if was > held or (was == held and spelling in spellings):
            continue
        draft.changes[cell] = (epoch, held, 0, (*spellings, spelling) if was == held else (spelling,))
        sure_count += was < held == _YES
        possible += was == _NO
        if identity[0] not in kinds:
            kinds = tuple(sorted([*kinds, identity[0]]))
    after = (plain, epoch, cleared, wild, sure_count, possible, kinds)
    if after != head:
        draft.changes[prefix] = _Head._make(after)


def unmark(draft: Draft, name: str, values: Sequence[Any] | None, *, sure: bool) -> None:
    """`values` is `None` to forget the whole mark."""
    head = before = _head(draft, name)
    if values is not None:
        for identity in map(identify, values):
            if isinstance(identity, Unknown) or _holds_other_kinds(head, identity[0]):
                head = _doubt_values(head)
            if not isinstance(identity, Unknown):
                head = _forget(draft, head, name, identity, sure=sure)
    elif not sure:
        head = _doubt_values(head)._replace(plain=min(head.plain, _PERHAPS))
    elif head.possible or head.wild:
        head = _Head(epoch=head.epoch + 1, cleared=head.epoch + 1)
    elif head.plain:
        head = _UNTOUCHED if head == _PLAIN else head._replace(plain=_NO)
    if head != before:
        draft.changes[f"mark:{name}"] = None if head is _UNTOUCHED else head


def _doubt_values(head: _Head) -> _Head:
    return head._replace(epoch=head.epoch + 1, sure=0) if head.sure else head


def _forget(draft: Draft, head: _Head, name: str, identity: Identity, *, sure: bool) -> _Head:
    cell, spelling = locate(f"mark:{name}", identity)
    was, spellings = _entry(draft, head, cell) or _NEVER
    if sure and all(spelt_alike(spelling, [other]) is True for other in spellings):
        draft.set(cell, (head.epoch, _NO, head.wild, ()) if head.wild else None)
        head = head._replace(sure=head.sure - (was == _YES), possible=head.possible - (was != _NO))
        return head if head.possible else head._replace(kinds=())
    if was == _YES:
        draft.set(cell, (head.epoch, _PERHAPS, 0, spellings))
    return head._replace(sure=head.sure - (was == _YES))
