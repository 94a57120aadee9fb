"""Parsing, `remit fmt` and `remit check`, on rulesets of 100, 1,000 and 10,000 rules."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from subprocess import DEVNULL

import remit
from benchmarks.timing import Figure, process, seconds, side_by_side
from remit_compiler.lints import find_warnings
from remit_lang.formatting.formatter import format_source
from remit_lang.parsing.parser import parse

_ARGUMENTS = {
    "type": "object",
    "properties": {"amount": {"type": "number"}, "url": {"type": "string"}, "fee": {"type": "number"}},
    "required": ["amount", "url"],
}


def _sources(rules: int) -> dict[str, str]:
    """Ten rules for each tool."""
    tools = {f"tool{number}": {"effect": "send", "arguments": _ARGUMENTS} for number in range(rules // 10)}
    text = 'import "tools.json"\n' + "".join(f"grant {name}\n" for name in tools)
    for number in range(rules):
        text += f"""
# Rule {number}.
rule rule{number} on tool{number // 10} {{
  deny when args.amount + (args.fee ?? 0) > {number} because "Too much."
  ask unless url(args.url).host under ["example.com", "example.org"]
  limit {number + 1} calls per run
}}
"""
    return {"policy.remit": text, "tools.json": json.dumps({"tools": tools})}


def measure(data: Path | None) -> Iterator[Figure]:
    sources = _sources(1_000)
    text, tenfold = sources["policy.remit"], _sources(10_000)["policy.remit"]
    compiled = remit.compile_sources(sources).compiled
    assert compiled is not None
    jobs: list[Callable[[], object]] = [
        partial(parse, text, "policy.remit"),
        partial(format_source, text, "policy.remit"),
        partial(remit.compile_sources, sources),
        partial(find_warnings, compiled),
    ]
    parsing, formatting, compiling, warning = side_by_side(jobs, rounds=3)
    yield Figure("parse 1,000 rules", parsing, "a second", 1, at_most=0.6)
    yield Figure("parse 10,000 rules", seconds(partial(parse, tenfold, "p"), 1), "1,000", parsing, at_most=12)
    yield Figure("format 1,000 rules", formatting, "parsing them", parsing, at_most=2.5)
    yield Figure(
        "format 10,000 rules", seconds(partial(format_source, tenfold, "p"), 1), "1,000", formatting, at_most=15
    )
    yield Figure("warnings for 1,000 rules", warning, "compiling them", compiling, at_most=0.5)
    endless = "let x = " + "(" * 3_000_000
    yield Figure("refuse endless nesting", seconds(partial(parse, endless, "p")), "a second", 1, at_most=0.1)

    with tempfile.TemporaryDirectory() as folder:
        for rules in (100, 1_000):
            for name, content in _sources(rules).items():
                Path(folder, name).write_text(content, encoding="utf-8")
            commands = [("compile", "policy.remit"), ("fmt", "--check"), ("check", "--strict")]
            runs = [process(sys.executable, "-m", "remit", *words, cwd=folder, stderr=DEVNULL) for words in commands]
            compiling, formatting, checking = side_by_side(runs, rounds=3)
            yield Figure(f"`remit fmt`, {rules:,} rules", formatting, "`remit compile`", compiling, at_most=1)
            yield Figure(f"`remit check`, {rules:,} rules", checking, "`remit compile`", compiling, at_most=1.5)
