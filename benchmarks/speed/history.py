"""Rules that keep a history: beside other engines that keep one, and as origins and lasting marks grow."""

from __future__ import annotations

import json
import time
import tracemalloc
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

import remit
from benchmarks.peers import history
from benchmarks.peers.engines import PEERS, Allows, by_tool
from benchmarks.peers.workload import make
from benchmarks.timing import Figure, each, side_by_side
from remit.gate import Gate
from remit_engine import Engine

Event = dict[str, Any]

SO_FAR, TIMED = 100, 10
BATCH = 2_000
MILLION = 1_000_000
ORIGINS = "origin found = result of search rule named on send { ask unless args.text from found }"
ONCE = "rule once on send { deny when marked(sent, args.text) mark sent with args.text for 30d }"


def _after_a_history(build: Callable[[], Allows], events: list[Event], refused: list[Event]) -> float:
    """The time of each of the last few events. The engine must allow them all, and then not the last of `refused`."""
    times = []
    for _ in range(5):
        allows = build()
        assert all(map(allows, events[:SO_FAR]))
        start = time.perf_counter()
        assert all(map(allows, events[SO_FAR:]))
        times.append((time.perf_counter() - start) / TIMED)
        assert [*map(allows, refused)] == [True] * (len(refused) - 1) + [False]
    return median(times)


def _beside_peers() -> Iterator[Figure]:
    numbers = range(SO_FAR + TIMED)
    payments = [*map(history.payment, numbers)], [history.payment(len(numbers), history.BUDGET)]
    ours, theirs = (_after_a_history(build, *payments) for build in (history.remit_budget, history.dogwood_budget))
    yield Figure(f"A daily budget, after {SO_FAR} calls", ours, "dogwood-py", theirs, at_most=0.1)

    calls = [history.call_of(("search", "send")[number % 2], number) for number in numbers]
    refused = [history.call_of("read_inbox", 0), history.call_of("send", 0)]
    builds = (history.remit_no_send_after_read, history.invariant_no_send_after_read)
    with suppress(ImportError):  # It needs an older `openai` than the adapters do, so it is installed apart.
        ours, theirs = (_after_a_history(build, calls, refused) for build in builds)
        yield Figure(f"No send after a read, after {SO_FAR} calls", ours, "invariant-ai", theirs, at_most=0.1)


def _sliding_limit() -> Iterator[Figure]:
    workload, policy, rounds = make(rules=10, events=BATCH), history.with_rules(history.DAILY_BUDGET), 15

    def paying(decide: Callable[[Event], object]) -> Callable[[], None]:
        payments = (history.payment(number) | {"event_id": f"e{number}"} for number in count())
        batches = iter([each(decide, islice(payments, BATCH)) for _ in range(rounds)])
        return lambda: next(batches)()

    edictum = each(by_tool(PEERS["edictum"], workload.services), workload.events)
    jobs = [paying(policy.engine().decide), paying(Gate(policy, "memory:").decide), edictum]
    engine, gate, unit = (taken / BATCH for taken in side_by_side(jobs, rounds))
    yield Figure("A call under one sliding limit, the engine", engine, "edictum", unit, at_most=0.25)
    yield Figure("A call under one sliding limit, the gate in memory", gate, "edictum", unit, at_most=0.6)


def _engine(rules: str) -> Engine:
    tools = {tool: {"arguments": {"type": "object"}} for tool in ("search", "send")}
    sources = {"t.json": json.dumps({"tools": tools}), "policy.remit": f'import "t.json" grant search, send {rules}'}
    return remit.compile_sources(sources).engine()


def _result(random: Random, characters: int) -> Event:
    text = " ".join(f"w{random.randrange(50_000):05}" for _ in range(characters // 7))
    return {"run_id": "r", "kind": "context", "source": "search", "content": text}


def _origins() -> Iterator[Figure]:
    random = Random(7)

    def asking(results: int) -> Callable[[], None]:
        engine, reports = _engine(ORIGINS), [_result(random, 140) for _ in range(results)]
        assert all(map(engine.decide, reports))
        held = [" ".join(random.choice(reports)["content"].split()[3:5]) for _ in range(BATCH // 2)]
        calls = [history.call_of("send", 0) | {"arguments": {"text": text}} for text in held]
        assert all(map(engine.preview, calls))
        return each(engine.preview, calls)

    few, many = (2 * taken / BATCH for taken in side_by_side([asking(10), asking(10_000)]))
    yield Figure("A `from` test after 10,000 results", many, "ten", few, at_most=1.5)

    def note(engine: Engine, report: Event) -> None:
        assert engine.decide(report)
        assert engine.decide(history.call_of("send", 0)).findings[0].unknown is None
        engine.end_run("r")

    jobs = [partial(note, _engine(ORIGINS), _result(random, size)) for size in (MILLION // 10, MILLION)]
    small, large = side_by_side(jobs, rounds=3)
    yield Figure("Noting a result of a megabyte", large, "100 kB", small, at_most=15)


def _lasting_marks() -> Iterator[Figure]:
    def sending(engine: Engine, so_far: int) -> Callable[[], None]:
        numbers = count()

        def job(events: int = 100) -> None:
            assert all(engine.decide(history.call_of("send", n := next(numbers)) | {"time": n}) for _ in range(events))

        job(so_far)
        return job

    few, many = side_by_side([sending(_engine(ONCE), so_far) for so_far in (100, MILLION)])
    yield Figure("A decision, a million lasting marks", many / 100, "a hundred", few / 100, at_most=1.5)

    engine = _engine(ONCE)
    tracemalloc.start()
    sending(engine, 50_000)
    held = tracemalloc.get_traced_memory()[0]
    engine.expire(31 * 86_400)
    left = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    yield Figure("Memory once 50,000 lasting marks have lapsed", left, "before", held, "B", at_most=0.1)


def measure(data: Path | None) -> Iterator[Figure]:
    yield from _sliding_limit()
    yield from _beside_peers()
    yield from _origins()
    yield from _lasting_marks()
