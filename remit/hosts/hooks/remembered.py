"""List and forget what a project's hook keeps beyond a session, such as the commands that were asked about once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from difflib import get_close_matches

from remit.answers import as_text
from remit.errors import InputError
from remit.gate import Gate
from remit.hosts.hooks.gates import Gates, HookOptions
from remit_engine import EVERY_KEY, LastingEntry


def entries(options: HookOptions) -> list[LastingEntry]:
    with _gate(options) as gate:
        return sorted(gate.entries(), key=lambda entry: (entry.name, label(entry)))


def label(entry: LastingEntry) -> str:
    """What a person calls it. A key is stored only as a digest, so an entry without a value goes by that."""
    return entry.id if entry.value is None else as_text(entry.value)


def line(entry: LastingEntry) -> str:
    until = f"until {entry.until[:10]}" if entry.until else "with no end"
    doubt = "" if entry.is_known else ", any key is unknown" if entry.id == EVERY_KEY else ", unknown"
    return f"{label(entry)}  ({entry.name}{doubt}, {until})"


def forget(options: HookOptions, labels: Sequence[str] | None) -> list[LastingEntry]:
    """Gives what was forgotten: all, if there are no `labels`. If one of them names nothing, nothing is."""
    known = entries(options)
    for missing in (each for each in labels or () if each not in map(label, known)):
        close = get_close_matches(missing, list(map(label, known)), 1, 0.4)
        advice = f'did you mean "{close[0]}"?' if close else "`remit hook remembered` lists what is"
        raise InputError(f'"{missing}" is not remembered for {options.project}; {advice}')
    chosen = [entry for entry in known if labels is None or label(entry) in labels]
    with _gate(options) as gate:
        if labels is None:
            gate.forget()
        else:
            for entry in chosen:
                gate.forget(entry.name, id=entry.id)
    return chosen


@contextmanager
def _gate(options: HookOptions) -> Iterator[Gate]:
    if options.server:
        raise InputError(f"this project's hook uses {options.server}, so an admin lists and clears its memory there")
    with closing(Gates()) as gates:
        gate = gates.open(options).gate
        assert isinstance(gate, Gate)
        yield gate
