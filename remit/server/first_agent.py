"""What `remit serve` sets up from its arguments: the first agent and the baseline, and again on a later start."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import remit
from remit import policy
from remit.errors import InputError
from remit.gate.audit.chain import ADMINISTRATION
from remit.gate.errors import Conflict, Invalid
from remit.gate.settings import check_defaults
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import OPERATOR
from remit.server.accounts.roles import AGENT_KEYS, Role
from remit.server.agents import plans
from remit.server.agents.baseline import Baseline, stored_baseline
from remit.server.agents.model import Agent, Profile, Rules, all_agents
from remit.server.agents.registry import Agents
from remit.server.agents.revisions import add_agent, make_draft
from remit.server.agents.risks import state_changes

_ATTEMPTS = 3


class Started(NamedTuple):
    note: str
    credentials: Mapping[str, str]  # By the name of an environment variable. They exist only on the first start.


def start(agents: Agents, ruleset: str | None, settings: Mapping[str, Any]) -> Started:
    """`settings` are the fields of the agent's profile that the command line gave."""
    if ruleset is None:
        with agents.store.read() as tx:
            hint = "Nobody can sign in yet. Run `remit keys create --role admin --name NAME`, with the same --store."
            return Started("" if access.people(tx) else hint, {})
    rules = plans.from_policy(remit.load(ruleset), ruleset)
    # One transaction, since several servers may start on an empty store at once.
    with agents.store.write(ADMINISTRATION) as tx:
        if not all_agents(tx, OPERATOR):
            return _create(tx, Profile(_name_of(ruleset), **settings), rules, stored_baseline(tx))
    return Started(_retrying(lambda: _update(agents, agents.all(OPERATOR)[0], settings, rules)), {})


def start_baseline(agents: Agents, path: str) -> str:
    """Apply `--baseline`, and say what came of it."""
    return _retrying(lambda: _set_baseline(agents, path))


def _retrying(change: Callable[[], str]) -> str:
    """Servers that start together make the same change, and all but one of them find it made when they look again."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(Conflict):
            return change()
    return change()


def _set_baseline(agents: Agents, path: str) -> str:
    sources, entry = policy.baseline_sources(path)
    stored = agents.baseline()
    if (stored.sources, stored.entry) == (sources, entry):
        return "The store already has this baseline."
    if stored.sources is not None and stored.author != OPERATOR.id:
        if stored.file == Baseline(sources, entry).digest:  # A mere restart must neither undo their change nor fail.
            return f"{path} was NOT applied: an admin has since set another baseline through the server."
        raise InputError(
            f"{path} is not the baseline that an admin set through the server, which may be stricter. "
            "Start without --baseline to keep theirs, and replace it through the server if you mean to"
        )
    baseline, resets = agents.set_baseline(sources, entry, OPERATOR)
    return " ".join([f"Every agent now has this baseline, as its revision {baseline.revision}.", *resets])


def _name_of(ruleset: str) -> str:
    """`support/policy.remit` and `support.remit` are both "support"."""
    folder, file = os.path.split(os.path.abspath(ruleset))
    stem = os.path.splitext(file)[0]
    return (os.path.basename(folder) if stem in ("policy", "plan") else stem) or stem


def _create(tx: SqlTransaction, profile: Profile, rules: Rules, baseline: Baseline) -> Started:
    try:
        check_defaults(rules.plan, profile.actor or {}, profile.facts or {})
    except Invalid as error:
        raise InputError(f"{error}. Give the agent's defaults as JSON, with --actor and --facts") from None
    people = {role: access.create_token(tx, role.value, role) for role in (Role.ADMIN, Role.APPROVER)}
    admin = access.person_named(tx, Role.ADMIN, Role.ADMIN)
    assert admin is not None
    agent = add_agent(tx, make_draft(profile, rules, baseline), admin.id, OPERATOR)
    keys = {kind: access.issue_key(tx, kind, agent.id, OPERATOR) for kind in AGENT_KEYS}
    credentials = {"REMIT_AGENT_ID": agent.id} | {
        f"REMIT_{role.upper()}_TOKEN": token for role, token in (*keys.items(), *people.items())
    }
    return Started(f"Created the agent {profile.name}. Its credentials are shown only this once.", credentials)


def _update(agents: Agents, agent: Agent, settings: Mapping[str, Any], rules: Rules) -> str:
    name, profile = agent.profile.name, agent.profile._replace(**settings)
    if (agent.digest, agent.profile) == (rules.plan.digest, profile):
        return f"The agent {name} already has this ruleset."
    if agent.author != OPERATOR.id or agent.archived:
        # A restart must not undo what someone published meanwhile, which may be stricter.
        return f"The ruleset was NOT applied: {name} was last changed through the server. Use `remit publish`."
    resets = state_changes(agents.get(agent.id, OPERATOR)[1].plan, rules.plan)
    revised = agents.revise(agent, agents.draft(profile, rules), OPERATOR)
    return " ".join([f"The agent {name} now has this ruleset, as revision {revised.revision}.", *resets])
