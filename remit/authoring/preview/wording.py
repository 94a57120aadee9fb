"""The sentences that every form of the report shares. Nothing here is escaped for any medium."""

from collections.abc import Iterator

from remit.authoring.preview.comparison import Comparison, Example, MovedEvents
from remit.replay import remedy
from remit.reports.terminal import count

_TITLES = {"loosened": "Loosened", "tightened": "Tightened", "warned": "New warnings"}


def headline(comparison: Comparison) -> str:
    traffic = f"{count(comparison.events, 'event')} in {count(comparison.runs, 'run')}"
    if not comparison.changed:
        return f"{traffic}: {'no verdict changes' if comparison.checked else 'nothing could be compared'}."
    apart = "; of the masked events, " + _moved(comparison, masked=True) if _any_masked_moved(comparison) else ""
    return f"{traffic}: {_moved(comparison, masked=False)}{apart}."


def _any_masked_moved(comparison: Comparison) -> bool:
    return any(masked for _, masked in comparison.moved)


def _moved(comparison: Comparison, *, masked: bool) -> str:
    return ", ".join(f"{comparison.moved[way, masked]:,} {way}" for way in ("loosened", "tightened"))


def title(group: MovedEvents) -> str:
    return _TITLES[group.direction] + ", in masked events" * group.masked


def sign(group: MovedEvents) -> str:
    """What stands between the old verdict and the new. A warning leaves the verdict as it was."""
    return "+" if group.direction == "warned" else "→"


def size(group: MovedEvents) -> str:
    return f"{count(group.events, 'event')} in {count(group.runs, 'run')}"


def reason(group: MovedEvents, example: Example) -> str:
    """The finding, which is the old policy's if the verdict was loosened."""
    finding = example.finding
    place = f" ({finding.at})" if finding.at else ""
    unknown = f"; unknown: {finding.unknown}" if finding.unknown else ""
    return f"{'was' if group.direction == 'loosened' else 'now'}: {finding.message}{place}{unknown}"


def example_lines(group: MovedEvents) -> Iterator[tuple[int, str]]:
    """Each line with its depth: a reason, the events that it holds for, and what each of them carried."""
    by_reason: dict[str, list[Example]] = {}
    for example in group.examples:
        by_reason.setdefault(reason(group, example), []).append(example)
    for why, examples in by_reason.items():
        yield 0, why
        for example in examples:
            yield 1, example.heading
            if example.payload:
                yield 2, example.payload


def notes(comparison: Comparison) -> Iterator[tuple[str, str]]:
    """What the counts do not show. Each is a sentence of ours, and perhaps some text from the log to go after it."""
    if comparison.first_malformed:
        events = count(comparison.malformed, "event")
        yield (
            f"Both rulesets deny {events} as malformed, whatever their rules say. The first:",
            comparison.first_malformed,
        )
    yield from map(remedy, sorted(comparison.missing_keys))
    if comparison.redactions_changed:
        yield f"What is redacted changes in {count(comparison.redactions_changed, 'event')}.", ""
    if comparison.masked:
        yield (
            f"Counted apart: {count(comparison.masked, 'event')} stored with parts masked, so not as decided live.",
            "",
        )
