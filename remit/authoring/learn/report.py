"""What `remit learn` prints: the change, what it does to the logs, and what could be tightened."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from remit.authoring.learn import Lesson
from remit.authoring.learn.questions import Asked
from remit.authoring.learn.recording import Recording
from remit.replay import remedy
from remit.reports import colours as paint
from remit.reports.excerpts import excerpt
from remit.reports.terminal import count, safe, safe_lines
from remit_engine import Limit, numbers

_FAR_ABOVE = 4
_NAMES_SHOWN = 30


def report_lines(lesson: Lesson, recording: Recording) -> Iterator[str]:
    for line in safe_lines(lesson.added).splitlines():
        yield paint.bold(line) if line.startswith("# Look") else paint.dim(line) if line.startswith("#") else line
    yield from [""] * bool(lesson.added)
    yield from _effect(lesson, recording)
    if tightening := [*_unused_tools(lesson.before), *_loose_limits(lesson.before)]:
        yield from ("", paint.bold("Could be tightened, if these logs show all that the agent needs:"), *tightening)


def _effect(lesson: Lesson, recording: Recording) -> Iterator[str]:
    before, after = (asked.run_by_position() for asked in (lesson.before, lesson.after))
    careful = sum(bool(proposal.outsiders) for proposal in lesson.proposals)
    headline = count(len(lesson.proposals), "proposal") if lesson.proposals else "Nothing to propose"
    yield paint.bold(f"{headline}{f', {careful:,} marked for a careful look' * bool(careful)}.")
    yield f"In {count(len(recording), 'event')} of {count(len(recording.runs), 'run')}:"
    for what, old, new in (
        ("questions", len(before), len(after)),
        ("runs with a question", len({*before.values()}), len({*after.values()})),
    ):
        yield f"  {what}: {old:,}{f' → {new:,}' * bool(lesson.proposals)}"
    left = Counter(question.rule for question in lesson.after.questions)
    left.update(rule for _, rules in lesson.after.left.values() for rule in rules)
    if left:
        yield f"  still asked by: {_tally(left)}"
    if lesson.before.denied:
        yield f"  denied, which learning never lifts: {_tally(lesson.before.denied)}"
    if lesson.before.passed_over:
        more = count(len(lesson.before.passed_over), "more question")
        yield f"  not learnt from: {more}, where the call failed or had no approval"
    if lesson.withheld:
        yield f"  left out: {count(lesson.withheld, 'proposal')} that would let through a call which a person rejected"
    for entry in recording.unreadable[:1]:
        yield safe(f"  unreadable: {count(len(recording.unreadable), 'event')}, such as {entry.place}: {entry.problem}")
    yield from (" ".join(remedy(key)) for key in sorted(lesson.before.missing_keys))


def _tally(rules: Counter[str]) -> str:
    return safe(
        ", ".join(f"{rule} ({times:,})" for rule, times in sorted(rules.items(), key=lambda each: (-each[1], each)))
    )


def _unused_tools(asked: Asked) -> Iterator[str]:
    plan = asked.policy.plan
    granted = {grant.permission for grant in plan.grants}
    unused = [name for name, tool in plan.tools.items() if name not in asked.called and granted >= {*tool.permissions}]
    unused.sort(key=lambda name: list(plan.tools[name].effects) == ["read"])  # Those that can do harm come first.
    if unused:
        more = len(unused) - _NAMES_SHOWN
        names = ", ".join(map(excerpt, unused[:_NAMES_SHOWN])) + f", and {more:,} more" * (more > 0)
        yield safe(f"  granted but never used: {names}")


def _loose_limits(asked: Asked) -> Iterator[str]:
    expressions = asked.policy.evaluator.expressions
    for at, peak in sorted(asked.peaks.items()):
        limit = asked.clauses[at]
        if isinstance(limit, Limit) and expressions.traits[limit.bound].constant:
            bound = expressions.constant(limit.bound)
            if isinstance(bound, numbers.Number) and 0 < peak * _FAR_ABOVE <= bound:
                yield f"  {safe(limit.text)} never counted more than {numbers.spell(peak)}  {paint.dim(at)}"
