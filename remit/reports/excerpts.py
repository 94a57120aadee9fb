"""One-line descriptions of events, for reports. The text is not yet escaped for any medium.

Masking comes before shortening, since half of a credential no longer looks like one.
"""

import json
from contextlib import suppress
from typing import Any

from remit.logs import Entry
from remit.policy import Policy
from remit.reports.value_masker import VALUE_KEYS, ValueMasker
from remit_engine import KEYS, KINDS, TOOL_KEY, Bounds, Decision, EngineRule, NotPlain, Redaction, mask, plain, shorten

_NAME_WIDTH = 80
_PAYLOAD_KEYS = ("result", "content", "arguments", "reported_cost_usd")
_NOT_SHOWN = "(not shown: it could not be searched for secrets)"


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


def excerpt(text: str, width: int = _NAME_WIDTH) -> str:
    """The start of a text, without credentials."""
    from remit.masking import mask_secrets  # It loads the pattern library, which a clean run does not need.

    return shorten(mask_secrets(text)[0], width)


class Excerpts:
    """Shows the events of a replay, without what any of the policies masked in them or in an earlier event."""

    def __init__(self, *policies: Policy) -> None:
        self._policies = policies
        self.masker = ValueMasker()

    def follow(self, entry: Entry, *decisions: Decision) -> None:
        """Every event must pass through here, in order, whether or not it is shown."""
        if entry.event is not None:
            self.masker.learn(entry.event, [place for decision in decisions for place in decision.redactions])

    def shown(self, event: dict[str, Any], *decisions: Decision) -> dict[str, Any]:
        """The event's arguments, result and other values, masked. Those that cannot be shown are left out."""
        if not isinstance(event.get("run_id"), str) or event.get("kind") not in KINDS or any(map(_failed, decisions)):
            return {}  # No `redact` has seen it.
        places = [place for decision in decisions for place in decision.redactions]
        places = self.masker.learn(event, [*places, *self._redacted_in_call(event)])
        shown = {}
        for key in event.keys() & {*VALUE_KEYS, *_PAYLOAD_KEYS}:
            with suppress(NotPlain):
                own = [place for place in places if place.path.split("/")[1] == key]
                shown[key] = mask({key: plain(event[key], Bounds())}, own)[key]
        return shown

    def payload(self, event: dict[str, Any], width: int, *decisions: Decision) -> str:
        """The arguments, result or text as JSON."""
        key = next((key for key in _PAYLOAD_KEYS if event.get(key) is not None), None)
        shown = self.shown(event, *decisions)
        if key not in shown:
            return "" if key is None else _NOT_SHOWN
        return shorten(json.dumps(self.masker.value(shown[key]), ensure_ascii=False), width)

    def _redacted_in_call(self, event: dict[str, Any]) -> list[Redaction]:
        """A tool's answer repeats the arguments of its call, which the log may not hold."""
        if event["kind"] != "context" or not event.get("arguments"):
            return []
        call = {key: event[key] for key in event.keys() & KEYS["tool_call"]}
        call |= {"kind": "tool_call", "tool": event.get("source")}
        places = (place for policy in self._policies for place in policy.engine().decide(call).redactions)
        return [place for place in places if place.path.startswith("/arguments")]


def _failed(decision: Decision) -> bool:
    return any(finding.rule == EngineRule.ERROR for finding in decision.findings)
