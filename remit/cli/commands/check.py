"""`remit check`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

import click

import remit
from remit.cli.options import baseline_option
from remit.extras import needs_extra
from remit.reports.terminal import count

if TYPE_CHECKING:
    from remit_compiler import Compiled
    from remit_lang.diagnostics.model import Diagnostic


class _Loaded(NamedTuple):
    file: str
    sources: Mapping[str, str]
    errors: list[Diagnostic]
    compiled: Compiled | None


@click.command("check")
@click.argument("rulesets", nargs=-1)
@click.option("--format", "output", type=click.Choice(["text", "json", "github", "sarif"]), default="text")
@click.option("--strict", is_flag=True, help="Exit with 1 on warnings too.")
@click.option("--prove", is_flag=True, help="Also use a solver to find clauses that can never matter.")
@baseline_option
def command(rulesets: tuple[str, ...], output: str, strict: bool, prove: bool, baseline: str | None) -> None:
    """Report errors, and warn of likely mistakes.

    RULESETS are files or folders; the default is the current folder. A file that another of them imports is checked
    as a part of that one. To silence a warning, write `# remit: ignore W003` on its line or above it.
    """
    from remit.authoring.inputs import find_rulesets
    from remit.reports.diagnostics import FORMATS

    files = find_rulesets(rulesets or ["."])
    checked = _outermost(map(_load, files)) if baseline is None else _over_baseline(files, baseline)
    # Rulesets that share a file share its mistakes.
    diagnostics = list(dict.fromkeys(found for each in checked for found in _diagnostics(each, prove)))
    sources = {file: text for each in checked for file, text in each.sources.items()}
    for piece in FORMATS[output](diagnostics, sources):
        click.echo(piece)

    errors = sum(each.severity == "error" for each in diagnostics)
    tally = f"{count(errors, 'error')}, {count(len(diagnostics) - errors, 'warning')}"
    click.echo(f"{count(len(checked), 'ruleset')}: {tally if diagnostics else 'no errors or warnings'}", err=True)
    if errors or (strict and diagnostics):
        sys.exit(1)


def _over_baseline(files: Iterable[str], baseline: str) -> list[_Loaded]:
    """The baseline is checked alone, and then under each ruleset but those that are a part of it."""
    from remit.policy import baseline_sources

    try:
        texts, _ = baseline_sources(baseline)
    except remit.CompileError as error:
        return [_Loaded(baseline, error.sources, error.diagnostics, None)]
    own = {os.path.realpath(os.path.join(os.path.dirname(baseline), name)) for name in texts}
    teams = _outermost(_load(file) for file in files if os.path.realpath(file) not in own)
    return [_load(each.file, baseline) for each in teams] or [_Loaded(baseline, {}, [], None)]


def _load(file: str, baseline: str | None = None) -> _Loaded:
    try:
        compiled = remit.load(file, baseline).compiled
    except remit.CompileError as error:
        return _Loaded(file, error.sources, error.diagnostics, None)
    return _Loaded(file, compiled.sources if compiled else {}, [], compiled)


def _outermost(loaded: Iterable[_Loaded]) -> list[_Loaded]:
    from remit.authoring.inputs import outermost

    by_file = {each.file: each for each in loaded}
    kept = outermost(by_file, lambda file: set(map(os.path.realpath, by_file[file].sources)))
    return [by_file[file] for file in kept]


def _diagnostics(loaded: _Loaded, prove: bool) -> list[Diagnostic]:
    from remit_compiler.lints import find_warnings

    if loaded.compiled is None:
        return loaded.errors
    if not prove:
        return find_warnings(loaded.compiled)
    with needs_extra("proofs", "remit check --prove"):
        from remit_proofs import find_dead_clauses

        return find_warnings(loaded.compiled, find_dead_clauses(loaded.compiled))
