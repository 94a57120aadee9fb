"""Every code has an entry in docs/diagnostics.md, whose examples fail and pass as it says, and a snapshot.

After changing a message, run this with UPDATE_SNAPSHOTS=1 and read the difference as a user would.
"""

import os
import re
from pathlib import Path

import pytest

import remit
from remit_compiler.lints import find_warnings
from remit_lang.diagnostics.render import render

ROOT = Path(__file__).parents[2]
SNAPSHOTS = Path(__file__).with_name("snapshots")
PAGE = (ROOT / "docs" / "diagnostics.md").read_text(encoding="utf-8")
BASELINE = "baseline.remit"
BASE = dict(re.findall(r"^```\w+ file=(\S+)\n(.*?)^```$", PAGE, re.MULTILINE | re.DOTALL))
ENTRIES = dict(re.findall(r"^### ([EW]\d{3}) (.*?)(?=^##|\Z)", PAGE, re.MULTILINE | re.DOTALL))


def example(code, left_out):
    """The files of an entry, without the lines that have this sign."""
    files = dict(BASE)
    for file, block in re.findall(r"^```diff ?(\S*)\n(.*?)^```$", ENTRIES[code], re.MULTILINE | re.DOTALL):
        text = "".join(line[1:] for line in block.splitlines(keepends=True) if line[0] != left_out)
        text = re.sub(r"«(\d+) × (.*?)»", lambda found: found[2] * int(found[1]), text)
        text = re.sub(r"«U\+(\w+)»", lambda found: chr(int(found[1], 16)), text)
        if file:
            files[file], text = text, "" if file == BASELINE else f'import "{file}"\n'
        files["policy.remit"] = text if 'import "tools.yaml"' in text else files["policy.remit"] + text
    return files


def diagnostics(files, prove):
    try:
        compiled = remit.compile_sources(files, baseline=BASELINE if BASELINE in files else None).compiled
    except remit.CompileError as error:
        return error.diagnostics
    if not prove:
        return find_warnings(compiled)
    from remit_proofs import find_dead_clauses

    return find_warnings(compiled, find_dead_clauses(compiled))


def test_every_code_has_an_entry_and_a_snapshot():
    packages = ("policy_lang", "compiler", "engine", "remit")
    sources = (file.read_text(encoding="utf-8") for package in packages for file in (ROOT / package).rglob("*.py"))
    codes = sorted({code for source in sources for code in re.findall(r'"([EW]\d{3})"', source)})
    assert list(ENTRIES) == codes
    assert sorted(file.stem for file in SNAPSHOTS.iterdir()) == codes


@pytest.mark.parametrize("code", ENTRIES)
def test_the_failing_example(code, monkeypatch):
    if code == "W105":  # No example is both small and slow enough.
        monkeypatch.setattr("remit_proofs.dead_clauses.MAX_SECONDS", 0)
    files = example(code, left_out="+")
    found = diagnostics(files, prove=code.startswith("W1"))
    (diagnostic,) = found[-1:] if code == "E023" else found  # One mistake gives one message.
    assert diagnostic.code == code
    rendered, snapshot = render(diagnostic, files[diagnostic.file]) + "\n", SNAPSHOTS / f"{code}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot.write_text(rendered, encoding="utf-8")
    assert rendered == snapshot.read_text(encoding="utf-8")


@pytest.mark.parametrize("code", ENTRIES)
def test_the_mended_example(code):
    assert diagnostics(example(code, left_out="-"), prove=code.startswith("W1")) == []
