"""What `std.secrets` and `std.pii` flag in real text and code, and how many made-up secrets they find.

python -m benchmarks.secret_patterns FOLDER... [--show]

Each FOLDER is searched for source, text and JSON files, perhaps gzipped. Installed libraries will do as real code.
"""

from __future__ import annotations

import argparse
import gzip
import random
import string
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import remit

SUFFIXES = {".py", ".js", ".ts", ".go", ".rs", ".md", ".txt", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".gz"}
PATTERNS = ("secrets.credential", "pii.card", "pii.phone", "pii.iban")
SETTINGS = (
    "POSTGRES_PASSWORD={}", "export ACME_TOKEN={}", "DB_PASS='{}'", "  password: {}", "client_secret = {}",
    '"apiKey": "{}",', 'auth_token = "{}"', "deploy --token {} --yes", "mysql -u app -p{} shop",
    "Server=db;Password={};",
)  # fmt: skip
ALPHABETS = {"letters and digits": string.ascii_letters + string.digits, "hexadecimal": "0123456789abcdef"}
SAMPLES = 1000


def searcher(pattern: str) -> Callable[[str], list[str]]:
    """The lines of a text in which `redact` finds the pattern, from a little before each match."""
    rules = f"import std.secrets import std.pii rule found on input {{ redact {pattern} }}"
    engine = remit.compile_sources({"policy.remit": rules}).engine()

    def search(text: str) -> list[str]:
        places = engine.decide({"run_id": "r", "kind": "input", "content": text}).redactions
        return [text[max(0, (place.start or 0) - 30) : place.end][:120] for place in places]

    return search


def texts(folder: Path) -> Iterator[tuple[Path, list[str]]]:
    for file in sorted(folder.rglob("*")):
        if file.suffix in SUFFIXES and file.is_file():
            data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
            yield file, data.decode(errors="replace").split("\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--show", action="store_true", help="print each match")
    options = parser.parse_args()
    searchers = {pattern: searcher(pattern) for pattern in PATTERNS}
    for folder in options.folders:
        counts = Counter(dict.fromkeys(("lines", *PATTERNS), 0))
        for file, lines in texts(folder):
            counts["lines"] += len(lines)
            for start in range(0, len(lines), 500):
                for pattern, search in searchers.items():
                    for found in search("\n".join(lines[start : start + 500])):
                        counts[pattern] += 1
                        if options.show:
                            print(f"  {pattern} {file.name} {found!r}")
        print(f"{folder}: " + ", ".join(f"{number:,} {name}" for name, number in counts.items()))

    rng = random.Random(0)
    for name, alphabet in ALPHABETS.items():
        for length in (12, 24, 40):
            lines = [rng.choice(SETTINGS).format("".join(rng.choices(alphabet, k=length))) for _ in range(SAMPLES)]
            hits = sum(bool(searchers["secrets.credential"](line)) for line in lines)
            print(f"random secrets, {length} {name}: {hits} of {SAMPLES} found")
    floats = [f"{rng.uniform(-1, 1) * 10 ** rng.randrange(9):+}" for _ in range(SAMPLES)]
    for pattern in ("pii.card", "pii.phone"):
        print(f"random floats: {sum(bool(searchers[pattern](each)) for each in floats)} of {SAMPLES} match {pattern}")


if __name__ == "__main__":
    main()
