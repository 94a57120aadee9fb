"""A catalogue from typed Python functions, for `remit init module:name`."""

from __future__ import annotations

import dataclasses
import importlib
import inspect
import os
import sys
import typing
from collections import abc
from collections.abc import Callable, Iterable
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from functools import reduce
from pathlib import PurePath
from types import ModuleType, NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints
from uuid import UUID

from remit.errors import InputError
from remit.hosts.python.decorator import DECLARED
from remit.hosts.python.json_values import SCALARS, argument_json
from remit.hosts.python.parameters import tool_parameters

# The first that fits wins: a `bool` is an `int`, and a `datetime` is a `date`.
_SIMPLE: dict[type, dict[str, str]] = {
    NoneType: {"type": "null"},
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    float: {"type": "number"},
    Decimal: {"type": "number"},
    str: {"type": "string"},
    PurePath: {"type": "string"},
    UUID: {"type": "string", "format": "uuid"},
    datetime: {"type": "string", "format": "date-time"},
    date: {"type": "string", "format": "date"},
    time: {"type": "string", "format": "time"},
}
_FRAMEWORK_CONTEXTS = ("RunContext", "RunContextWrapper", "ToolContext", "ToolRuntime")


class _Field(NamedTuple):
    name: str
    hint: Any
    required: bool
    default: Any = None


def catalogue_of(spec: str) -> dict[str, Any]:
    """`module:name` is a function, a framework's tool, or a list, dict, class, object or module that holds some."""
    tools: dict[str, Any] = {}
    for key, item in _members(_resolve(spec)):
        name, entry = _describe(key, item)
        if tools.setdefault(name, entry) != entry:
            raise InputError(f"{spec}: two tools are named `{name}`")
    if not tools:
        raise InputError(f"{spec}: it holds no functions")
    return {"tools": tools}


def _resolve(spec: str) -> Any:
    module_name, _, path = spec.partition(":")
    sys.path.insert(0, os.getcwd())
    try:
        module = importlib.import_module(module_name.removesuffix(".py").replace(os.sep, "."))
    except (Exception, SystemExit) as error:
        raise InputError(f"{spec}: importing `{module_name}` failed with {type(error).__name__}: {error}") from None
    finally:
        sys.path.remove(os.getcwd())
    try:
        return reduce(getattr, path.split("."), module) if path else module
    except AttributeError:
        raise InputError(f"{spec}: `{module_name}` has no `{path}`") from None


def _members(holder: Any) -> list[tuple[str | None, Any]]:
    if isinstance(holder, abc.Mapping):
        return [(str(name), item) for name, item in holder.items()]
    if isinstance(holder, list | tuple):
        return [(None, item) for item in holder]
    if inspect.isroutine(holder) or _own_schema(holder) is not None:
        return [(None, holder)]
    public = [item for name, item in inspect.getmembers_static(holder) if not name.startswith("_")]
    found = [getattr(item, "__func__", item) for item in public]
    functions = [item for item in found if inspect.isfunction(item)]
    if isinstance(holder, ModuleType):
        functions = [function for function in functions if function.__module__ == holder.__name__]
    marked = [
        item for item in found if _own_schema(item) is not None or (item in functions and hasattr(item, DECLARED))
    ]
    return [(None, item) for item in marked or functions]


def _own_schema(tool: Any) -> dict[str, Any] | None:
    """The schema that a framework made for its tool: OpenAI Agents, Pydantic AI or LangChain."""
    if isinstance(tool, type | ModuleType):
        return None
    schema = getattr(tool, "params_json_schema", None) or getattr(tool, "tool_call_schema", None)
    schema = schema or getattr(getattr(tool, "function_schema", None), "json_schema", None)
    return schema if schema is None or isinstance(schema, dict) else schema.model_json_schema()


def _describe(key: str | None, item: Any) -> tuple[str, dict[str, Any]]:
    arguments = _own_schema(item)
    if arguments is not None:
        name, description = item.name, item.description
    elif inspect.isroutine(item):
        name, ignore = getattr(item, DECLARED, (key or item.__name__, ()))
        description = (inspect.getdoc(item) or "").partition("\n\n")[0]
        try:
            arguments = _arguments(item, ignore)
        except (NameError, TypeError, ValueError) as error:
            raise InputError(f"the function `{name}`: {error}") from None
    else:
        raise InputError(f"a {type(item).__name__} is not a function, so it cannot be a tool")
    described = {"description": " ".join(description.split())} if description else {}
    return name, {**described, "arguments": arguments}


