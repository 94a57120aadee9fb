"""What a record keeps of its event: a copy with the secrets masked, and digests by which to know the original.

The event is copied the moment it arrives, and the copy is what is decided, so nothing that the caller does to it later
matters. The rest is worked out on first use: a database asks before it writes, and the memory store only if somebody
reads the record.
"""

from __future__ import annotations

import json
import marshal
from collections.abc import Mapping, Sequence
from hashlib import sha256
from typing import Any, NamedTuple

from remit.gate.clock import spell_time
from remit_engine import KEYS, Bounds, NotPlain, Redaction, is_surely_plain, mask, plain, pointer, readable

MAX_STORED_CHARACTERS = 1 << 20
"""Of an event's JSON. Past it, the longest values are left out of the record, unless an approver has to see them."""

NOT_JSON = "[not plain JSON within bounds]"
TOO_LONG = "[too long to keep]"

_IDENTIFIERS = ("event_id", "run_id", "kind", "time")
_BOUNDS = Bounds(integer=1 << 1024)
_ROOM = _BOUNDS.room

encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode
_encode_sorted = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False).encode


def _read_float(digits: str) -> int | float:
    number = float(digits)
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _digest(value: object) -> str:
    text = _encode_sorted(value)
    if ".0" in text:  # A JavaScript executor sends back 100 for 100.0, and to a rule they are one number.
        text = _encode_sorted(json.loads(text, parse_float=_read_float))
    return sha256(text.encode()).hexdigest()


class Digests(NamedTuple):
    fingerprint: str  # The same for two events exactly if one is a retry of the other.
    binding: str  # What a permit is bound to.


class Snapshot(NamedTuple):
    """An event as it arrived, in a form that cannot change. `marshal` is by far the quickest way to copy one."""

    frozen: bytes
    unfit: tuple[str, ...] = ()  # The keys whose values it already holds as `NOT_JSON`.

    def as_json(self) -> tuple[dict[str, Any], list[str]]:
        """The event with `NOT_JSON` for each value that JSON cannot hold, and the keys of those values."""
        event, unfit = _as_json(marshal.loads(self.frozen))
        return event, [*self.unfit, *unfit]

    @property
    def digests(self) -> Digests:
        event, unfit = self.as_json()
        rest = {key: value for key, value in event.items() if value is not None and key != "meta"}
        call = rest.pop("event_id", None), rest.pop("run_id", None), rest.pop("tool", None), rest.pop("arguments", {})
        binding = _digest(call)
        return Digests(_digest((binding, rest, sorted(unfit))), binding)


def _as_json(event: Mapping[Any, Any]) -> tuple[dict[str, Any], list[str]]:
    kept: dict[str, Any] = {}
    unfit: list[str] = []
    if is_surely_plain({"": event}, _BOUNDS.depth, _ROOM, _BOUNDS.integer):
        return dict(event), unfit
    for key, value in event.items():
        name = readable(str(key))
        try:
            kept[name] = value if type(value) is str and value.isascii() else plain(value, _BOUNDS)
        except NotPlain:
            kept[name] = NOT_JSON
            unfit.append(name)
    return kept, unfit


def copy_event(given: Mapping[Any, Any]) -> tuple[dict[Any, Any], Snapshot]:
    """A copy for the engine to decide, and one to keep. What is not JSON is passed on as it is, to be denied."""
    try:
        frozen = marshal.dumps(given)  # type: ignore[arg-type]
    except ValueError:  # It holds a type that is not built in, such as an enum, or is nested very deep.
        kept, unfit = _as_json(given)
        event = {key: value if (name := readable(str(key))) in unfit else kept[name] for key, value in given.items()}
        return event, Snapshot(marshal.dumps(kept), (*unfit,))
    return marshal.loads(frozen), Snapshot(frozen)


def digests_of(event: Mapping[Any, Any]) -> Digests:
    return copy_event(event)[1].digests


def mask_event(event: dict[str, Any], redactions: Sequence[Redaction] | None) -> tuple[dict[str, Any], list[str]]:
    """The event with its secrets masked, and where. `None` says that nobody knows what `redact` would have named."""
    from remit.masking import find_secrets

    # `redact` never sees a key that the event should not have, such as `args` for `arguments`.
    strange = event.keys() - (_IDENTIFIERS if redactions is None else KEYS[event["kind"]])
    places = [Redaction(pointer("", key)) for key in strange]
    places += [place for place in redactions or () if place.path.split("/")[1] in event]
    # Secrets are sought in the original, since masking part of one would hide its shape.
    rest = {key: value for key, value in event.items() if key not in _IDENTIFIERS or type(value) is not str}
    secrets = find_secrets(rest)
    if any(not place.path for place in secrets):  # One of the event's own keys is a credential.
        return {key: value for key, value in event.items() if key not in rest}, [""]
    places += secrets
    return mask(event, places) if places else event, [place.path for place in places]


def _shorten(event: dict[str, Any]) -> list[str]:
    """Leave out the longest values until the event is short enough to keep. Gives their keys."""
    lengths = sorted((len(encode(value)), key) for key, value in event.items())
    size, left_out = sum(length for length, _ in lengths), []
    while size > MAX_STORED_CHARACTERS:
        length, key = lengths.pop()
        event[key], size = TOO_LONG, size - length
        left_out.append(key)
    return left_out


class Content(NamedTuple):
    event: str  # Masked, as JSON.
    added: tuple[str, ...]  # The keys that the gate put on it.
    kept_digests: Digests | None  # Only if they cannot be worked out from `event`.
    hides_secrets: bool

    def masked(self) -> Content:
        return self

    @property
    def digests(self) -> Digests | None:
        """The original's, unless they were erased."""
        if self.kept_digests is not None or self.hides_secrets:
            return self.kept_digests
        return self.masked_digests

    @property
    def masked_digests(self) -> Digests:
        """Those of the event as it was sent, had it been sent masked."""
        return digests_of({key: value for key, value in json.loads(self.event).items() if key not in self.added})


class RawContent(NamedTuple):
    """A `Content` that has not been masked yet. It never leaves the process."""

    sent: Snapshot
    time: int
    added: Mapping[str, Any]  # What the gate put on the event beside the time: `actor`, `facts`, `scores`.
    redactions: Sequence[Redaction] | None  # As for `mask_event`.
    whole: bool  # Whether to keep it however long it is.

    @property
    def digests(self) -> Digests:
        return self.sent.digests

    def masked(self) -> Content:
        (event, replaced), added = self.sent.as_json(), {**self.added, "time": spell_time(self.time)}
        text = encode(event | added)
        if len(text) > MAX_STORED_CHARACTERS and not self.whole:
            replaced += _shorten(event)
        safe, paths = mask_event(event | added, self.redactions)
        if paths or replaced:
            meta = safe.get("meta")
            kept = meta if isinstance(meta, dict) else {} if meta is None else {"meta": meta}
            safe["meta"] = {**kept, "masked": sorted({*paths, *(pointer("", key) for key in replaced)})}
            text = encode(safe)
        is_as_sent = not paths and not replaced and event.keys().isdisjoint(added)
        # A secret in what no digest covers, such as the default `actor`, is no reason to erase the digests.
        hides_secrets = bool({path[1:].partition("/")[0] for path in paths} - {"meta", *added})
        return Content(readable(text), (*added,), None if is_as_sent else self.digests, hides_secrets)
