"""What is worth a second look in an agent: the compiler's warnings on its plan, and settings that weaken that plan."""

from __future__ import annotations

from collections.abc import Iterator

from remit.gate.errors import Invalid
from remit.gate.settings import GateMode, check_defaults
from remit.server.agents.model import Profile, Warnings
from remit_compiler.lints import risks
from remit_engine import Limit, Mark, Plan, Remember, state_resets


def risks_of(plan: Plan, profile: Profile) -> Warnings:
    found = [*((risk.code, risk.message) for risk in risks(plan)), *_in_settings(plan, profile)]
    return [{"code": code, "message": message} for code, message in found]


def state_changes(old: Plan, new: Plan) -> list[str]:
    """A sentence for each budget, mark or remembered value whose state the new plan cannot take over."""
    return [reset.message for reset in state_resets(old, new)]


def _in_settings(plan: Plan, profile: Profile) -> Iterator[tuple[str, str]]:
    if profile.mode == GateMode.OBSERVE:
        yield "observing", "it is in observe mode, so verdicts are recorded and nothing is stopped"
    if plan.scores and not profile.scoring:
        yield "unscored", "its rules read scores and `scoring` is off, so whatever needs a score asks"
    if profile.trusted_runs:
        return
    clauses = (clause for rule in plan.rules for clause in rule.clauses)
    if any(isinstance(each, Mark | Remember) or (isinstance(each, Limit) and each.window == "run") for each in clauses):
        yield "own_runs", "`trusted_runs` is off, so the agent can shed a run's marks and limits by naming a new run"
    try:
        check_defaults(plan, profile.actor or {}, profile.facts or {})
    except Invalid as error:
        yield "no_defaults", f"every run that no executor vouches for is denied: {error}"