def _arguments(function: Callable[..., Any], ignore: abc.Collection[str]) -> dict[str, Any]:
    hints = get_type_hints(function, include_extras=True)
    fields: list[_Field] = []
    others: Any = False
    for each in tool_parameters(function, ignore):
        hint = hints.get(each.name, Any)
        if each.kind is each.VAR_KEYWORD:
            others = _schema(hint, ()) or True
        elif each.kind is each.VAR_POSITIONAL:
            fields.append(_Field(each.name, list[hint], required=False))  # type: ignore[valid-type]
        elif getattr(hint, "__name__", None) not in _FRAMEWORK_CONTEXTS:
            fields.append(_Field(each.name, hint, each.default is each.empty, each.default))
    return _object(fields, ()) | ({"additionalProperties": others} if others or not fields else {})


def _object(fields: Iterable[_Field], within: tuple[type, ...]) -> dict[str, Any]:
    properties, required = {}, []
    for field in fields:
        properties[field.name] = _schema(field.hint, within)
        if field.required:
            required.append(field.name)
        elif (default := argument_json(field.default)) is not None and (type(default) in SCALARS or default == []):
            properties[field.name]["default"] = default
    return {"type": "object", "properties": properties} | ({"required": required} if required else {})


def _schema(hint: Any, within: tuple[type, ...]) -> dict[str, Any]:
    """The schema of what `argument_json` makes of such a value. `within` are the classes that it is a part of."""
    origin, parts = get_origin(hint), get_args(hint)
    kind = origin or hint
    if hint is Any or hint is object or isinstance(hint, typing.TypeVar):
        return {}
    if origin is Annotated:
        notes = [note for each in parts[1:] if isinstance(note := getattr(each, "description", each), str)]
        return _schema(parts[0], within) | ({"description": notes[0]} if notes else {})
    if origin in (typing.Required, typing.NotRequired):
        return _schema(parts[0], within)
    if origin is Literal or (isinstance(hint, type) and issubclass(hint, Enum)):
        return {"enum": argument_json(parts or list(hint))}
    if origin in (Union, UnionType):
        return {"anyOf": [_schema(part, within) for part in parts]}
    if named := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):  # `NewType`, or an alias.
        return {} if hint in within else _schema(named, (*within, hint))
    if not isinstance(kind, type):
        raise TypeError(f"Remit cannot describe the type `{hint}`")
    if (fields := _fields(kind)) is not None:
        return {"type": "object"} if kind in within else _object(fields, (*within, kind))
    return _builtin(kind, [_schema(part, within) for part in parts if part is not Ellipsis], Ellipsis in parts)


def _builtin(kind: type, parts: list[dict[str, Any]], repeats: bool) -> dict[str, Any]:
    for simple, schema in _SIMPLE.items():
        if issubclass(kind, simple):
            return dict(schema)
    if issubclass(kind, abc.Mapping):
        return {"type": "object"} | ({"additionalProperties": parts[1]} if parts[1:] and parts[1] else {})
    if kind is tuple and parts and not repeats:
        return {"type": "array", "prefixItems": parts, "minItems": len(parts), "maxItems": len(parts)}
    if issubclass(kind, abc.Collection) and not issubclass(kind, bytes | bytearray):
        return {"type": "array"} | ({"items": parts[0]} if parts and parts[0] else {})
    if kind.__module__.startswith("pydantic") and hasattr(kind, "unicode_string"):
        return {"type": "string", "format": "uri"}
    raise TypeError(f"a `{kind.__name__}` has no JSON form; if the agent does not give it, name it in `ignore=`")


def _fields(kind: Any) -> list[_Field] | None:
    """Those of a Pydantic model, a dataclass or a `TypedDict`. An instance of the first two has every field."""
    if hasattr(kind, "model_fields"):
        fields = kind.model_fields.items()
        return [_Field(each.alias or name, each.annotation, each.is_required(), each.default) for name, each in fields]
    if dataclasses.is_dataclass(kind):
        hints, missing = get_type_hints(kind, include_extras=True), dataclasses.MISSING
        return [
            _Field(each.name, hints[each.name], each.default is each.default_factory is missing, each.default)
            for each in dataclasses.fields(kind)
        ]
    if hasattr(kind, "__required_keys__"):
        return [
            _Field(name, hint, name in kind.__required_keys__ and get_origin(hint) is not typing.NotRequired)
            for name, hint in get_type_hints(kind, include_extras=True).items()
        ]
    return None
