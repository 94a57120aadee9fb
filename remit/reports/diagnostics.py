"""Errors and warnings for a person, a program, GitHub's annotations and code scanning."""

from __future__ import annotations

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import quote

import click

from remit.reports.markup import json_text, workflow_command
from remit.reports.terminal import safe_lines
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.diagnostics.render import render, source_line

_COLOURS = {"error": "red", "warning": "yellow"}
_FAMILIES = {
    "E0": "Syntax error",
    "E1": "Error in a catalogue",
    "E2": "Error in an import or a name",
    "E3": "Type error",
    "W0": "Likely mistake",
    "W1": "Clause that is proved useless",
}

_Sources = Mapping[str, str]


def _text(diagnostics: Sequence[Diagnostic], sources: _Sources) -> Iterator[str]:
    for diagnostic in diagnostics:
        head, _, rest = safe_lines(render(diagnostic, sources.get(diagnostic.file))).partition("\n")
        label, _, message = head.partition(":")
        yield click.style(label, fg=_COLOURS[diagnostic.severity], bold=True) + click.style(f":{message}", bold=True)
        yield rest + "\n"


def _json(diagnostics: Sequence[Diagnostic], sources: _Sources) -> Iterator[str]:
    yield json_text(
        [
            {
                "code": each.code,
                "severity": each.severity,
                "message": _with_fix(each),
                "file": each.file,
                "line": each.line,
                "column": each.column,
            }
            for each in diagnostics
        ]
    )


def _github(diagnostics: Sequence[Diagnostic], sources: _Sources) -> Iterator[str]:
    for each in diagnostics:
        file, line, column, end_line, end_column = each.span
        columns = {"col": column, "endColumn": end_column} if line == end_line else {}
        place = {"file": _in_repository(file), "line": line, "endLine": end_line, **columns}
        yield workflow_command(each.severity, _with_fix(each), **place, title=f"Remit {each.code}")


def _sarif(diagnostics: Sequence[Diagnostic], sources: _Sources) -> Iterator[str]:
    seen: Counter[str] = Counter()
    results = []
    for each in diagnostics:
        # The fingerprint follows a finding when lines are added above it.
        line = source_line(sources.get(each.file, ""), each.line) or ""
        digest = hashlib.sha256(json_text([each.code, each.file, line.split()]).encode()).hexdigest()[:16]
        seen[digest] += 1
        region = dict(zip(("startLine", "startColumn", "endLine", "endColumn"), each.span[1:], strict=True))
        uri = quote(_in_repository(each.file), errors="surrogateescape")
        results.append(
            {
                "ruleId": each.code,
                "level": each.severity,
                "message": {"text": _sarif_text(_with_fix(each))},
                "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
                "partialFingerprints": {"primaryLocationLineHash": f"{digest}:{seen[digest]}"},
            }
        )
    rules = [_sarif_rule(code) for code in sorted({each.code for each in diagnostics})]
    driver = {"name": "Remit", "version": metadata.version("remit"), "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    yield json_text({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _sarif_rule(code: str) -> dict[str, object]:
    family = _FAMILIES[code[:2]]
    silencing = f" To silence it, write `# remit: ignore {code}` above the line." if code.startswith("W") else ""
    return {
        "id": code,
        "shortDescription": {"text": f"{family} ({code})"},
        "fullDescription": {"text": f"{family}, found by `remit check` in a ruleset."},
        "help": {"text": f"Remit's docs/diagnostics.md has an example of {code} and its repair.{silencing}"},
    }


def _sarif_text(text: str) -> str:
    """Even in SARIF's plain text, `[words](address)` is a link."""
    return text.replace("](", "] (")


def _with_fix(diagnostic: Diagnostic) -> str:
    return diagnostic.message + (f"\nhelp: {diagnostic.fix}" if diagnostic.fix else "")


def _in_repository(file: str) -> str:
    """GitHub wants paths from the top of the repository, whichever folder the step runs in."""
    here = Path.cwd()
    top = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    return Path(os.path.relpath(file, top)).as_posix()


FORMATS: dict[str, Callable[[Sequence[Diagnostic], _Sources], Iterator[str]]] = {
    "text": _text,
    "json": _json,
    "github": _github,
    "sarif": _sarif,
}
