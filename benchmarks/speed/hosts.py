"""What each adapter adds to a tool call."""

from __future__ import annotations

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.timing import Figure, each, process, side_by_side
from remit.hosts.guard import Guard

CATALOGUE = """
tools:
  refund:
    arguments:
      type: object
      properties: {order: {type: string}, amount: {type: number}}
      required: [order, amount]
"""
RULES = """
import "tools.yaml"
grant refund
rule size on refund {
  deny when args.amount > 500
  ask when args.amount > 100
  limit 1_000_000_000 of args.amount per run
}
rule failures on result of refund when failed { mark troubled }
"""
ECHO_SERVER = """
import json, sys
result = {"content": [{"type": "text", "text": "refunded, " * int(sys.argv[1])}]}
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line)["id"], "result": result}), flush=True)
"""
SIZES = (1, 10)  # Of a result: the usual, and ten times that.


def measure(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "tools.yaml").write_text(CATALOGUE)
        (folder / "policy.remit").write_text(RULES)
        environment = {**os.environ, "XDG_STATE_HOME": scratch}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        yield from _decorator(folder / "policy.remit")
        yield from _proxy(folder / "policy.remit", environment)
        yield from _hook(folder, environment)


def _decorator(ruleset: Path, calls: int = 2_000) -> Iterator[Figure]:
    guard = Guard(ruleset, "memory:")
    for size in SIZES:
        answer = {f"field{number}": "refunded" for number in range(3 * size)}

        def refund(order: str, amount: float, answer: object = answer) -> object:
            return answer

        def job(function: Callable[..., object]) -> Callable[[], None]:
            return each(lambda amount: function("A-1", amount), (number % 100 for number in range(calls)))

        with guard.run():
            bare, guarded = side_by_side([job(refund), job(guard.tool(refund))])
        what = f"the decorator, on a call and its result of {len(answer)} fields"
        yield Figure(what, (guarded - bare) / calls, "60 µs", 60e-6, at_most=1 if size == 1 else None)

    async def refund_later(order: str, amount: float) -> str:
        return "refunded"

    async def many(function: Callable[..., Any]) -> None:
        for number in range(calls):
            await function("A-1", number % 100)

    wrapped = guard.tool("refund")(refund_later)
    bare, guarded = side_by_side([lambda: asyncio.run(many(refund_later)), lambda: asyncio.run(many(wrapped))])
    yield Figure("the decorator, on an async call and its result", (guarded - bare) / calls, "60 µs", 60e-6, at_most=1)


def _proxy(ruleset: Path, environment: dict[str, str], calls: int = 300) -> Iterator[Figure]:
    for size in SIZES:
        server = [sys.executable, "-c", ECHO_SERVER, str(20 * size)]
        proxy = [sys.executable, "-m", "remit", "proxy", str(ruleset), "--", *server]
        with _caller(server, environment) as direct, _caller(proxy, environment) as proxied:
            bare, guarded = side_by_side([each(direct, range(calls)), each(proxied, range(calls))])
        what = f"the proxy, on a call and its result of {200 * size:,} bytes"
        yield Figure(what, (guarded - bare) / calls, "1 ms", 1e-3, at_most=1 if size == 1 else None)


@contextmanager
def _caller(command: list[str], environment: dict[str, str]) -> Iterator[Callable[[int], None]]:
    with subprocess.Popen(
        command, bufsize=-1, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
    ) as server:

        def call(id: int) -> None:
            assert server.stdin is not None and server.stdout is not None
            params = {"name": "refund", "arguments": {"order": "A-1", "amount": id % 100}}
            request = {"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params}
            server.stdin.write(json.dumps(request).encode() + b"\n")
            server.stdin.flush()
            assert b"refunded" in server.stdout.readline()

        call(0)
        yield call


def _hook(project: Path, environment: dict[str, str]) -> Iterator[Figure]:
    hook = [Path(sys.executable).with_name("remit"), "hook", "coding-agent", "--project", project]
    bash = {"tool_name": "Bash", "tool_input": {"command": "git status && pytest -q tests | tail -n 20"}}
    line = "tests/test_orders.py::test_refund PASSED\n"
    payloads = {
        "a Bash call": {"hook_event_name": "PreToolUse", **bash},
        "a Read call": {
            "hook_event_name": "PreToolUse",
            "tool_name": "Read",
            "tool_input": {"file_path": f"{project}/a.py"},
        },
        **{
            f"a result of {4 * size} kB": {
                "hook_event_name": "PostToolUse",
                **bash,
                "tool_response": {"stdout": line * 100 * size},
            }
            for size in SIZES
        },
    }
    ids = count()

    def run(payload: dict[str, Any], environment: dict[str, str]) -> Callable[[], object]:
        common = {"session_id": "s", "cwd": str(project), **payload}
        return lambda: process(
            *hook, feed=json.dumps({**common, "tool_use_id": f"t{next(ids)}"}).encode(), env=environment
        )()

    floor = process(sys.executable, "-c", "", env=environment)
    jobs = [run(payload, environment) for payload in payloads.values()]
    alone = run(payloads["a Bash call"], {**environment, "REMIT_HOOK_RESIDENT": "0"})
    for job in jobs:  # These compile the ruleset and start the resident process, which ends with its folder.
        job()
    time.sleep(1)
    reference, *times, slow = side_by_side([floor, *jobs, alone], rounds=15)
    for what, taken in zip(payloads, times, strict=True):
        yield Figure(f"the hook's process, on {what}", taken, "an empty Python", reference, at_most=2.5)
    yield Figure("the hook's process, with no resident process", slow, "an empty Python", reference)
