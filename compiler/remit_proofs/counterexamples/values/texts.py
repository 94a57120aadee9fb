"""Makes text that passes a test, or for which a function gives a wanted result."""

from __future__ import annotations

from contextlib import suppress
from ipaddress import ip_network
from typing import Any

from remit_engine.functions.kinds import HOST, KIND_OF, PATH, URL
from remit_proofs.counterexamples.goals import At, OpenGoal, text_in
from remit_proofs.counterexamples.rng import Rng

_READABLE = {
    "url": ("https://example.org/", "https://a.example/b", "http://a.example:8080/b?c"),
    "host": ("example.org", "a.example", "192.0.2.1"),
    "email": ("a@example.org", "b@a.example"),
    "path": ("/a", "/a/b", "a", "/b/a.txt"),
    "time": ("2030-01-15T12:00:00Z", "2020-01-01", "2040-01-01"),
    "shell": ("ls", "true", "a b"),
    "number": ("1", "0", "2"),
}
_CONTAINERS = {PATH: "/p", URL: "https://p.example/", HOST: "p.example"}
_UNREADABLE = ("", "?", "$a", "a (", "~/a", "a")
_AROUND = {
    ".host": "https://{}/", ".domain": "a@{}", ".local": "{}@example.org", ".name": "{1}/{0}", ".scheme": "{}://example.org/",
    ".port": "https://example.org:{}/", ".path": "https://example.org{}", ".query": "https://example.org/?{}",
}  # fmt: skip


def passing(op: str, text: str, present: Any, rng: Rng) -> str:
    """`present` is the left side as it is now. Some of it may be kept, since other rules may need it."""
    kept = str(present) if present is not None and rng.half_the_time() else ""
    match op:
        case "starts with":
            return text + rng.choice(("", "", "a", kept))
        case "ends with":
            return rng.choice(("", "a", kept, kept)) + text
        case "contains":
            if "://" in str(present) and " " not in f"{present}{text}" and rng.usually():
                return f"{present}{text}"
            after, before = f"{kept} {text}".strip(), f"{text} {kept}".strip()
            return rng.choice((after, after, before, f"{kept}/{text}", f"a{text}a"))
        case "like":
            folder = kept.rpartition("/")[0] if text.startswith("**") else "a"
            text = text.replace("*://", "://").replace("://*", "://a.example/", text.endswith("://*"))
            return text.replace("**", folder or "/a", 1).replace("**", "a").replace("*", "a").replace("?", "a")
        case "under" | "strictly under":
            return _within(text, rng, itself=op == "under" and rng.half_the_time())
        case "runs":
            return f"{text} {rng.choice(('', '', 'a'))}".strip()
    return text


def container_for(value: Any) -> str | None:
    """Some folder, address or domain that such a value could be `under`."""
    return _CONTAINERS.get(KIND_OF.get(type(value), ""))


def _within(text: str, rng: Rng, *, itself: bool) -> str:
    if "/" in text:
        with suppress(ValueError):
            network = ip_network(text)
            return str(network[rng.choice((0, -1, min(1, network.num_addresses - 1)))])
    if itself:
        return text
    is_domain = not any(mark in text for mark in "/\\")
    return f"a.{text}" if is_domain else f"{text.rstrip('/')}/{rng.choice('ab')}"


def argument_for(op: str, goal: Any, present: Any, rng: Rng) -> Any:
    """The goal to pass on to a function's first argument, which is now `present`."""
    text = text_in(goal)
    if text is None:
        inner = goal.goal if isinstance(goal, At) else goal
        if inner is OpenGoal.UNKNOWN:
            return rng.choice((*_UNREADABLE, inner))
        if op in _READABLE and rng.usually():
            return rng.choice(_READABLE[op])
        return inner if isinstance(inner, OpenGoal) or op == "lower" else OpenGoal.ANOTHER
    if op == ".host" and present is not None and ":" not in text:
        return str(present).replace(f"//{present.host}", f"//{text}", 1)
    if op in _AROUND:
        owner = str(present or "/a/b").rpartition("/")[0]
        return _AROUND[op].format(f"[{text}]" if op == ".host" and ":" in text and "[" not in text else text, owner)
    if op == "phrases" and type(present) is str and len(present) < 200:
        return f"{present} {text}".strip()
    return text.upper() if op == "lower" and rng.seldom() else text
