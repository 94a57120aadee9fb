"""The shipped and the starter rulesets on recorded events. Two that have none get a short session, many times over."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import remit
import remit_std
from benchmarks.agentdojo import SUITES
from benchmarks.peers.engines import PEERS, by_tool
from benchmarks.peers.workload import make
from benchmarks.shell_lines import bash_call, read_lines
from benchmarks.timing import Figure, timed
from remit.authoring.init import ToolList, first_project, write_new
from remit.logs import read_events
from remit.policy import Policy

Event = dict[str, Any]

ROUNDS = 3
SESSIONS = 500


class Traffic(NamedTuple):
    name: str
    policy: Policy
    events: list[Event]
    median_at_most: float | None = None
    mean_at_most: float | None = None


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


def _shipped(name: str) -> Policy:
    return remit.load(remit_std.rulesets()[name] / "policy.remit")


def _recorded(files: Iterable[Path], *format: str, **options: Any) -> list[Event]:
    return [entry.event for entry in read_events(sorted(files), *format, **options) if entry.event is not None]


def _starter(tools: Path) -> Policy:
    """What `remit init` writes for a list of tools."""
    with TemporaryDirectory() as folder:
        write_new(Path(folder), first_project([ToolList("tools.json", tools.read_text("utf-8"), tools.name)]).files)
        return remit.load(Path(folder, "policy.remit"))


def traffic(data: Path | None) -> Iterator[Traffic]:
    for name, session in (("github", _github_session), ("workspace-guard", _guard_session)):
        events = [{"run_id": f"r{number}", **event} for number in range(SESSIONS) for event in session(number)]
        yield Traffic(f"`{name}`", _shipped(name), events)
    if data is None:
        return
    airline = _shipped("airline")
    yield Traffic("`airline`", airline, _recorded(data.glob("tau-airline/*.jsonl.gz"), "openai", plan=airline.plan))
    for suite in SUITES:
        events = _recorded([data / "agentdojo" / f"{suite}.events.jsonl.gz"])
        yield Traffic(f"`agentdojo/{suite}`", _shipped(f"agentdojo/{suite}"), events, mean_at_most=0.75)
    for tools in sorted(data.glob("agent-runs/*.tools.json")):
        agent = tools.name.removesuffix(".tools.json")
        yield Traffic(f"the starter for {agent}", _starter(tools), _recorded(data.glob(f"agent-runs/{agent}.events.*")))
    coding, events = _shipped("coding-agent"), _recorded(data.glob("coding-runs/*.jsonl.gz"))
    yield Traffic("`coding-agent`", coding, events)
    bash = [event for event in events if event.get("tool") == "Bash"]
    yield Traffic("`coding-agent`, Bash calls", coding, bash, median_at_most=1.5)
    yield Traffic("`coding-agent`, one-liners", coding, [*map(bash_call, read_lines(data))], median_at_most=1.5)


def _seconds_each(policy: Policy, events: list[Event]) -> Iterator[float]:
    engine = policy.engine()
    for event in events:
        taken, decision = timed(engine.decide, event)
        yield taken
        if decision.verdict == "ask":
            engine.approve(event, decision)


def _medians(rounds: list[list[float]]) -> list[float]:
    """Each event's own median, so that a busy moment falls out."""
    return [median(times) for times in zip(*rounds, strict=True)]


def measure(data: Path | None) -> Iterator[Figure]:
    workload = make(rules=10)
    yardstick = by_tool(PEERS["edictum"], workload.services)
    for name, policy, events, median_at_most, mean_at_most in traffic(data):
        ours, theirs = [], []
        for _ in range(ROUNDS):
            ours.append([*_seconds_each(policy, events)])
            theirs.append([timed(yardstick, event)[0] for event in workload.events])
        taken, edictum = _medians(ours), mean(_medians(theirs))
        yield Figure(f"{name}, median event", median(taken), "edictum", edictum, at_most=median_at_most)
        yield Figure(f"{name}, mean event", mean(taken), "edictum", edictum, at_most=mean_at_most)
