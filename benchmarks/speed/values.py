"""Paths, URLs, hosts, addresses, times and SQL through `Engine.decide`, as the lists and the texts grow."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import remit
from benchmarks.timing import Figure, each, side_by_side

EVENTS = 2_000
FEW, MANY = 10, 1_000
TOOLS = "tools: {probe: {effect: read, arguments: {type: object, properties: {s: {type: string}}, required: [s]}}}"
LISTS = {  # A test, and how its items and the events' arguments are spelt.
    "path(args.s) under": ("/srv/app{}", "/srv/app{}/src/../README.md"),
    "path(args.s) like": ("/srv/app{}/**/*.md", "/srv/app{}/docs/README.md"),
    "url(args.s) under": ("https://api.example/v{}", "https://api.example/v{}/Orders?page=2"),
    "host(args.s) under": ("2001:db8:{}::/48", "2001:db8:{}::1"),
    "email(args.s).domain under": ("shop{}.example", "Ann Lee <ann@shop{}.example>"),
    "time(args.s) in": ("2027-01-02T10:00:00.{}Z", "2027-01-02T11:00:00.{}+01:00"),
}
QUERY = "SELECT c.id, sum(o.total) FROM orders o JOIN customers c ON c.id = o.customer WHERE o.paid GROUP BY 1"
PROSE = "The notes are at https://docs.example/notes, in minutes.txt. " + "Nothing else was decided. " * 20


def _job(condition: str, texts: list[str]) -> Callable[[], None]:
    rules = f'import "tools.yaml" import std.net grant probe rule listed on probe {{ deny unless {condition} }}'
    engine = remit.compile_sources({"tools.yaml": TOOLS, "policy.remit": rules}).engine()
    events = [{"run_id": "r", "kind": "tool_call", "tool": "probe", "arguments": {"s": text}} for text in texts]
    assert all(map(engine.decide, events))
    return each(engine.decide, events)


def _list_job(test: str, size: int) -> Callable[[], None]:
    item, argument = LISTS[test]
    items = json.dumps([item.format(number) for number in range(size)])
    return _job(f"{test} {items}", [argument.format(number % size) for number in range(EVENTS)])


def measure(data: Path | None) -> Iterator[Figure]:
    for test in LISTS:
        few, many = (taken / EVENTS for taken in side_by_side([_list_job(test, FEW), _list_job(test, MANY)]))
        yield Figure(f"`{test}` {MANY:,} items", many, f"{FEW} items", few, at_most=2)
    hour = 'local(time(args.s), "Europe/Berlin").hour < 24'
    times = [f"2027-{month:02}-02T10:00:00Z" for month in range(1, 13)] * 100
    local, plain = side_by_side([_job(hour, times), _job('time(args.s) > "2000-01-01"', times)])
    yield Figure("`local`", local / len(times), "`time` alone", plain / len(times), at_most=3)
    reads = 'all(q.kind == "select" and "email" not in q.columns for q in sql(args.s, "postgres"))'
    short, long = side_by_side([_job(reads, [" UNION ".join([QUERY] * copies)] * 5) for copies in (1, 100)])
    yield Figure("`sql` on a union of 100 queries", long / 5, "one query", short / 5, at_most=150)
    links = 'all(link under "docs.example" for link in net.hosts(args.s))'
    short, long = side_by_side([_job(links, [PROSE * copies]) for copies in (170, 1_700)])
    yield Figure("`net.hosts` on 1 MB", long, "100 kB", short, at_most=15)
