"""The index behind `from`: each word n-gram that a source has held, and when it first did. It lives in a run's cells.

A word is stored as its digest, and so is any other value. The newest texts lie in the head cell as they came, where one
substring search finds any run of them: most runs of an agent never need more. When the head is full, every run of up to
eight words moves to a hash table of bucket cells, which grows by linear hashing. So a lookup reads the head and one
bucket however much is held, and adding a text takes time linear in its length.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

from remit_engine.state.cells import Cells, Draft, Recent, digester

MAX_RUN_WORDS = 8

_DIGEST_BYTES = 10
WORD = 2 * _DIGEST_BYTES
"""The length of one word's digest, in hexadecimal."""

_HEAD_WORDS = 400
_BUCKET_ENTRIES = 96  # On average.
CACHED_WORDS = 16_384

digest_word = digester(_DIGEST_BYTES)
encode_word = Recent(digest_word, CACHED_WORDS).__getitem__


class Head(NamedTuple):
    recent: str = ""
    """Encoded texts with a space between them, and `=STEP;` after those of each step."""

    buckets: int = 0
    entries: int = 0
    unread_at: int | None = None
    """The first step at which something could not be read, and so is missing here."""


_EMPTY = Head()


def head_of(cells: Cells, name: str) -> Head:
    stored = cells.get(name)
    return _EMPTY if stored is None else stored if type(stored) is Head else Head._make(stored)


def first_held(cells: Cells, name: str, head: Head, run: str) -> int | None:
    """The first step that held an encoded run of at most `MAX_RUN_WORDS` words."""
    if head.buckets:
        key = run if len(run) == WORD else digest_word(run)
        step = _step_after(cells.get(f"{name}:{_bucket_of(key, head.buckets)}") or "", key)
        if step is not None:
            return step
    return _step_after(head.recent, run)


def _step_after(stored: str, wanted: str) -> int | None:
    at = stored.find(wanted)
    if at < 0:
        return None
    start = stored.index("=", at) + 1
    return int(stored[start : stored.index(";", start)])


def add(draft: Draft, name: str, texts: Iterable[str], step: int, *, whole: bool = True) -> bool:
    """Adds encoded texts, and tells if that changed anything. `whole` is false if some more could not be read."""
    head = before = head_of(draft, name)
    recent = head.recent
    if new := " ".join([text for text in dict.fromkeys(texts) if text not in recent]):
        head = Head(f"{recent}{new}={step};", head.buckets, head.entries, head.unread_at)
    if len(head.recent) > _HEAD_WORDS * WORD:
        head = _move_to_buckets(draft, name, head)
    if not whole and head.unread_at is None:
        head = head._replace(unread_at=step)
    if head is not before:
        draft.changes[name] = head
    return head is not before


def _bucket_of(key: str, buckets: int) -> int:
    return _fold(int(key[:8], 16), buckets)


def _fold(number: int, buckets: int) -> int:
    size = 1 << buckets.bit_length()
    number %= size
    return number if number < buckets else number - size // 2


def _keys(text: str) -> list[str]:
    keys = [text[at : at + WORD] for at in range(0, len(text), WORD)]
    for length in range(2 * WORD, min(MAX_RUN_WORDS * WORD, len(text)) + 1, WORD):
        keys += [digest_word(text[at : at + length]) for at in range(0, len(text) - length + 1, WORD)]
    return keys


def _entries(bucket: str | None) -> dict[str, str]:
    return {entry[:WORD]: entry[WORD + 1 :] for entry in bucket[:-1].split(";")} if bucket else {}


def _move_to_buckets(draft: Draft, name: str, head: Head) -> Head:
    moving: dict[str, str] = {}
    for noted in reversed(head.recent[:-1].split(";")):  # So that the earliest step is the one that stays.
        texts, _, step = noted.partition("=")
        for text in texts.split():
            moving.update(zip(_keys(text), repeat(step)))

    entries = head.entries
    buckets = max(head.buckets, (entries + len(moving)) // _BUCKET_ENTRIES + 1)
    # Each new bucket takes its share of one old bucket's entries.
    split = {_fold(number, head.buckets) for number in range(head.buckets, buckets)} if head.buckets else set()
    for number in split:
        held = _entries(draft.get(f"{name}:{number}"))
        moving.update(held)
        entries -= len(held)
        draft.set(f"{name}:{number}", None)

    by_bucket: defaultdict[int, list[str]] = defaultdict(list)
    for key, step in moving.items():
        by_bucket[_bucket_of(key, buckets)].append(f"{key}={step};")
    for number, moved in by_bucket.items():
        bucket = draft.get(f"{name}:{number}") or ""
        if added := sorted([entry for entry in moved if entry[:WORD] not in bucket] if bucket else moved):
            draft.changes[f"{name}:{number}"] = bucket + "".join(added)
            entries += len(added)
    return Head("", buckets, entries, head.unread_at)
