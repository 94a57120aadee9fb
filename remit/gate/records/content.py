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
_EVENT_KEYS = {key for keys in KEYS.values() for key in keys}
_BOUNDS = Bounds(integer=1 << 1024)
_SMALL = Bounds(bytes=MAX_STORED_CHARACTERS).room

encode = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode
_encode_sorted = json.JSONEncoder(separators=(",", ":"), sort_keys=True, check_circular=False).encode


def freeze(event: Mapping[Any, Any]) -> bytes:
    """A deep copy, for `thaw`. `marshal` is the quickest, and these bytes never leave the process."""
    try:
        return marshal.dumps(event)  # type: ignore[arg-type]
    except ValueError:
        return marshal.dumps({str(key): _copyable(value) for key, value in event.items()})


thaw = marshal.loads


def _copyable(value: Any) -> Any:
    try:
        marshal.dumps([value])
    except ValueError:
        return ...  # It is no more JSON than what it stands for, so the engine denies it alike.
    return value


def _is_small(event: dict[Any, Any]) -> bool:
    return event.keys() <= _EVENT_KEYS and is_surely_plain(event, _BOUNDS.depth, _SMALL, _BOUNDS.integer)


def _as_json(event: dict[Any, Any]) -> tuple[dict[str, Any], list[str]]:
    """The event with a stand-in for each value that JSON cannot hold, and the keys of those."""
    fit, unfit = {}, []
    for key, value in event.items():
        name = readable(str(key))
        try:
            plain(value, _BOUNDS)
            fit[name] = value
        except NotPlain:
            fit[name] = NOT_JSON
            unfit.append(name)
    return fit, unfit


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


FORGOTTEN = Digests("", "")
"""In place of a masked event's digests, once they are erased. They fit no event."""


def digests_of(event: dict[Any, Any]) -> Digests:
    fit, unfit = _as_json(event)
    rest = {key: value for key, value in fit.items() if value is not None and key != "meta"}
    call = rest.pop("event_id", None), rest.pop("run_id", None), rest.pop("tool", None), rest.pop("arguments", {})
    binding = _digest(call)
    return Digests(_digest((binding, rest, sorted(unfit))), binding)


def masked(event: dict[str, Any], redactions: Sequence[Redaction] | None) -> tuple[dict[str, Any], list[str]]:
    """The event with its secrets masked, and where. `None` says that nobody knows what `redact` would have named."""
    from remit.masking import mask_secrets

    # `redact` never sees a key that the event should not have, such as `args` for `arguments`.
    strange = event.keys() - (_IDENTIFIERS if redactions is None else KEYS[event["kind"]])
    paths = []
    if strange or redactions:
        places = [Redaction(pointer("", key)) for key in strange]
        places += [place for place in redactions or () if place.path.split("/")[1] in event]
        event, paths = mask(event, places), [place.path for place in places]
    rest = event.copy()
    for key in _IDENTIFIERS:
        if type(rest.get(key)) is str:
            del rest[key]
    safe, secrets = mask_secrets(rest)
    if secrets:  # If one of the event's own keys is a credential, all of the rest is gone.
        event = {key: event[key] for key in event if key not in rest} | (safe if type(safe) is dict else {})
    return event, paths + secrets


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
    added: Sequence[str]  # The keys that the gate put on it.
    kept_digests: Sequence[str] | None  # `None` if taking off those keys leaves the event as it was sent.
    hides_secrets: bool = False  # Only the transaction that adds the record needs to know.

    def settled(self) -> Content:
        return self

    @property
    def digests(self) -> Digests:
        if self.kept_digests is not None:
            return Digests(*self.kept_digests)
        return digests_of({key: value for key, value in json.loads(self.event).items() if key not in self.added})


class RawContent(NamedTuple):
    """A `Content` that has not been worked out yet. It never leaves the process."""

    sent: bytes
    time: int
    added: Mapping[str, Any]  # What the gate put on the event beside the time: `actor`, `facts`, `scores`.
    redactions: Sequence[Redaction] | None  # As for `masked`.
    whole: bool  # Whether to keep it however long it is.

    @property
    def digests(self) -> Digests:
        return digests_of(thaw(self.sent))

    def settled(self) -> Content:
        event, added = thaw(self.sent), {**self.added, "time": spell_time(self.time)}
        is_usual = _is_small(event) and event.keys().isdisjoint(added)
        replaced: list[str] = []
        if not is_usual:
            event, replaced = _as_json(event)
            event = {key: plain(value, _BOUNDS) for key, value in event.items()}
            replaced += [] if self.whole else _shorten(event)
        safe, paths = masked(event | added, self.redactions)
        if paths or replaced:
            meta = safe.get("meta")
            kept = meta if isinstance(meta, dict) else {} if meta is None else {"meta": meta}
            safe["meta"] = {**kept, "masked": sorted({*paths, *(pointer("", key) for key in replaced)})}
        digests = None if is_usual and not paths else self.digests
        return Content(readable(encode(safe)), [*added], digests, bool(paths))
