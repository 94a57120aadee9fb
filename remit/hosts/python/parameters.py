"""A Python call as a tool's arguments.

The function gets the very copies that were decided, so nothing that happens to the caller's objects meanwhile counts.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from copy import deepcopy
from inspect import Parameter, signature
from typing import Any, NamedTuple

from remit.hosts.python.json_values import SCALARS, argument_json


class Bound(NamedTuple):
    arguments: dict[str, Any]  # For the rules.
    args: tuple[Any, ...]  # For the function.
    kwargs: dict[str, Any]


def tool_parameters(function: Callable[..., Any], ignore: Collection[str]) -> list[Parameter]:
    """Those that the agent fills in."""
    parameters = signature(function).parameters
    if unknown := [name for name in ignore if name not in parameters]:
        raise TypeError(f"`{function.__name__}` has no parameter `{unknown[0]}` to ignore")
    owner = [name for name in list(parameters)[:1] if name in ("self", "cls")]
    return [parameter for name, parameter in parameters.items() if name not in (*owner, *ignore)]


class Binder:
    def __init__(self, function: Callable[..., Any], ignore: Collection[str]) -> None:
        self._signature = signature(function)
        self._seen = {parameter.name: parameter for parameter in tool_parameters(function, ignore)}
        parameters = self._signature.parameters
        is_plain = all(each.kind is Parameter.POSITIONAL_OR_KEYWORD for each in parameters.values())
        self._names = tuple(parameters) if is_plain and len(self._seen) == len(parameters) else None
        self._required = {name for name, each in parameters.items() if each.default is Parameter.empty}
        self.defaults = {name: each.default for name, each in self._seen.items() if each.default is not Parameter.empty}

    def defaults_of(self, names: Collection[str]) -> dict[str, Any]:
        return {name: default for name, default in self.defaults.items() if default is not None and name in names}

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any], defaults: dict[str, Any]) -> Bound:
        """Raises `TypeError` where the call itself would."""
        # The usual call, with nothing to copy, is several times faster without `Signature.bind`.
        if self._names is not None:
            given = dict(zip(self._names, args, strict=False), **kwargs)
            if len(given) == len(args) + len(kwargs) and self._required <= given.keys() <= self._seen.keys():
                arguments = defaults | given
                if SCALARS.issuperset(map(type, arguments.values())):
                    return Bound(arguments, args, kwargs)
        return self._bind_any(args, kwargs, defaults)

    def _bind_any(self, args: tuple[Any, ...], kwargs: dict[str, Any], defaults: dict[str, Any]) -> Bound:
        bound = self._signature.bind(*args, **kwargs)
        arguments = dict(defaults)
        for name, value in bound.arguments.items():
            if name in self._seen:
                bound.arguments[name] = value = _copied(value)
                if self._seen[name].kind is not Parameter.VAR_KEYWORD:
                    arguments[name] = value
                elif self._seen.keys().isdisjoint(value.keys() - {name}):
                    arguments |= value
                else:
                    raise TypeError(
                        "a keyword argument has the name of another parameter, and would hide it from rules"
                    )
        return Bound(argument_json(arguments), bound.args, bound.kwargs)


def _copied(value: Any) -> Any:
    try:
        return deepcopy(value)
    except (TypeError, RecursionError):  # Such a value has no JSON form either, so the call is denied.
        return value
