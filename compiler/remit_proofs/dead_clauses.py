"""Finds clauses that never or always fire, asks that a deny hides, and granted tools that are always denied."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from remit_compiler.compile import Compiled
from remit_engine.plan.model import Limit, Objection
from remit_lang import syntax
from remit_lang.diagnostics.model import Diagnostic, Span
from remit_proofs.plans.origins import Origins
from remit_proofs.plans.side import Placed, Side, situations
from remit_proofs.results import DENY, Situation
from remit_proofs.smt.decision import SymbolicDecision
from remit_proofs.smt.event import IN_FULL, OUTLINE, SymbolicEvent
from remit_proofs.smt.logic import FALSE, Term, either
from remit_proofs.smt.problem import BRIEFLY, Deadline, NoAnswer, Solver
from remit_proofs.smt.state import SymbolicState

MAX_SECONDS = 120

_Claim = tuple[str, str]
"""Something that should be possible: "fires", "is quiet" or "asks" of a clause's place, or "passes" of a tool."""


def find_dead_clauses(compiled: Compiled) -> list[Diagnostic]:
    side = Side(compiled.plan)
    try:
        refuted = _refuted(side, Solver(Deadline(MAX_SECONDS)))
    except NoAnswer:
        message = "the solver ran out of time, so nothing is proved about this ruleset"
        return [Diagnostic("W105", compiled.modules[0].statements[0].span, message, "check its parts one at a time")]
    return [*_of_clauses(side, compiled, refuted), *_of_tools(side, compiled, refuted)]


def _conditional_clauses(compiled: Compiled) -> set[Span]:
    """Those that their author did not mean to fire always."""
    rules = (each for module in compiled.modules for each in module.statements if isinstance(each, syntax.Rule))
    return {
        clause.span
        for rule in rules
        for clause in rule.clauses
        if isinstance(clause, syntax.Limit)
        or (isinstance(clause, syntax.Objection) and (clause.condition or rule.condition))
    }


def _refuted(side: Side, solver: Solver) -> set[_Claim]:
    """The claims that hold in none of the situations where they are made."""
    is_possible: dict[_Claim, bool] = {}
    passes: dict[Hashable, bool] = {}
    origins = Origins([side])
    for situation in situations([side]):
        clauses = side.clauses(situation)
        key = (side.signature(situation, clauses), *(placed.clause.at for placed in clauses))
        if key not in passes:
            try:
                passes[key] = _try_claims(
                    SymbolicEvent(situation, [side], IN_FULL), origins, solver, 2 * BRIEFLY, is_possible
                )
            except NoAnswer:  # With less detail it proves less, but the other tools are not lost.
                passes[key] = _try_claims(SymbolicEvent(situation, [side], OUTLINE), origins, solver, 0, is_possible)
        if situation.kind == "tool_call" and situation.tool is not None:
            is_possible["passes", situation.tool] = passes[key]
    return {claim for claim, possible in is_possible.items() if not possible}


def _try_claims(
    event: SymbolicEvent, origins: Origins, solver: Solver, effort: int, is_possible: dict[_Claim, bool]
) -> bool:
    """Adds to `is_possible`, and says whether any such event escapes a denial."""
    decision = SymbolicDecision(
        event, event.sides[0], SymbolicState(event.problem, event.sides[0], "only", {}, origins), lambda _: True
    )
    claims = (each for placed in decision.clauses for each in _claims(decision, placed))
    pending = {claim: term for claim, term in claims if not is_possible.get(claim)}
    may_pass = f"(< {decision.verdict} {DENY})"
    passes, *answers = solver.which_can(event.text(), [may_pass, *pending.values()], effort)
    is_possible.update(zip(pending, answers, strict=True))
    return passes


def _claims(decision: SymbolicDecision, placed: Placed) -> Iterator[tuple[_Claim, Term]]:
    """Grants are left aside, or every clause of a tool that is not granted yet would be reported."""
    clause, is_valid = placed.clause, decision.terms.view.is_valid
    if not isinstance(clause, Objection | Limit):
        yield ("fires", clause.at), f"(and {is_valid} (not (= {decision.when(placed)} {FALSE})))"
        return
    fires = either(decision.fires(placed, action) for action in ("deny", "ask", "warn"))
    yield ("fires", clause.at), f"(and {is_valid} {fires})"
    yield ("is quiet", clause.at), f"(and {is_valid} (not {fires}))"
    if clause.action == "ask":
        denied = either(decision.finds(other, "deny") for other in decision.clauses if other.objects)
        yield ("asks", clause.at), f"(and {is_valid} {fires} (not {denied}))"


def _of_clauses(side: Side, compiled: Compiled, refuted: set[_Claim]) -> Iterator[Diagnostic]:
    conditional = _conditional_clauses(compiled)
    for _, clause in side.everything():
        span = compiled.span(clause.at)
        if ("fires", clause.at) in refuted:
            fix = "its condition is false for every event that fits the catalogue; mend it, or remove the clause"
            yield Diagnostic("W101", span, "this clause can never fire", fix)
        elif ("is quiet", clause.at) in refuted and span in conditional:
            fix = "its condition holds for every event that the rule selects; mend it, or leave it out if that is meant"
            yield Diagnostic("W102", span, "this clause always fires", fix)
        elif ("asks", clause.at) in refuted:
            fix = "whenever it fires a `deny` does too, so nobody is ever asked; compare their conditions"
            yield Diagnostic("W103", span, "a `deny` always hides this `ask`", fix)


def _of_tools(side: Side, compiled: Compiled, refuted: set[_Claim]) -> Iterator[Diagnostic]:
    places = {grant.permission: grant.at for grant in side.plan.grants}
    passing = (tool for name, tool in side.plan.tools.items() if ("passes", name) not in refuted)
    in_use = {permission for tool in passing for permission in tool.permissions}
    for name, tool in side.plan.tools.items():
        is_granted = bool(tool.permissions) and all(each in places for each in tool.permissions)
        # A plain `deny` is the only way to take one tool out of a permission that others need.
        is_meant = in_use.issuperset(tool.permissions) and _is_denied_outright(side, name)
        if ("passes", name) in refuted and is_granted and not is_meant:
            fix = "every call of it is denied; mend its rules, or stop granting it"
            message = f"`{name}` is granted, but can never be allowed"
            yield Diagnostic("W104", compiled.span(places[tool.permissions[0]]), message, fix)


def _is_denied_outright(side: Side, tool: str) -> bool:
    clauses = (placed.clause for placed in side.clauses(Situation("tool_call", tool)))
    return any(isinstance(each, Objection) and each.action == "deny" and each.when is None for each in clauses)
