"""Reads every recorded log and prints what each gave: python -m benchmarks.log_files DATA"""

import sys
import time
from collections import Counter
from pathlib import Path

from remit.logs import read_events

FILES = {
    "logs/openai-*/*.json": "openai",
    "logs/anthropic-messages/*.json": "anthropic",
    "logs/claude-code-transcripts/*.jsonl": "claude-code",
    "logs/otel/*.json": "otel",
    "tau-airline/*.jsonl.gz": "openai",
}
COLUMNS = ("runs", "input", "tool_call", "context", "output", "timed", "no call", "problems")


def count(path: Path, log_format: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    runs = set()
    for entry in read_events([path], log_format):
        counts["problems"] += entry.problem is not None
        if event := entry.event:
            runs.add(event["run_id"])
            counts[event["kind"]] += 1
            counts["timed"] += "time" in event
            counts["no call"] += event["kind"] == "context" and "source" not in event
    counts["runs"] = len(runs)
    return counts


def main(data: Path) -> None:
    print(f"{'file':<64}", *(f"{column:>9}" for column in (*COLUMNS, "ms")))
    for pattern, log_format in FILES.items():
        for path in sorted(data.glob(pattern)):
            start = time.process_time()
            counts = count(path, log_format)
            elapsed_ms = (time.process_time() - start) * 1000
            name = path.relative_to(data).as_posix()
            print(f"{name:<64}", *(f"{counts[column]:>9}" for column in COLUMNS), f"{elapsed_ms:>9.1f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
