"""How many real shell lines `shell` accounts for, and what the coding-agent ruleset says of real calls.

python benchmarks/shell_lines.py DATA

DATA holds `shell/*.txt`, one command a line, and `logs/claude-code-transcripts/*.jsonl`. Nothing in them is run.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import remit
import remit_std
from remit.logs import read_events
from remit.policy import Policy
from remit_engine.functions.shell import shell
from remit_engine.unknown import Unknown

Event = dict[str, Any]

GOAL = 0.95


def coding_agent() -> Policy:
    return remit.load(remit_std.rulesets()["coding-agent"] / "policy.remit")


def bash_call(line: str) -> Event:
    facts = {"project": "/work/app", "cwd": "/work/app"}
    call = {"run_id": "r", "kind": "tool_call", "tool": "Bash", "arguments": {"command": line}}
    return call | {"facts": facts, "time": 1_800_000_000}


def read_lines(data: Path) -> list[str]:
    texts = (file.read_text(encoding="utf-8-sig") for file in sorted(data.glob("shell/*.txt")))
    return [line for text in texts for line in text.split("\n") if line]


def read_transcripts(data: Path) -> list[Event]:
    entries = read_events(sorted(data.glob("logs/claude-code-transcripts/*.jsonl")), "claude-code")
    return [entry.event for entry in entries if entry.event is not None]


def _report_verdicts(name: str, events: list[Event]) -> None:
    engine = coding_agent().engine()
    decided = [(event["kind"], engine.decide(event).verdict) for event in events]
    verdicts = Counter(str(verdict) for kind, verdict in decided if kind == "tool_call")
    shares = (f"{verdict} {count:,} ({count / verdicts.total():.1%})" for verdict, count in sorted(verdicts.items()))
    print(f"coding-agent on {name}: {', '.join(shares)}")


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
    _report_verdicts("these lines", list(map(bash_call, lines)))
    _report_verdicts("the transcripts' calls", read_transcripts(data))
    return int(len(known) < GOAL * len(lines))


if __name__ == "__main__":
    sys.exit(main())
