"""A proposed change to a ruleset, and how it is written."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from remit.authoring.learn.evidence import runs_of
from remit.authoring.learn.questions import Question
from remit.authoring.source_text import comment
from remit.reports.excerpts import excerpt
from remit.reports.terminal import count

_WIDTH = 118


class Proposal(NamedTuple):
    statement: str
    questions: Sequence[Question]  # Those that it should spare. The first is its example.
    values: Sequence[Any]  # Those of the example that it lets through.
    outsiders: Collection[str]  # The tools that alone showed one of its values, if outsiders can write to them all.
    example: str = ""  # A value that the statement itself does not show.
    needs: Sequence[str] = ()  # Other statements, which proposals may share. The first two words name each.

    def comments(self) -> list[str]:
        first = self.questions[0]
        example = f" with {self.example}" if self.example else ""
        lines = [
            f"{count(runs_of(self.questions), 'run')}, such as {excerpt(first.run_id)}, where {first.rule} asked about"
            f" {excerpt(first.tool)}{example}."
        ]
        if self.outsiders:
            tools = ", ".join(map(excerpt, sorted(self.outsiders)))
            lines.append(f"Look carefully: this was only ever seen in text that outsiders can write ({tools}).")
        wrapped = (piece for line in lines for piece in textwrap.wrap(line, _WIDTH, break_long_words=False))
        return [*map(comment, wrapped)]


def in_order(questions: Iterable[Question]) -> list[Question]:
    """Whatever the order of the logs."""
    return sorted({each.key: each for each in questions}.values(), key=lambda each: (each.run_id, each.key))


def written(proposals: Sequence[Proposal], existing: str) -> str:
    """What to add to a file that already holds `existing`."""
    text = ""
    for proposal in proposals:
        needs = [line for line in proposal.needs if " ".join(line.split()[:2]) not in existing + text]
        text += "\n".join(["", *proposal.comments(), *needs, proposal.statement, ""])
    return text
