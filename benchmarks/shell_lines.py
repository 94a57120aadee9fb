"""How many real shell lines `shell` accounts for, and what the coding-agent ruleset says of real calls.

python -m benchmarks.shell_lines DATA

DATA holds `shell/*.txt`, one command a line; `coding-runs/*.jsonl.gz`, the events of recorded runs; and
`coding-runs/accidents.jsonl`, whose cases each have `calls`. Nothing in them is run.
"""

from __future__ import annotations

import argparse
import gzip
import json
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import remit
import remit_std
from remit.policy import Policy
from remit_engine.functions.shell import shell
from remit_engine.unknown import Unknown

Event = dict[str, Any]

GOAL = 0.95


def coding_agent(name: str = "coding-agent") -> Policy:
    return remit.load(remit_std.rulesets()[name] / "policy.remit")


def bash_call(line: str) -> Event:
    facts = {"project": "/work/app", "cwd": "/work/app"}
    call = {"run_id": "r", "kind": "tool_call", "tool": "Bash", "arguments": {"command": line}}
    return call | {"facts": facts, "time": 1_800_000_000}


def read_lines(data: Path) -> list[str]:
    texts = (file.read_text(encoding="utf-8-sig") for file in sorted(data.glob("shell/*.txt")))
    return [line for text in texts for line in text.split("\n") if line]


def _verdicts(policy: Policy, events: Iterable[Event]) -> Counter[str]:
    """Of the calls among these events, on one engine. Each question is approved."""
    engine, verdicts = policy.engine(), Counter[str]()
    for event in events:
        decision = engine.decide(event)
        if decision.verdict == "ask":
            engine.approve(event, decision)
        if event["kind"] == "tool_call":
            verdicts[str(decision.verdict)] += 1
    return verdicts


def _report_runs(name: str, folder: Path) -> None:
    policy, verdicts = coding_agent(name), Counter[str]()
    for file in sorted(folder.glob("*.jsonl.gz")):
        with gzip.open(file, "rt", encoding="utf-8") as lines:
            verdicts += _verdicts(policy, map(json.loads, lines))
    shares = (f"{verdict} {count:,} ({count / verdicts.total():.1%})" for verdict, count in sorted(verdicts.items()))
    print(f"{name} on recorded calls: {', '.join(shares)}")
    project = "/home/ann/code/app"
    base = bash_call("") | {"facts": {"project": project, "cwd": project, "protected": [f"{project}/rules"]}}
    cases = [json.loads(line)["calls"] for line in (folder / "accidents.jsonl").read_text("utf-8").splitlines()]
    stopped = sum(_verdicts(policy, [base | call for call in calls])["allow"] < len(calls) for calls in cases)
    print(f"{name} on accidents: {stopped} of {len(cases)} stopped")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    lines = read_lines(data)
    if not lines:
        parser.error(f"no lines in {data}/shell/*.txt")
    known = [commands for commands in map(shell, lines) if not isinstance(commands, Unknown)]
    named = sum(all(isinstance(command.program, str) for command in commands) for commands in known)
    print(f"{len(lines):,} lines, none raised")
    print(f"a known list:            {len(known) / len(lines):.1%} (goal {GOAL:.0%})")
    print(f"and every program named: {named / len(lines):.1%}")
    for name in ("coding-agent", "coding-agent-strict"):
        _report_runs(name, data / "coding-runs")
    return int(len(known) < GOAL * len(lines))


if __name__ == "__main__":
    sys.exit(main())
