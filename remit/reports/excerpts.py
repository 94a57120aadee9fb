"""An event in a line, for a report. The text is not yet escaped for any medium.

Masking comes before shortening, since half of a credential no longer looks like one.
"""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from remit.logs import Entry
from remit_engine import MASK, TOOL_KEY, Bounds, NotPlain, Redaction, mask, plain, shorten

_NAME_WIDTH = 80
_PAYLOAD_KEYS = ("result", "content", "arguments", "reported_cost_usd")
_OUT_OF_BOUNDS = "(not shown: it is out of bounds)"


def tool_of(event: dict[str, Any]) -> str | None:
    """The tool that is called, or that answered."""
    kind = event.get("kind")
    name = event.get(TOOL_KEY[kind]) if isinstance(kind, str) and kind in TOOL_KEY else None
    return name if isinstance(name, str) else None


def heading_of(entry: Entry) -> str:
    """`refund.create, event e7 of run r1 (events.jsonl:7)`, as far as these can be read."""
    if entry.event is None:
        return entry.place
    ids = {"event": entry.event.get("event_id"), "run": entry.event.get("run_id")}
    names = " of ".join(f"{noun} {excerpt(name)}" for noun, name in ids.items() if isinstance(name, str))
    return f"{_subject_of(entry.event)}{', ' * bool(names)}{names} ({entry.place})"


def _subject_of(event: dict[str, Any]) -> str:
    """What a rule's target would call the event: `refund.create`, `result of order.get`, `input`."""
    tool, kind = tool_of(event), event.get("kind")
    if tool is None:
        return excerpt(kind) if isinstance(kind, str) else "no kind"
    return excerpt(tool if kind == "tool_call" else f"result of {tool}")


def payload_of(event: dict[str, Any], redactions: Iterable[Redaction], width: int) -> str:
    """The arguments, result or text as JSON, without credentials or what `redact` names."""
    key = next((key for key in _PAYLOAD_KEYS if event.get(key) is not None), None)
    if key is None:
        return ""
    try:
        return shorten(json.dumps(_shown(event, key, redactions), ensure_ascii=False), width)
    except NotPlain:
        return _OUT_OF_BOUNDS


def excerpt(text: str, width: int = _NAME_WIDTH) -> str:
    """The start of a text, without credentials."""
    return shorten(_without_secrets(text), width)


class Veil:
    """Keeps what is masked in an event out of values that were worked out from it, as far as their text shows."""

    def __init__(self, event: dict[str, Any], redactions: Iterable[Redaction]) -> None:
        self._hidden: dict[str, str] = {}
        for key in event.keys() & {"arguments", "result", "content", "purpose", "actor", "facts"}:
            try:
                self._hidden.update(_differences(plain(event[key], Bounds()), _shown(event, key, redactions)))
            except NotPlain:
                continue  # Rules see it as unknown.

    def text(self, text: str) -> str:
        folded = text.casefold()
        for original, shown in self._hidden.items():
            if folded in original.casefold() and folded not in shown.casefold() and text != original:
                return MASK
            text = text.replace(original, shown)
        return text

    def number(self, spelt: str) -> str:
        return self._hidden.get(spelt, spelt)


def _shown(event: dict[str, Any], key: str, redactions: Iterable[Redaction]) -> Any:
    places = [place for place in redactions if place.path.split("/")[1] == key]
    return _without_secrets(mask({key: plain(event[key], Bounds())}, places)[key])


def _without_secrets(value: Any) -> Any:
    from remit.masking import mask_secrets  # It needs the pattern library, which a clean run need not load.

    return mask_secrets(value)[0]


def _differences(original: Any, shown: Any) -> Iterator[tuple[str, str]]:
    """Each string and number that masking changed, with what stands for it."""
    if isinstance(original, dict | list):
        for key in original if isinstance(original, dict) else range(len(original)):
            yield from _differences(original[key], MASK if shown == MASK else shown[key])
    elif original != shown and original not in ("", None) and not isinstance(original, bool):
        yield str(original), shown
