"""Replays tau-bench's airline conversations through the shipped ruleset: `python -m benchmarks.airline DATA`.

DATA holds `trajectories.jsonl.gz`, itself or in `tau-airline/`. Each finding is looked up in airline_labels.csv, which
says whether it is a real breach of the written policy. A model made the labels, as docs/rulesets.md describes.
"""

from __future__ import annotations

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import remit
import remit_std
from remit.logs import read_events
from remit.replay import Replay

LABELS = Path(__file__).with_name("airline_labels.csv")


class Found(NamedTuple):
    conversation: int  # Its line in the file.
    call: int  # Counted from 1 in each conversation.
    rule: str
    action: str


def findings(conversations: Path) -> Iterator[Found]:
    policy = remit.load(remit_std.rulesets()["airline"] / "policy.remit")
    replay = Replay(policy.evaluator, approve=True)
    calls = Counter[int]()
    for entry in read_events([conversations], "openai", plan=policy.plan):
        calls[entry.line] += entry.event is not None and entry.event["kind"] == "tool_call"
        for finding in replay.decide(entry).findings:
            yield Found(entry.line, calls[entry.line], finding.rule, finding.action)


def read_labels() -> dict[Found, str]:
    with LABELS.open(encoding="utf-8", newline="") as file:
        return {
            Found(int(row["conversation"]), int(row["call"]), row["rule"], row["action"]): row["breach"]
            for row in csv.DictReader(file)
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    folder = data / "tau-airline" if (data / "tau-airline").is_dir() else data
    labels = read_labels()
    by_rule, by_action = defaultdict[str, list[Found]](list), defaultdict[str, list[Found]](list)
    for found in findings(folder / "trajectories.jsonl.gz"):
        by_rule[f"{found.rule} ({found.action})"].append(found)
        by_action[f"every {found.action}"].append(found)
    print(f"{'rule':28} {'findings':>8} {'breaches':>8} {'unlabelled':>10} {'conversations':>13}")
    for name, group in (*sorted(by_rule.items()), *sorted(by_action.items())):
        said = Counter(map(labels.get, group))
        conversations = len({found.conversation for found in group})
        print(f"{name:28} {len(group):8} {said['yes']:8} {said[None]:10} {conversations:13}")


if __name__ == "__main__":
    main()
