"""Detects a schema's draft, validates it against that draft, and translates its keywords to draft 2020-12."""

from __future__ import annotations

import json
import re
from difflib import get_close_matches
from functools import cache
from typing import Any

import jsonschema_rs

from remit_compiler.catalogue.schema.graph import Fault, Path, SchemaError
from remit_engine.events.schemas import DRAFT
from remit_lang.diagnostics.model import did_you_mean

_URIS = {
    4: "http://json-schema.org/draft-04/schema",
    6: "http://json-schema.org/draft-06/schema",
    7: "http://json-schema.org/draft-07/schema",
    2019: "https://json-schema.org/draft/2019-09/schema",
    2020: DRAFT,
}
_BY_PATH = {uri.partition("//")[2]: draft for draft, uri in _URIS.items()}
_NO_DRAFT = "json-schema.org/schema"

_SINCE = {
    4: "$ref type enum multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern items "
    "additionalItems maxItems minItems uniqueItems maxProperties minProperties required properties patternProperties "
    "additionalProperties dependencies allOf anyOf oneOf not",
    6: "const contains propertyNames",
    7: "if then else",
    2019: "dependentRequired dependentSchemas maxContains minContains unevaluatedItems unevaluatedProperties",
    2020: "prefixItems",
}
_CHECKS = {draft: {word for since in _SINCE if since <= draft for word in _SINCE[since].split()} for draft in _SINCE}
_CHECKS[2019].add("$recursiveRef")
_CHECKS[2020].add("$dynamicRef")
_KEYWORDS = frozenset(_CHECKS[2019] | _CHECKS[2020])
_NOTES = frozenset((
    "$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions", "$comment",
    "$vocabulary", "title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format",
    "contentEncoding", "contentMediaType", "contentSchema", "example",
))  # fmt: skip
_TYPES = ("string", "number", "integer", "boolean", "array", "object", "null")
_TYPE_SLIPS = {"dict": "object", "map": "object", "list": "array", "float": "number", "text": "string"}
_FIXES = {
    "required": "write it beside `properties`, as a list of names, each once: `required: [order]`",
    "items": "give one schema for all items; `prefixItems` takes a list, with a schema for each position",
}
_MAX_FAULTS = 10


def named_draft(schema: Any, path: Path) -> int | None:
    if type(schema) is not dict or "$schema" not in schema:
        return None
    name = re.sub(r"^https?://|#$", "", str(schema["$schema"]))
    if name not in _BY_PATH and name != _NO_DRAFT:
        message = f"`{schema['$schema']}` is not a draft that Remit knows"
        raise SchemaError(Fault("E120", (*path, "$schema"), message, "name draft 4, 6, 7, 2019-09 or 2020-12, or none"))
    return _BY_PATH.get(name)


def choose_draft(schema: Any) -> int:
    """Raises `SchemaError` unless the schema is valid in the draft that is returned."""
    draft = named_draft(schema, ())
    if draft is None and not _metaschema(2020).is_valid(schema) and _metaschema(4).is_valid(schema):
        return 4
    check_valid(schema, draft or 2020, ())
    return draft or 2020


@cache
def _metaschema(draft: int) -> jsonschema_rs.Validator:
    uri = _URIS[draft]
    return jsonschema_rs.validator_for({"$schema": uri, "$ref": uri}, offline=True, validate_formats=False)


def check_valid(schema: Any, draft: int, path: Path) -> None:
    if _metaschema(draft).is_valid(schema):
        return
    faults: dict[Path, Fault] = {}
    for error in _metaschema(draft).iter_errors(schema):
        while isinstance(error.kind, jsonschema_rs.ValidationErrorKind.AnyOf):
            error = max((fault for form in error.kind.context for fault in form), key=lambda e: len(e.instance_path))
        faults.setdefault(tuple(error.instance_path), _explain(error, path))
        if len(faults) == _MAX_FAULTS:
            break
    raise SchemaError(*faults.values())


def _explain(error: jsonschema_rs.ValidationError, path: Path) -> Fault:
    path = (*path, *error.instance_path)
    value, kinds = error.instance, jsonschema_rs.ValidationErrorKind
    keyword = next((step for step in reversed(path) if type(step) is str), "")
    if isinstance(error.kind, kinds.Type) and "object" in error.kind.types and keyword != "properties":
        example = value if value in _TYPES else "string"
        subject = f"`{keyword}`" if keyword else "this"
        fix = _FIXES.get(keyword, f"a schema is a map, such as `{{type: {example}}}`")
        return Fault("E120", path, f"{subject} is not a schema", fix)
    if keyword == "type" and isinstance(error.kind, kinds.Enum):
        name = _TYPE_SLIPS.get(str(value), str(value))
        fix = did_you_mean(name, _TYPES) or f"the types are {', '.join(_TYPES)}"
        fix = 'put it in quotes: `"null"`' if value is None else fix
        shown = value if type(value) is str else json.dumps(value)[:40]
        return Fault("E120", path, f"`{shown}` is not a type of JSON Schema", fix)
    message = f"`{keyword}` is not valid JSON Schema: {error.message[-200:]}"
    return Fault("E120", path, message, _FIXES.get(keyword, f"mend `{keyword}`, or remove it"))


def misspellings(schema: dict[str, Any], path: Path) -> list[Fault]:
    """JSON Schema passes over a keyword that it does not know, so `maximun: 5` would check nothing."""
    faults = []
    for key, held in schema.items():
        if key in _KEYWORDS or key.startswith("x-") or (key in _NOTES and key != "id"):
            continue
        if close := get_close_matches(key, [*_KEYWORDS, "default"], n=1, cutoff=0.8):
            fix = f"did you mean `{close[0]}`?"
        elif held in _TYPES or (type(held) is dict and not _KEYWORDS.isdisjoint(held)):
            fix = "put a key's schema under `properties`."
        else:
            continue
        fix += " If it is a note of your own, start its name with `x-`"
        faults.append(Fault("E110", (*path, key), f"JSON Schema has no keyword `{key}`", fix))
    return faults


def modernise(schema: dict[str, Any], draft: int) -> dict[str, tuple[str, Any]]:
    """For each keyword of 2020-12 that can refuse a value: the key that says so in this draft, and what it holds."""
    if draft <= 7 and "$ref" in schema:
        return {"$ref": ("$ref", schema["$ref"])}
    found = {key: (key, held) for key, held in schema.items() if key in _CHECKS[draft]}
    after_prefix = found.pop("additionalItems", None)
    if "items" in found and type(schema["items"]) is list:
        found["prefixItems"] = found.pop("items")
        if after_prefix:
            found["items"] = after_prefix
    for bound, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if type(schema.get(exclusive)) is bool and found.pop(exclusive)[1]:
            found[exclusive] = found.pop(bound)
    for keyword, lists in (("dependentRequired", True), ("dependentSchemas", False)):
        if "dependencies" in found and keyword not in found:
            held = {key: need for key, need in schema["dependencies"].items() if (type(need) is list) == lists}
            found.update({keyword: ("dependencies", held)} if held else {})
    found.pop("dependencies", None)
    if "if" not in found:
        found.pop("then", None)
        found.pop("else", None)
    return found
