"""Importing tools, checking arguments, `remit init` and `remit test`."""

from __future__ import annotations

import json
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from subprocess import DEVNULL
from typing import Any

import jsonschema

from benchmarks.timing import Figure, each, process, seconds, side_by_side
from remit_compiler.catalogue import Catalogue, CatalogueSource, build_catalogue
from remit_compiler.documents.yaml_writer import write_yaml
from remit_engine.events.schemas import Checker

CHECKS = 2_000
ARGUMENTS = {"order0": "A-1", "amount": 12.5, "lines": [{"sku": "X1", "count": 2}]}


def _schema(number: int) -> dict[str, Any]:
    """No two are equal, so none is compiled for free."""
    line = {"type": "object", "properties": {"sku": {"type": "string"}, "count": {"type": "integer", "minimum": 1}}}
    properties = {
        f"order{number}": {"type": "string", "description": "The order, as the customer gave it."},
        "amount": {"type": "number"},
        "currency": {"enum": ["EUR", "USD"], "default": "EUR"},
        "note": {"anyOf": [{"type": "string"}, {"type": "null"}]},
        "lines": {"type": "array", "items": line},
    }
    return {"type": "object", "properties": properties, "required": [f"order{number}", "amount"]}


def _tool_list(tools: int) -> str:
    hints = [{"readOnlyHint": True}, {}]
    return json.dumps([{"name": f"t{n}", "inputSchema": _schema(n), "annotations": hints[n % 2]} for n in range(tools)])


def _catalogue(tools: int) -> str:
    return write_yaml({"tools": {f"t{n}": {"effect": "write", "arguments": _schema(n)} for n in range(tools)}})


def _build(text: str) -> Catalogue:
    return build_catalogue([CatalogueSource("tools.yaml", text)], [])


def _init(tools: Path) -> None:
    process(sys.executable, "-m", "remit", "init", tools, "-o", tempfile.mkdtemp(dir=tools.parent), stderr=DEVNULL)()


def _growth(what: str, unit: str, small: float, large: float) -> Figure:
    return Figure(f"{what}, 1,000 {unit}", large, f"100 {unit}", small, at_most=13)


def measure(data: Path | None) -> Iterator[Figure]:
    for what, write in (("Importing a tool list", _tool_list), ("Importing a YAML catalogue", _catalogue)):
        yield _growth(what, "tools", *side_by_side([partial(_build, write(tools)) for tools in (100, 1_000)], 3))

    fits = Checker(_build(_tool_list(1)).tools["t0"].arguments.schema).fits
    checks = (fits, jsonschema.Draft202012Validator(_schema(0)).is_valid)
    ours, theirs = side_by_side([each(check, [ARGUMENTS] * CHECKS) for check in checks])
    yield Figure("Checking a call's arguments", ours / CHECKS, "jsonschema", theirs / CHECKS, at_most=0.05)

    with tempfile.TemporaryDirectory() as name:
        folder, inits, tests = Path(name), [], []
        (folder / "policy.remit").write_text(
            'import "100.json"\ngrant t0\nrule budget on t0 { deny when args.amount > 50 limit 9 calls per 1h }'
        )
        step = {"tool": "t0", "arguments": ARGUMENTS}
        for size in (100, 1_000):
            (folder / f"{size}.json").write_text(_tool_list(size))
            inits.append(seconds(partial(_init, folder / f"{size}.json"), 3))
            file = folder / f"{size}.test.yaml"
            file.write_text(write_yaml({"ruleset": "policy.remit", "tests": [{"steps": [step] * 5}] * size}))
            tests.append(seconds(process(sys.executable, "-m", "remit", "test", file), 3))
    yield _growth("`remit init`", "tools", *inits)
    yield _growth("`remit test`", "tests", *tests)
