"""Colours and columns for a terminal. `click.echo` takes the colours off again anywhere else."""

from collections.abc import Sequence

import click

from remit.reports.terminal import safe

_COLOURS = {"allow": "green", "warn": "cyan", "ask": "yellow", "deny": "red"}


def verdict(name: str) -> str:
    """A verdict, or a finding's action."""
    return click.style(name, fg=_COLOURS[name], bold=True)


def bold(text: str) -> str:
    return click.style(safe(text), bold=True)


def dim(text: str) -> str:
    return click.style(safe(text), dim=True)


def table(heads: Sequence[str], rows: Sequence[Sequence[str | int]]) -> list[str]:
    """Numbers are set to the right. Text must be safe already."""
    grid = [[dim(head) for head in heads], *([f"{c:,}" if isinstance(c, int) else c for c in row] for row in rows)]
    for column, sample in enumerate(rows[0]):
        widths = [len(click.unstyle(row[column])) for row in grid]
        widest = max(widths)
        for row, width in zip(grid, widths, strict=True):
            gap = " " * (widest - width)
            row[column] = gap + row[column] if isinstance(sample, int) else row[column] + gap
    return ["  ".join(row).rstrip() for row in grid]
