"""A shell line for which `effects` lists a wanted file, or a command of a wanted kind."""

from __future__ import annotations

from collections.abc import Set
from shlex import quote
from typing import Any

from remit_proofs.counterexamples.goals import ABSENT, At, Size, text_in
from remit_proofs.counterexamples.rng import Rng

SCRIPT = "a.sh"

_HARMLESS = "true"
_PATHS = ("a", "/a", "/a/b", "b.txt")
_TOUCHING = {
    "reads": "cat {}", "writes": "echo > {}", "deletes": "rm {}", "wipes": "rm -r {}", "creates": "mkdir {}",
    "downloads": "curl -o {} https://example.org/", "executes": "sh {}",
}  # fmt: skip
_UNLISTED = {
    "other": "frob", "hidden": 'eval "$A"', "unplaced": "rm $(cat a)", "interprets": "python -c pass",
    "configured": "A=b ls",
}  # fmt: skip


def path_for(goal: Any, rng: Rng) -> str:
    return text_in(goal) or rng.choice(_PATHS)


def line_for(goal: At, table: Any, changed: Set[str], rng: Rng) -> str:
    """`goal.key` names a list in the result of `effects`. Phrases that are among `changed` are tried most."""
    name, inner = str(goal.key), goal.goal
    if inner == Size(0) or (isinstance(inner, At) and inner.goal is ABSENT):
        return _HARMLESS
    if name in _TOUCHING:
        return _TOUCHING[name].format(quote(path_for(inner, rng)))
    text = text_in(inner)
    if text is not None and (" " in text or rng.half_the_time()):
        return text
    phrases = [phrase for kinds in (table if type(table) is list else [table]) for phrase in kinds.get(name, ())]
    if not phrases or (name in _UNLISTED and rng.half_the_time()):
        command = _UNLISTED.get(name, _HARMLESS)
    else:
        own = [each for each in phrases if each in changed or not changed.isdisjoint(each.split()[0].split("|"))]
        command = _command_for(rng.choice(own if own and rng.usually() else phrases), changed, rng)
    return command if text is None else f"{command} {quote(text)}"


def _command_for(phrase: str, changed: Set[str], rng: Rng) -> str:
    """One choice for each term of a phrase in the table."""
    terms = [term for term in phrase.split() if term not in ("...", "$") and not term.startswith("!")]
    choices = (term.split("|") for term in terms)
    words = (rng.choice([word for word in each if word in changed] or each) for each in choices)
    return " ".join(word.lstrip("~").replace("*", "a").replace("?", "a") for word in words)
