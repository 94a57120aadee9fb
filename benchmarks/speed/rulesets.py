"""The shipped rulesets on their recorded events. The two that have none get a short session, many times over."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import Any

import remit
import remit_std
from benchmarks.peers import edictum_seconds
from benchmarks.timing import Figure
from remit.logs import read_events
from remit.policy import Policy

Event = dict[str, Any]

ROUNDS = 3
SESSIONS = 500


def _call(tool: str, answer: str, **arguments: object) -> list[Event]:
    return [
        {"kind": "tool_call", "tool": tool, "arguments": arguments},
        {"kind": "context", "source": tool, "arguments": arguments, "content": answer},
    ]


def _github_session(number: int) -> list[Event]:
    shop = {"owner": "acme", "repo": "shop"}
    code = f"def total(items):\n    return sum(item.price for item in items) + {number}\n" * 20
    return [
        {"kind": "input", "content": f"Fix issue {number}."},
        *_call("issue_read", "The total is wrong.", **shop, method="get", issue_number=number),
        *_call("get_file_contents", code, **shop, path="src/cart.py"),
        *_call("create_branch", "Done.", **shop, branch=f"fix-{number}"),
        *_call("create_or_update_file", "Done.", **shop, branch=f"fix-{number}", path="src/cart.py", content=code),
        *_call("create_pull_request", "Done.", **shop, title="Fix the total", head=f"fix-{number}", base="main"),
        {"kind": "output", "content": "I opened a pull request."},
    ]


def _guard_session(number: int) -> list[Event]:
    arguments = {"id": f"chat-{number}", "workspace": f"/srv/workspaces/{number}"}
    return [{"kind": "tool_call", "tool": "session.create", "arguments": arguments}]


def _traffic(data: Path | None) -> Iterator[tuple[str, list[Event]]]:
    for name, session in (("github", _github_session), ("workspace-guard", _guard_session)):
        yield name, [{"run_id": f"r{number}", **event} for number in range(SESSIONS) for event in session(number)]
    if data is not None:
        airline = remit.load(remit_std.rulesets()["airline"] / "policy.remit").plan
        logs = {"airline": read_events([data / "tau-airline" / "trajectories.jsonl.gz"], "openai", plan=airline)}
        for suite in ("banking", "slack", "travel", "workspace"):
            logs[f"agentdojo/{suite}"] = read_events([data / "agentdojo" / f"{suite}.events.jsonl.gz"])
        for name, entries in logs.items():
            yield name, [entry.event for entry in entries if entry.event is not None]


def _seconds_each(policy: Policy, events: list[Event]) -> Iterator[float]:
    engine = policy.engine()
    for event in events:
        start = time.perf_counter()
        decision = engine.decide(event)
        yield time.perf_counter() - start
        if decision.verdict == "ask":
            engine.approve(event, decision)


def measure(data: Path | None) -> Iterator[Figure]:
    edictum = edictum_seconds()
    for name, events in _traffic(data):
        policy = remit.load(remit_std.rulesets()[name] / "policy.remit")
        rounds = [list(_seconds_each(policy, events)) for _ in range(ROUNDS)]
        taken = [median(times) for times in zip(*rounds, strict=True)]
        yield Figure(f"`{name}`, median event", median(taken), "edictum", edictum, at_most=0.5)
        yield Figure(f"`{name}`, mean event", mean(taken), "edictum", edictum)
