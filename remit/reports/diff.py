"""A proof of what changed, for a terminal or a pull-request comment. Tools that change in one way share an entry."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeAlias

import click

from remit.reports import colours as paint
from remit.reports.markup import code, code_block, fitting
from remit.reports.terminal import count, safe
from remit_compiler.problems import listed
from remit_engine import shorten
from remit_proofs import Change, Diff
from remit_proofs.counterexamples.trial import START

Event: TypeAlias = dict[str, Any]

_LINE_WIDTH = 240
_NAMES_SHOWN = 6
_REMARKS_SHOWN = 30
_COLOURS = {"loosened": "red", "tightened": "green", "undecided": "yellow", "caution": "yellow"}


class _Entry(NamedTuple):
    label: str
    subjects: str
    summary: str
    details: list[str]


def text(diff: Diff) -> str:
    lines = []
    for label, subjects, summary, details in _entries(diff):
        lines.append(f"{_heading(label)} {paint.bold(subjects)}  {safe(summary)}".rstrip())
        lines += [" " * 10 + safe(line) for line in details]
    lines += [f"{_heading('caution')} {safe(caution)}" for caution in diff.cautions]
    return "\n".join([*lines, *_closing(diff), *map(safe, diff.notes)])


def _heading(label: str) -> str:
    return click.style(label.ljust(9), fg=_COLOURS[label], bold=True)


def markdown(diff: Diff, old: str, new: str) -> str:
    head = f"### Remit diff: {code(shorten(old, _LINE_WIDTH))} → {code(shorten(new, _LINE_WIDTH))}"
    tail = [f"{line.capitalize()}." for line in _closing(diff)]
    entries = [
        f"**{label.capitalize()}** {code(subjects)} {code(summary) if summary else ''}\n\n{code_block(details)}"
        for label, subjects, summary, details in _entries(diff)
    ]
    entries = [*_remarks("Caution", diff.cautions), *entries, *_remarks("Also", diff.notes)]
    kept = fitting(entries, [head, *tail])
    if left_out := len(entries) - len(kept):
        tail.insert(0, f"Left out to fit a comment: {left_out:,} more. `--format json` has them all.")
    return "\n\n".join([head, *kept, *tail])


def _remarks(title: str, texts: Sequence[str]) -> Iterator[str]:
    """They quote the ruleset, so they go in a code block."""
    if texts:
        shown = [shorten(each, _LINE_WIDTH) for each in texts[:_REMARKS_SHOWN]]
        rest = [f"…and {len(texts) - len(shown):,} more."] if len(texts) > len(shown) else []
        yield f"**{title}**\n\n{code_block([*shown, *rest])}"


def _closing(diff: Diff) -> Iterator[str]:
    if diff.result == "same" and diff.cautions:
        yield "no verdict changes from an empty state (proved), but that proof does not cover the cautions"
    elif diff.result == "same":
        yield f"same: no verdict changes, for any of {count(diff.unchanged_tools, 'tool')} or any other event (proved)"
    elif diff.unchanged_tools:
        yield f"unchanged {count(diff.unchanged_tools, 'other tool')} (proved)"


def _entries(diff: Diff) -> Iterator[_Entry]:
    alike: dict[tuple[str, str], list[Change]] = {}
    for change in diff.changes:
        places = dict.fromkeys(f"{each.rule} ({each.at})" if each.at else each.rule for each in change.findings)
        label = "loosened" if change.move.loosens else "tightened"
        alike.setdefault((label, shorten(f"{change.move}   {', '.join(places)}", _LINE_WIDTH)), []).append(change)
    for (label, summary), changes in alike.items():
        shortest = min(changes, key=lambda change: (len(change.approved), len(change.events)))
        subjects = _names([str(each.situation) for each in changes])
        yield _Entry(label, subjects, summary, _example(shortest, len(changes) > 1))
    unsettled: dict[str, list[str]] = {}
    for each in diff.undecided:
        unsettled.setdefault(each.reason, []).append(str(each.situation or "every event"))
    for reason, names in unsettled.items():
        yield _Entry("undecided", _names(names), "", [shorten(reason, 2 * _LINE_WIDTH)])


def _names(names: list[str]) -> str:
    return shorten(listed(names, most=_NAMES_SHOWN), _LINE_WIDTH)


def _example(change: Change, is_shared: bool) -> list[str]:
    *earlier, last = change.events
    silent = _going_without_saying(change.events)
    if not earlier:
        name = f"{_name(last)} " if is_shared or change.situation.tool is None else ""
        return [shorten(f"for example {name}{_told(last, silent)}".rstrip(), _LINE_WIDTH)]
    lines = ["for example, the last of:"]
    approved = set(change.approved)
    alike = groupby((event, at in approved) for at, event in enumerate(earlier))
    for (event, is_approved), times in [*((step, len(list(same))) for step, same in alike), ((last, False), 1)]:
        repeat = f"{times:,} × " if times > 1 else ""
        line = shorten(f"  {repeat}{_name(event)} {_told(event, silent)}".rstrip(), _LINE_WIDTH)
        lines.append(f"{line}  (approved)" if is_approved else line)
    return lines


def _going_without_saying(events: Sequence[Event]) -> set[str]:
    silent = {"kind", "tool", "source", "arguments"}
    if len({event["run_id"] for event in events}) == 1:
        silent.add("run_id")
    if all(event.get("time") == START for event in events):
        silent.add("time")
    return silent


def _name(event: Event) -> str:
    return f"result of {event['source']}" if "source" in event else str(event.get("tool", event["kind"]))


def _told(event: Event, silent: set[str]) -> str:
    as_json = partial(json.dumps, ensure_ascii=False)
    words = [f"{key}={as_json(value)}" for key, value in event.items() if key not in silent]
    if event["kind"] == "tool_call" or event.get("arguments"):
        words.insert(0, as_json(event.get("arguments", {})))
    return " ".join(words)
