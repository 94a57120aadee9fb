"""The host's functions, each bound to the schemas of a tool in the catalogue."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple, TypeAlias

from remit.dispatcher.closed import open_place
from remit.dispatcher.envelopes import MAX_NAME_CHARACTERS, is_name
from remit.dispatcher.errors import DispatcherError
from remit_engine import Checker, Plan

MAX_HANDLERS = 128


class Caller(NamedTuple):
    """All that a handler learns of a request, besides its payload."""

    session_id: str
    request_id: str
    actor: Mapping[str, Any] | None  # As the host gave them when it opened the session.
    facts: Mapping[str, Any] | None


Handler: TypeAlias = Callable[[dict[str, Any], Caller], object]


class Registration:
    """A session is granted this very object, so registering a name again makes the old grants stale."""

    def __init__(self, plan: Plan, name: str, handler: Handler) -> None:
        tool = plan.tools.get(name)
        if tool is None:
            raise DispatcherError(f"the catalogue has no tool `{name}`")
        if not is_name(name):
            raise DispatcherError(f"a tool's name must be at most {MAX_NAME_CHARACTERS} printable characters")
        if not callable(handler) or inspect.iscoroutinefunction(handler):
            raise DispatcherError(f"the handler of `{name}` must be a function, and not an async one")
        if tool.result is None:
            raise DispatcherError(f"`{name}` needs a `result` schema in the catalogue")
        arguments, result = plan.schemas[tool.arguments], plan.schemas[tool.result]
        place = open_place(arguments.schema, "arguments", is_object=True) or open_place(result.schema, "result")
        if place is not None:
            raise DispatcherError(
                f"the schema of `{name}` is open at `{place}`: give each value a `type`, each list its `items`, "
                "and each object `additionalProperties: false`"
            )
        self.handler = handler
        self.arguments, self.result = Checker(arguments), Checker(result)
        self._listing = {
            "name": name,
            "description": tool.description,
            "effects": list(tool.effects),
            "arguments": arguments.schema,
            "result": result.schema,
        }

    def listing(self) -> dict[str, Any]:
        return deepcopy(self._listing)
