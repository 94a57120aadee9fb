"""Searching long texts, reading long shell lines, and masking."""

from __future__ import annotations

import json
import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks.shell_lines import Event
from benchmarks.text_patterns import said, searcher
from benchmarks.timing import Figure, each, seconds, side_by_side
from remit.masking import mask_secrets
from remit_engine.functions.shell import shell

MEGABYTE = 1_000_000
LIBRARY = [
    "secrets.credential", "injection.override", "commands.destructive_sql",
    "[pii.email, pii.iban, pii.card, pii.phone]",
]  # fmt: skip

ASCII = "The order of 12 chairs (ref. A-77) left on Monday; see docs/shipping.md for all of the details.\n"
OTHER = {
    "one accent": ASCII * 100 + "é",
    "French": "La commande a été expédiée lundi\u00a0: c’est prévu… ",
    "Chinese": "订单已于周一发出，详情请见说明。",
    "Hindi": "यह आदेश सोमवार को भेजा गया। ",
}
# Each starts many matches and so makes the search build new states, or is the worst case of normalising.
HOSTILE = {
    "starts of patterns": ["ignore ", "your ", "eyJ", "AIza", "hf_", "sk-", "SG.", "1a", "secret=", "://", "update "],
    "combining marks": ["a" + "\u0301\u0323" * 32],
    "characters that expand": ["\ufdfa", "\u3300"],
}
SHELL = {
    "words": ("ls ", "'a'b ", ""),
    "commands": ("", "ls -la some/long/folder/name* | wc -l; ", "ls"),
    "expansions": ("echo ", '"${a:-$b}"', ""),
    "a here-document": ("cat <<EOF\n", "some $text\n", "EOF"),
    "find's tests": ("find ", '"$a" -name x ', ""),
    "open brackets": ("echo ", "{[", ""),
}


def _search(holds: Callable[[Event], bool], text: str) -> Callable[[], object]:
    """Each round has a text of its own, since the last one's normal form is kept."""
    rounds = count()
    return lambda: holds(said(f"{text} {next(rounds)}"))


def _searches() -> Iterator[Figure]:
    holds = searcher(" or content contains ".join(LIBRARY))
    for name, unit in {"ASCII": ASCII, **OTHER}.items():
        taken = seconds(_search(holds, unit * (MEGABYTE // len(unit.encode()))))
        goal = 100 if unit.isascii() else 20
        yield Figure(f"the whole library in 1 MB, {name}", taken, f"{goal} MB/s", 1 / goal, at_most=1)
    choose = random.Random(1).choices
    for name, pieces in HOSTILE.items():
        number = MEGABYTE * len(pieces) // len("".join(pieces).encode())
        texts = ["".join(choose(pieces, k=size)) for size in (number // 10, number)]
        small, large = side_by_side([_search(holds, text) for text in texts], rounds=3)
        yield Figure(f"the whole library in 1 MB of {name}", large, "ten times 100 kB", 10 * small)


def _long_lines() -> Iterator[Figure]:
    for name, (head, unit, tail) in SHELL.items():
        lines = [head + unit * (size // len(unit)) + tail for size in (10_000, 100_000)]
        small, large = side_by_side([partial(shell, line) for line in lines])
        yield Figure(f"`shell` of 100 kB of {name}", large, "ten times 10 kB", 10 * small, at_most=2)


def _masking() -> Iterator[Figure]:
    for size in (10, 100):
        values = [{"file_path": "/work/app/a.md", "content": ASCII * size}] * 200
        masking, dumping = side_by_side([each(mask_secrets, values), each(json.dumps, values)])
        yield Figure(f"masking a call of {size} lines", masking / 200, "`json.dumps`", dumping / 200)


def measure(data: Path | None) -> Iterator[Figure]:
    yield from _searches()
    yield from _long_lines()
    yield from _masking()
