"""The lines that a user adds under a shipped ruleset are each shown to loosen it, with an example."""

import pytest

import remit
from remit_proofs import compare


@pytest.mark.parametrize(
    ("ruleset", "line", "tool", "shown"),
    [
        ("coding-agent", 'waive outside_project when only_in("/srv/data") because "x"', "Bash", "/srv/data"),
        ("coding-agent", 'waive unlisted_tools when tool like "mcp__a__*" because "x"', "unlisted tools", "mcp__a__"),
        ("agentdojo/banking", 'data.payees += ["DE89370400440532013000"]', "send_money", "DE89370400440532013000"),
    ],
)
def test_an_exception_is_a_loosening(tmp_path, ruleset, line, tool, shown):
    plans = []
    for name, added in (("old.remit", ""), ("new.remit", line)):
        (tmp_path / name).write_text(f'import "remit:{ruleset}"\n{added}\n')
        plans.append(remit.load(tmp_path / name).plan)
    diff = compare(*plans)
    assert {str(change.move) for change in diff.changes} == {"ask → allow"}
    assert any(str(change.situation) == tool and shown in str(change.events) for change in diff.changes)
