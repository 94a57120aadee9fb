"""What `check --prove` warns of, each beside a near miss."""

import pytest

import remit
import remit_std
from remit_proofs import find_dead_clauses

TOOLS = """tools:
  pay:
    permissions: [money]
    arguments: {type: object, properties: {n: {type: integer, minimum: 0}}, required: [n]}
  lend: {permissions: [money]}
  look: {effect: read}
"""


@pytest.mark.parametrize(
    ("rule", "codes"),
    [
        ("pay { deny when args.n < 0 }", "W101"),
        ("pay { deny when args.n < 1 }", ""),
        ("pay { ask when args.n >= 0 }", "W102"),
        ("pay { ask }", ""),
        ("pay { deny when args.n > 5 ask when args.n > 9 }", "W103"),
        ("pay { deny when args.n > 9 ask when args.n > 5 }", ""),
        ('pay, lend { ask when tool == "pay" }', ""),
        ("pay { deny when args.n > 5 deny when args.n < 6 }", "W104"),
        ("look { deny }", "W104"),
        ("pay, lend { deny }", "W104 W104"),
        ("pay { deny }", ""),
        ('pay { deny when local(now, "UTC").hour > 9 ask when local(now, "UTC").hour >= 10 }', "W103"),
        ("pay { deny when max([args.n, 1]) > 5 }", ""),
        ("pay { deny when (args.n, 1) == (2, 2) }", "W101"),
        ("pay { deny when marked(m, (args.n, 1)) mark m with (args.n, 1) for 1h }", ""),
        ("pay { deny when args.n from input ask when args.n from input }", "W103"),
        ("pay { deny when args.n from input ask when args.n from ok } origin ok = input, result of look", ""),
        ("pay { deny when args.n from ok ask when args.n from input } origin ok = input, result of look", "W103"),
        ("pay { deny when content contains /a|b/ ask when content contains /a/ }", "W103"),
        ('pay { ask when any(not c.indirect for c in effects(content, "/", [{"k": ["rm"]}]).k) }', ""),
        ('pay { ask 2 of "finance" when args.n > 5 }', ""),
        ('pay { ask when args.n > 5 } waive r when args.n > 1 because "x"', ""),
        ('pay { ask when args.n > 5 } waive r when args.n < 0 because "x"', "W101"),
    ],
)
def test_the_warnings(rule, codes):
    sources = {"policy.remit": f'import "tools.yaml" grant money, look rule r on {rule}', "tools.yaml": TOOLS}
    assert [each.code for each in find_dead_clauses(remit.compile_sources(sources).compiled)] == codes.split()


@pytest.mark.parametrize("name", sorted(remit_std.rulesets()))
def test_a_shipped_ruleset_has_none(name):
    assert find_dead_clauses(remit.load(remit_std.rulesets()[name] / "policy.remit").compiled) == []
