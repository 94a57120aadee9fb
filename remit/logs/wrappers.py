"""Takes off what frameworks and recorders put around a tool's arguments and its answer."""

from typing import Any, NamedTuple

from remit.answers import is_parts, join_parts
from remit_engine import parse_event

_MCP_RESULT_KEYS = {"content", "isError", "is_error", "structuredContent", "_meta", "meta", "resultType"}
_DEEPEST = 5


class Unwrapped(NamedTuple):
    value: object
    failed: bool = False
    text: str | None = None
    """An MCP result's text, if `value` is its structured content."""


def decoded(value: object) -> object:
    """Logs often hold JSON inside a string. Any other value stays as it is."""
    try:
        return parse_event(value) if isinstance(value, str) else value
    except ValueError:
        return value


def unwrap_answer(answer: object) -> Unwrapped:
    failed = False
    for _ in range(_DEEPEST):
        inner: Any
        match whole := decoded(answer):
            case {"type": "tool", "data": {"tool_call_id": _} as inner}:  # LangChain's `message_to_dict`.
                pass
            case {"lc": 1, "id": [*_, "ToolMessage"], "kwargs": inner}:  # LangChain's `dumps`.
                pass
            case {"tool_call_id": _, "content": inner, **message} if message.keys() & {"type", "role", "status"}:
                failed |= message.get("status") == "error"
            case {"output": inner, "kwargs": dict(), **others} if not others:  # OpenLLMetry.
                pass
            case {"content": list(inner), **result} if _is_mcp_result(inner, result):
                failed |= bool(result.get("isError") or result.get("is_error"))
                text, structured = join_parts(inner) or "", result.get("structuredContent")
                match structured:
                    case {"result": str() | int() | float() as single, **beside} if not beside:
                        structured = single  # As the SDKs wrap what is no object.
                return Unwrapped(text, failed) if structured is None else Unwrapped(structured, failed, text)
            case {"type": "text" | "json" | "error-text" | "error-json" as kind, "value": inner, **others} if (
                not others
            ):
                return Unwrapped(inner, kind.startswith("error"))  # The Vercel AI SDK.
            case {"type": "text", "text": str(inner), **others} if others.keys() <= {"annotations", "meta", "_meta"}:
                return Unwrapped(inner, failed)  # The OpenAI Agents SDK, for an MCP result of one part.
            case list() if is_parts(whole) and all(part.keys() <= {"type", "text", "id"} for part in whole):
                return Unwrapped(join_parts(whole), failed)
            case _:
                break
        answer = inner
    return Unwrapped(answer, failed)


def _is_mcp_result(content: list[Any], others: dict[Any, Any]) -> bool:
    return (is_parts(content) if content else bool(others)) and others.keys() <= _MCP_RESULT_KEYS


def unwrap_gemini_answer(answer: object) -> object:
    """Gemini's responses are objects, so Google ADK puts any other value under `result`."""
    match decoded(answer):
        case {"result": inner, **others} if not others:
            return inner
    return answer


def unwrap_arguments(arguments: object, parameters: object) -> object:
    """A recorded Python call as named arguments, or None if the names of its positional ones are not known."""
    match decoded(arguments):
        case {"type": "tool_call", "args": dict(named)} | {"input_str": _, "inputs": dict(named)}:  # LangChain.
            return named
        case {"input_str": text, "tags": _}:
            return text
        case {"args": list(positional), "kwargs": dict(named)}:
            match decoded(parameters):
                case {"type": "object", "properties": dict(declared)} | dict(declared):
                    names = [*declared][: len(positional)]
                case _:
                    names = []
            if len(positional) == 1 and isinstance(given := positional[0], dict) and names and names[0] in given:
                return given | named  # smolagents spreads a lone object.
            known = len(names) == len(positional) and named.keys().isdisjoint(names)
            return dict(zip(names, positional, strict=True)) | named if known else None
    return arguments
