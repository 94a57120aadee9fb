"""A first ruleset: reads are granted, everything else asks, and there is a budget."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

import remit
from remit.errors import InputError
from remit.policy import Policy
from remit_compiler.catalogue import Catalogue, CatalogueSource, build_catalogue
from remit_compiler.lints import risks
from remit_engine import EFFECTS
from remit_lang.diagnostics.model import Diagnostic
from remit_lang.formatting.formatter import format_source
from remit_lang.parsing.literals import write_string

BUDGET_CALLS = 100
BUDGET_RULE = "budget"
ASKING_RULE = "ask_first"

_OPEN_SCHEMA = "W008"
_READS = "# These only read, so they go ahead."
_OTHERS = f"# These may write, send or destroy, so `{ASKING_RULE}` puts each call to a person."
_OPEN = f"""\
# These ask, and take arguments that their schemas do not list. Close the schemas before you let them go ahead.
# remit: ignore {_OPEN_SCHEMA}"""
_NO_READS = """\
# No tool is known to only read, so every call asks. To say that some do, import a catalogue as well:
#
#   tools:
#     TOOL_NAME: {effect: read}
#     "get_*": {effect: read}
"""


def first_ruleset(name: str, text: str, origin: str) -> tuple[str, Policy]:
    problems: list[Diagnostic] = []
    catalogue = build_catalogue([CatalogueSource(origin, text)], problems)
    if problems:
        raise remit.CompileError(problems, {origin: text})
    if not catalogue.tools:
        raise InputError(f"{origin}: it lists no tools, so there is nothing to write rules for")

    changing = {name for tool in catalogue.tools.values() if tool.effects != ("read",) for name in tool.permissions}
    permissions = sorted({name for tool in catalogue.tools.values() for name in tool.permissions})
    # A risk is reported at its grant, so a draft with a grant on each line shows which permissions have one.
    draft = "".join(f"grant {write_string(permission)}\n" for permission in permissions)
    draft += f"import {write_string(name)}\n"
    policy = remit.compile_sources({"policy.remit": draft + _rules(catalogue), name: text})
    open_lines = {int(risk.at.split(":")[-2]) for risk in risks(policy.plan) if risk.at and risk.code == _OPEN_SCHEMA}
    groups: defaultdict[str, list[str]] = defaultdict(list, {_READS: [], _OTHERS: []})
    for line, permission in enumerate(permissions, 1):
        groups[_OPEN if line in open_lines else _OTHERS if permission in changing else _READS].append(permission)

    has_reads = any(tool.effects == ("read",) for tool in catalogue.tools.values())
    parts = [
        "# What the agent may do. A tool that no `grant` names is denied, and the strictest rule wins.\n",
        f"import {write_string(name)}\n",
        *([] if has_reads else [_NO_READS]),
        *(f"{comment}\ngrant {_listed(names)}\n" for comment, names in groups.items() if names),
        _rules(catalogue),
    ]
    return format_source("\n".join(parts), "policy.remit"), policy


def _rules(catalogue: Catalogue) -> str:
    present = {effect for tool in catalogue.tools.values() for effect in tool.effects}
    targets = ", ".join(f"effect {effect}" for effect in EFFECTS if effect in present and effect != "read")
    asking = f"""
        # To let a tool go ahead, add `except TOOL_NAME` before the brace, and give it a rule of its own.
        rule {ASKING_RULE} on {targets} {{ ask because "This call may change or send something." }}
    """
    budget = f"""
        rule {BUDGET_RULE} on tool_call {{ limit {BUDGET_CALLS} calls per run because "The run is out of calls." }}
    """
    return asking + budget if targets else budget


def _listed(names: Iterable[str]) -> str:
    return ", ".join(
        name if re.fullmatch(r"[A-Za-z_][\w.-]*", name, re.ASCII) else write_string(name) for name in names
    )
