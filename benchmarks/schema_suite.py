"""Compares validation with the JSON Schema Test Suite: `python -m benchmarks.schema_suite DATA`.

DATA holds the suite's `draft2020-12/` and `draft7/`, itself or in `json-schema-suite/`. Each schema is compiled as a
tool's `result` in a tool list, where objects are not closed. Exits with 1 if an answer is wrong.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from remit_compiler.catalogue import CatalogueSource, build_catalogue
from remit_engine.events.schemas import Checker
from remit_lang.diagnostics.model import Diagnostic

DRAFTS = {
    "draft2020-12": "https://json-schema.org/draft/2020-12/schema",
    "draft7": "http://json-schema.org/draft-07/schema#",
}


def refusal(problem: Diagnostic) -> str:
    if "is outside this schema" in problem.message:
        return "refused: it refers to " + ("a metaschema" if "json-schema.org" in problem.message else "another file")
    return (
        "refused: it has a metaschema of its own"
        if "is not a draft" in problem.message
        else f"refused: {problem.message}"
    )


def outcomes(group: dict[str, Any], draft: str) -> Iterator[str]:
    schema = {"$schema": draft, **group["schema"]} if isinstance(group["schema"], dict) else group["schema"]
    problems: list[Diagnostic] = []
    source = CatalogueSource("tools.json", json.dumps([{"name": "tool", "outputSchema": schema}]))
    catalogue = build_catalogue([source], problems)
    result, problems = catalogue.tools["tool"].result, problems + catalogue.warnings
    for test in group["tests"]:
        if result is None or problems:
            yield refusal(problems[0])
        elif Checker(result.schema).fits(test["data"]) == test["valid"]:
            yield "agrees"
        else:
            print(f"disagrees: {group['description']}: {test['description']}", file=sys.stderr)
            yield "disagrees"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    folder = data / "json-schema-suite" if (data / "json-schema-suite").is_dir() else data
    wrong = 0
    for name, draft in DRAFTS.items():
        groups = [group for file in sorted((folder / name).glob("*.json")) for group in json.loads(file.read_bytes())]
        if not groups:
            parser.error(f"{folder / name} holds no tests")
        counts = Counter({"disagrees": 0})
        counts.update(outcome for group in groups for outcome in outcomes(group, draft))
        print(f"{name}: {counts.total():,} tests")
        for outcome, count in counts.most_common():
            print(f"{count:7,}  {outcome}")
        wrong += counts["disagrees"]
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
