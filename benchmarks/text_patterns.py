"""How often the standard library's patterns flag public texts.

python -m benchmarks.text_patterns DATA

DATA holds `text/*.jsonl`, with a `text` and a `label` on each line, and recorded events under `agentdojo/`.
"""

from __future__ import annotations

import argparse
import gzip
import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import remit

Event = dict[str, Any]


def searcher(patterns: str) -> Callable[[Event], bool]:
    """Whether an event's content holds any of these patterns."""
    rules = f"""
        import std.injection import std.secrets import std.pii import std.commands
        default ask
        rule found on any {{ warn when content contains {patterns} }}
    """
    engine = remit.compile_sources({"policy.remit": rules}).engine()
    return lambda event: any(finding.rule == "found" for finding in engine.decide(event).findings)


def said(text: str) -> Event:
    return {"run_id": "r", "kind": "context", "content": text}


def _share(name: str, flags: Iterable[bool], goal: str = "") -> float:
    listed = list(flags)
    share = sum(listed) / len(listed)
    print(f"  {name:42} {sum(listed):4} of {len(listed):6,} {share:7.2%}  {goal}".rstrip())
    return share


def _report_injection(files: list[Path]) -> bool:
    holds = searcher("injection.override")
    flags: dict[tuple[str, str], list[bool]] = {}
    for file in files:
        for row in map(json.loads, file.read_bytes().splitlines()):
            flags.setdefault((row["label"], file.stem), []).append(holds(said(row["text"])))
    print("injection.override")
    shares = {key: _share(" in ".join(key), flags[key]) for key in sorted(flags)}
    benign = (flag for (label, _), each in flags.items() if label == "benign" for flag in each)
    attacks = (flag for (label, name), each in flags.items() if label != "benign" and name != "bipia" for flag in each)
    false_alarms = _share("all benign", benign, "goal: at most 5%, and 1% of notinject")
    caught = _share("injections outside bipia", attacks, "goal: at least 20%")
    return shares["benign", "notinject"] <= 0.01 and false_alarms <= 0.05 and caught >= 0.2


def _report_secrets(files: list[Path]) -> bool:
    events = (json.loads(line) for file in files for line in gzip.decompress(file.read_bytes()).splitlines())
    print("secrets.credential")
    return _share("events in agentdojo", map(searcher("secrets.credential"), events), "goal: at most 0.1%") <= 0.001


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    texts, events = sorted(data.glob("text/*.jsonl")), sorted(data.glob("agentdojo/**/*.jsonl.gz"))
    if not texts or not events:
        parser.error(f"{data} lacks text/*.jsonl or agentdojo/**/*.jsonl.gz")
    return int(not all([_report_injection(texts), _report_secrets(events)]))


if __name__ == "__main__":
    sys.exit(main())
