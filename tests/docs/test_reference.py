"""The language reference names every operator that the engine has, and its examples are true."""

import re
from pathlib import Path

import pytest

import remit
from remit_engine.functions import registry as operators

PAGE = (Path(__file__).parents[2] / "docs/language.md").read_text(encoding="utf-8")
TABLES = PAGE[PAGE.index("### Operators") : PAGE.index("## Absent and unknown")]
EXAMPLES = re.findall(r"\| `([^`]+)` \|$", TABLES, re.MULTILINE)


def test_every_operator_is_named():
    operators.load_operators()
    # Only the compiler can call a function with a space in its name.
    written = {name for name in operators.FUNCTIONS if " " not in name} | operators.TESTS.keys()
    rows = "\n".join(line.rsplit("|", 2)[0] for line in TABLES.splitlines() if line.startswith("| `"))
    assert written - {code.partition("(")[0] for code in re.findall(r"`([^`]+)`", rows)} == set()


@pytest.mark.parametrize("example", EXAMPLES)
def test_example_is_true(example):
    policy = remit.compile_sources({"policy.remit": f"rule example on input {{ deny unless {example} }}"})
    assert policy.engine().decide({"run_id": "r1", "kind": "input"}).findings == []
