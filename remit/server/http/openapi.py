"""The OpenAPI document, written from the table of routes, so that it cannot drift from what is served."""

from __future__ import annotations

import re
from collections.abc import Iterable
from importlib.metadata import version
from inspect import getdoc
from typing import Any

from remit.server.accounts.credentials import COOKIE, CSRF_HEADER
from remit.server.accounts.roles import PEOPLE
from remit.server.http import shapes
from remit.server.http.routing import Route
from remit.server.http.shapes import Shape

_SCHEMES = {
    "token": {"type": "http", "scheme": "bearer"},
    "console": {"type": "apiKey", "in": "cookie", "name": COOKIE, "description": f"Changes need {CSRF_HEADER} too."},
}
_FAILURES = {
    "4XX": "Refused. `error` says why, and the call in question must not run.",
    "503": "The store cannot be used. The call in question must not run.",
}


def document(routes: Iterable[Route]) -> dict[str, Any]:
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    schemas: dict[str, Shape] = {}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Remit", "version": version("remit")},
        "paths": _with_references(paths, schemas),
        "components": {"schemas": schemas, "securitySchemes": _SCHEMES},
    }


def _operation(route: Route) -> dict[str, Any]:
    summary, _, more = (getdoc(route.handler) or "").partition("\n\n")
    places = {
        "path": dict.fromkeys(re.findall(r"{(\w+)}", route.path), shapes.TEXT),
        "header": route.headers,
        "query": route.query,
    }
    operation = {
        "operationId": route.handler.__name__,
        "tags": [route.handler.__module__.rpartition(".")[2]],
        "summary": summary,
        "description": f"For: {', '.join(route.roles)}. {' '.join(more.split())}".strip(),
        "security": [{"token": []}, {"console": []}] if route.roles[0] in PEOPLE else [{"token": []}],
        "parameters": [
            {"name": name, "in": place, "required": place != "query", "schema": shape}
            for place, parameters in places.items()
            for name, shape in parameters.items()
        ],
        "responses": {
            str(route.status): {"description": "Done.", **_json(route.gives)},
            **{status: {"description": text, **_json(shapes.PROBLEM)} for status, text in _FAILURES.items()},
        },
    }
    if route.takes is None:
        return operation
    return {**operation, "requestBody": {"required": bool(route.takes.get("required")), **_json(route.takes)}}


def _json(shape: Shape) -> dict[str, Any]:
    return {"content": {"text/plain" if shape is shapes.TEXT else "application/json": {"schema": shape}}}


def _with_references(part: Any, schemas: dict[str, Shape]) -> Any:
    """Move each shape that has a title into `schemas`, so that a generated client gets one type for it."""
    if isinstance(part, list):
        return [_with_references(item, schemas) for item in part]
    if not isinstance(part, dict):
        return part
    part = {key: _with_references(value, schemas) for key, value in part.items()}
    if "title" not in part:
        return part
    schemas[part["title"]] = part
    return {"$ref": f"#/components/schemas/{part['title']}"}
