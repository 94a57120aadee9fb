"""The interface that `Engine` needs of a state, and the default one: a dict that can be saved as JSON."""

from __future__ import annotations

from heapq import heapify, heappop, heappush
from typing import Any, Protocol

from remit_engine.state.cells import Changes, State, apply, digest, from_json, to_json
from remit_engine.state.expiry import expires_at

STATE_FORMAT = 2
"""Format 1 had no layout."""


class StateError(ValueError):
    """A saved state that cannot be restored."""


class MutableState(State, Protocol):
    def apply(self, changes: Changes, /) -> None: ...

    def drop(self, scope: str, /) -> None: ...

    def expire(self, now_ns: int, /) -> None:
        """Drop each scope whose `expires_at` is not after this time."""


class MemoryState(dict[str, dict[str, Any]]):
    layout: dict[str, Any] | None = None  # The fields of the `Layout` that it was last saved with.
    _due: list[tuple[int, str]] | None = None  # A heap of scopes by expiry. The first `expire` builds it.

    def apply(self, changes: Changes, /) -> None:
        if self._due is not None:
            for scope, cells in changes.items():
                end, before = expires_at(cells), expires_at(self.get(scope))
                if end is not None and (before is None or end < before):
                    heappush(self._due, (end, scope))
        apply(self, changes)

    def scopes(self, prefix: str, /) -> list[str]:
        return [scope for scope in self if scope.startswith(prefix)]

    def drop(self, scope: str, /) -> None:
        self.pop(scope, None)

    def expire(self, now_ns: int, /) -> None:
        if self._due is None:
            self._due = [(end, scope) for scope, cells in self.items() if (end := expires_at(cells)) is not None]
            heapify(self._due)
        while self._due and self._due[0][0] <= now_ns:
            scope = heappop(self._due)[1]
            if (end := expires_at(self.get(scope))) is not None and end > now_ns:
                heappush(self._due, (end, scope))
            else:
                self.drop(scope)

    def copy(self) -> MemoryState:
        return MemoryState({scope: dict(cells) for scope, cells in self.items()})

    def save(self) -> str:
        layout, scopes = to_json(self.layout), to_json(self)
        checksum = digest(layout + scopes)
        return f'{{"remit_state":{STATE_FORMAT},"checksum":"{checksum}","layout":{layout},"scopes":{scopes}}}'

    @staticmethod
    def restore(text: str | bytes) -> MemoryState:
        try:
            saved = from_json(text.decode("utf-8-sig") if isinstance(text, bytes) else text.removeprefix("\ufeff"))
            version, scopes = saved["remit_state"], saved["scopes"]
            layout = "" if version == 1 else to_json(saved.get("layout"))
            intact = saved["checksum"] == digest(layout + to_json(scopes))
        except (ArithmeticError, AttributeError, KeyError, TypeError, ValueError, RecursionError):
            raise StateError("this is not a state that `Engine.save` gave, or it is damaged") from None
        if version not in (1, STATE_FORMAT):
            raise StateError(f"this release reads states of format 1 to {STATE_FORMAT} only; upgrade Remit")
        if not intact:
            raise StateError("the state is damaged or was edited, since it does not match its checksum")
        state = MemoryState(scopes)
        state.layout = saved["layout"] if layout else None
        return state
