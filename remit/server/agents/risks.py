"""What is worth a second look in an agent: the compiler's warnings on its plan, and settings that weaken that plan."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from remit.gate.errors import Forbidden, Invalid
from remit.gate.settings import GateMode, check_defaults
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.agents.agent_gate import approver_of
from remit.server.agents.model import Profile, Warnings
from remit_compiler.lints import risks
from remit_engine import Limit, Mark, Objection, Plan, Remember, state_resets


def risks_of(plan: Plan, profile: Profile) -> Warnings:
    found = [*((risk.code, risk.message) for risk in risks(plan)), *_in_settings(plan, profile)]
    return [{"code": code, "message": message} for code, message in found]


def quorums_of(plan: Plan) -> dict[str, int]:
    """The most approvals that any clause needs from each group."""
    clauses = (clause for rule in plan.rules for clause in rule.clauses)
    return dict(sorted((each.group, each.approvers) for each in clauses if isinstance(each, Objection) and each.group))


def lacking_approvers(tx: SqlTransaction, profile: Profile, quorums: Mapping[str, int], owner_id: str) -> Warnings:
    """A misspelt or short-staffed group leaves calls waiting until they expire."""
    owner, approvers = access.find_person(tx, owner_id), []
    for person in access.people(tx):
        with suppress(Forbidden):
            approvers.append(approver_of(person, owner, profile))
    if profile.approvers is not None and not approvers:
        messages = [f"only the group {profile.approvers} answers for it, and it has no approver who can"]
    else:
        counts = {group: sum(each.is_in(group) for each in approvers) for group in quorums}
        messages = [
            f"a rule asks for {needed} of {group}, and that group has "
            f"{f'only {counts[group]}' if counts[group] else 'nobody'} who can approve for this agent"
            for group, needed in quorums.items()
            if counts[group] < needed
        ]
    return [{"code": "few_approvers", "message": message} for message in messages]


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
