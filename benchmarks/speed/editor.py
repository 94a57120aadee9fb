"""`remit lsp` on `coding-agent`, the largest shipped ruleset, and on ten times its rules.

Each figure is the wait of a real client, from a change of the text to the answer.
"""

from __future__ import annotations

import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from statistics import median

import remit_std
from benchmarks.timing import Figure
from tests.editor.client import CURSOR, Editor

_TARGET_S = 0.1


def measure(data: Path | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(shutil.copytree(remit_std.rulesets()["coding-agent"], Path(folder, "rules")))
        policy = root / "policy.remit"
        usual = dict(_waits(policy, rounds=15))
        yield from (Figure(what, wait, "the target", _TARGET_S, at_most=1) for what, wait in usual.items())

        text = policy.read_text(encoding="utf-8")
        rules = re.findall(r"^rule (\w+)( on .*?^})$", text, re.MULTILINE | re.DOTALL)
        for copy in range(9):
            (root / f"more{copy}.remit").write_text("".join(f"rule {name}{copy}{body}\n" for name, body in rules))
            text += f'import "more{copy}.remit"\n'
        policy.write_text(text, encoding="utf-8")
        for what, wait in _waits(policy, rounds=3):
            yield Figure(f"{what}, ten times the rules", wait, "the usual", usual[what], at_most=12)


def _waits(policy: Path, rounds: int) -> Iterator[tuple[str, float]]:
    text, serial = policy.read_text(encoding="utf-8"), count()

    def typed(old: str, new: str | None = None) -> str:
        """No two texts are alike, so the server has none of them in a cache."""
        assert old.replace(CURSOR, "") in text
        return text.replace(old.replace(CURSOR, ""), new or old, 1) + f"# {next(serial)}\n"

    with Editor(policy.parent) as editor:

        def diagnostics(changed: str) -> list[object]:
            editor.type(policy, changed)
            return editor.next_diagnostics(policy)

        def quick_fix() -> object:
            editor.type(policy, typed("line.installs", "line.instals"))
            return editor.fixes(policy, misspelt)

        misspelt = diagnostics(typed("line.installs", "line.instals"))[0].range
        jobs: dict[str, Callable[[], object]] = {
            "diagnostics, no error": lambda: diagnostics(typed("line.installs")) == [],
            "diagnostics, a misspelt field": lambda: diagnostics(typed("line.installs", "line.instals")),
            "diagnostics, a syntax error": lambda: diagnostics(typed("line.installs)", "line.")),
            "complete a field, in broken text": lambda: editor.completions(policy, typed("line.installs)", "line.‸")),
            "complete a name": lambda: editor.completions(policy, typed("some(line.installs)", "‸")),
            "complete in a let": lambda: editor.completions(policy, typed("args.‸file_path")),
            "hover on a parameter's field": lambda: editor.hover(policy, typed("has(c.pro‸gram)")),
            "definition in the library": lambda: editor.definitions(policy, typed("programs.ki‸nds")),
            "format": lambda: editor.formatted(policy, typed("rule guard", "rule  guard")),
            "quick fix": quick_fix,
            "rename across files": lambda: editor.rename(policy, typed("let li‸ne ="), "steps"),
        }
        for what, job in jobs.items():
            waits = []
            for _ in range(rounds):
                start = time.perf_counter()
                assert job(), what
                waits.append(time.perf_counter() - start)
                editor.diagnostics(policy)  # The next round must not wait for this one's check.
            yield what, median(waits)
