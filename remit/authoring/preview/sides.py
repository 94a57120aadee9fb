"""Decides each event by both policies. On a long input, a second process runs this module to decide by the old one.

That saves two fifths of the time on two cores. The processes alternate on the pipes, so they cannot deadlock.
"""

from __future__ import annotations

import marshal
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, NamedTuple

from remit.logs import Entry
from remit.policy import Policy
from remit.replay import Replay
from remit_engine import Decision, Verdict

BATCH_BYTES = 1 << 17
LONG_BATCHES = 16
"""A shorter input is decided before a second process would have started."""


class _Batch(NamedTuple):
    entries: list[Entry]
    packed: list[bytes]


def decide_both(
    old: Policy, new: Policy, entries: Iterable[Entry], *, approve: bool
) -> Iterator[tuple[Entry, Decision, Decision]]:
    """Each entry with its old and its new decision. Each policy has its own state."""
    batches = _batches(entries)
    opening = list(islice(batches, LONG_BATCHES))
    decide = _decide_here if len(opening) < LONG_BATCHES or os.cpu_count() == 1 else _decide_apart
    by_new = Replay(new.evaluator, approve=approve).decide
    for batch, decisions in decide(old, chain(opening, batches), approve):
        yield from zip(batch, decisions, map(by_new, batch), strict=True)


def _batches(entries: Iterable[Entry]) -> Iterator[_Batch]:
    batch, size = _Batch([], []), 0
    for entry in entries:
        packed = marshal.dumps(tuple(entry))
        batch.entries.append(entry)
        batch.packed.append(packed)
        size += len(packed)
        if size >= BATCH_BYTES:
            yield batch
            batch, size = _Batch([], []), 0
    yield batch


_Decided = Iterator[tuple[list[Entry], Iterable[Decision]]]


def _decide_here(policy: Policy, batches: Iterator[_Batch], approve: bool) -> _Decided:
    decide = Replay(policy.evaluator, approve=approve).decide
    return ((batch.entries, map(decide, batch.entries)) for batch in batches)


def _decide_apart(policy: Policy, batches: Iterator[_Batch], approve: bool) -> _Decided:
    bare_allow = Decision(Verdict.ALLOW)
    # -P keeps the current folder, which may be a stranger's pull request, off the import path.
    with subprocess.Popen(
        [sys.executable, "-P", "-m", __name__], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as child:
        assert child.stdin and child.stdout
        try:
            _send(child.stdin, (policy.plan, approve))
            sent: list[Entry] = []
            for batch in chain(batches, [_Batch([], [])]):
                decisions = pickle.load(child.stdout)
                _send(child.stdin, batch.packed)
                yield sent, [bare_allow if decision is None else decision for decision in decisions]
                sent = batch.entries
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            raise ChildProcessError("the process that replays the old ruleset ended early") from None
        finally:
            child.kill()
            with suppress(BrokenPipeError):
                child.stdin.close()


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def _serve(requests: IO[bytes], answers: IO[bytes]) -> None:
    plan, approve = pickle.load(requests)
    decide = Replay(Policy(plan).evaluator, approve=approve).decide
    packed: list[bytes] = []
    while True:
        decisions = (decide(Entry._make(marshal.loads(each))) for each in packed)
        _send(answers, [each if each.findings or each.redactions else None for each in decisions])
        packed = pickle.load(requests)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The first process reports it, and ends this one.
    with suppress(BrokenPipeError, EOFError), open(sys.stdout.fileno(), "wb") as output:
        _serve(sys.stdin.buffer, output)
