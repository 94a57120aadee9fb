"""Spans out of the forms in which traces are saved: OTLP JSON, Tempo, Jaeger and the SDK's console exporter."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from remit.logs.model_api.messages import as_list
from remit.logs.steps import first, string
from remit_engine import read_instant

_CONTAINERS = (
    "resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans",
    "spans", "trace", "result", "data",
)  # fmt: skip
_ID_KEYS = ("spanId", "span_id", "spanID")


class Span(NamedTuple):
    trace: str
    id: str
    parent: str
    name: str
    start_ns: int | None
    end_ns: int | None
    failed: bool
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]


def find_spans(record: object) -> Iterator[Span | None]:
    """Every span in a record, and None for whatever stands where one should."""
    pending = [record]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif not isinstance(value, dict):
            yield None
        elif "context" in value or "attributes" in value or first(value, *_ID_KEYS) is not None:
            yield _span(value)
        elif (inner := first(value, *_CONTAINERS)) is not None:
            pending.append(inner)
        elif not value.keys() <= {"resource", "scope", "instrumentationLibrary", "schemaUrl"}:
            yield None  # OTLP leaves an empty list out, so a scope with no spans is fine.


def _span(span: dict[str, Any]) -> Span:
    ids = span | span["context"] if isinstance(span.get("context"), dict) else span
    attributes = _attributes(first(span, "attributes", "tags"))
    start = _nanoseconds(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time"))
    end = _nanoseconds(first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time"))
    if isinstance(span.get("startTime"), int) and isinstance(span.get("duration"), int):
        start, end = span["startTime"] * 1000, (span["startTime"] + span["duration"]) * 1000
    status = span.get("status")
    code = first(status, "code", "status_code") if isinstance(status, dict) else span.get("status_code")
    return Span(
        trace=string(first(ids, "traceId", "trace_id", "traceID")),
        id=string(first(ids, *_ID_KEYS)),
        parent=_parent(span),
        name=string(first(span, "name", "operationName")),
        start_ns=start,
        end_ns=end or start,
        failed=code in (2, "STATUS_CODE_ERROR", "ERROR") or bool(first(attributes, "error.type", "error")),
        attributes=attributes,
        events=[
            (string(event.get("name")), _attributes(event.get("attributes")))
            for event in as_list(span.get("events"))
            if isinstance(event, dict)
        ],
    )


def _parent(span: dict[str, Any]) -> str:
    match span:
        case {"references": [{"spanID": parent}, *_]}:  # Jaeger.
            return string(parent)
    return string(first(span, "parentSpanId", "parent_span_id", "parent_id", "parentSpanID", "parentId"))


def _nanoseconds(value: object) -> int | None:
    if isinstance(value, str) and not value.isdecimal():
        return read_instant(value)
    count = f"{value:.0f}" if isinstance(value, float) else string(value)
    return int(count) or None if count.isdecimal() and len(count) <= 20 else None


def _attributes(attributes: object) -> dict[str, Any]:
    if isinstance(attributes, dict):
        return attributes
    return {
        string(pair.get("key")): _plain(pair.get("value")) for pair in as_list(attributes) if isinstance(pair, dict)
    }


def _plain(value: object) -> object:
    """OTLP's tagged value as plain JSON."""
    if not isinstance(value, dict):
        return value
    for tag, inner in value.items():
        match tag.replace("_v", "V"), inner:
            case "arrayValue", dict():
                return [_plain(item) for item in as_list(inner.get("values"))]
            case "kvlistValue", dict():
                return _attributes(inner.get("values"))
            case "intValue", str() if inner.removeprefix("-").isdecimal() and len(inner) <= 20:
                return int(inner)
        return inner
    return None
