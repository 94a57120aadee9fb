"""An agent's revisions. Each keeps its rules, settings, author and time; one is live, and at most one is staged.

Every function here that writes needs administration's transaction. What is slow, such as putting the baseline under a
plan, is done before that, in a `Draft`.
"""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from remit.gate.errors import Conflict, NotFound
from remit.gate.settings import check_defaults, check_mode, check_name
from remit.gate.stores.sql.transaction import SqlTransaction
from remit.server.accounts import access
from remit.server.accounts.access import Caller
from remit.server.accounts.roles import Role
from remit.server.agents.baseline import Baseline, stored_baseline
from remit.server.agents.model import ENTRY, Agent, Profile, Rules, Warnings, check_name_is_free, find_agent
from remit.server.agents.risks import quorums_of, risks_of
from remit_engine import Plan

_COLUMNS = "number, status, created, digest, profile, review"
_OF_AGENT = "FROM remit_revisions WHERE agent = ?"


class RevisionStatus(StrEnum):
    LIVE = "live"
    STAGED = "staged"
    REPLACED = "replaced"  # It was live once.
    WITHDRAWN = "withdrawn"  # It was staged, and then taken back, turned down or overtaken by another.


class Revision(NamedTuple):
    number: int
    status: RevisionStatus
    created: int | None  # A store of format 1 kept only the first one's time.
    digest: str
    profile: Profile
    author: str
    warnings: Warnings
    entry: str = ENTRY
    promoted_by: str | None = None
    promoted: int | None = None
    quorums: Mapping[str, int] = {}  # As `quorums_of` gives them.

    @property
    def review(self) -> str:
        """The column that holds the fields from `author` on."""
        return json.dumps({name: getattr(self, name) for name in self._fields[self._fields.index("author") :]})


class Draft(NamedTuple):
    """Rules and settings that are known to suit each other and the baseline."""

    profile: Profile
    rules: Rules
    plan: Plan  # With the baseline under it.
    baseline: int  # That baseline's revision.
    warnings: Warnings
    quorums: Mapping[str, int]


def make_draft(profile: Profile, rules: Rules, baseline: Baseline) -> Draft:
    plan = baseline.under(rules.plan)
    profile = profile._replace(
        mode=check_mode(profile.mode).value, **check_defaults(plan, profile.actor, profile.facts)
    )
    if profile.approvers is not None:
        check_name(profile.approvers, "`approvers`")
    return Draft(profile, rules, plan, baseline.revision, risks_of(plan, profile), quorums_of(plan))


def revisions_of(tx: SqlTransaction, agent: str) -> list[Revision]:
    """Newest first."""
    return [*map(_revision_of, tx.execute(f"SELECT {_COLUMNS} {_OF_AGENT} ORDER BY number DESC", (agent,)))]


def staged_revision(tx: SqlTransaction, agent: str) -> Revision | None:
    row = tx.execute(f"SELECT {_COLUMNS} {_OF_AGENT} AND status = 'staged'", (agent,)).fetchone()
    return None if row is None else _revision_of(row)


def find_revision(tx: SqlTransaction, agent: str, number: int) -> tuple[Revision, Rules]:
    row = tx.execute(f"SELECT {_COLUMNS}, plan, sources {_OF_AGENT} AND number = ?", (agent, number)).fetchone()
    if row is None:
        raise NotFound("the agent has no revision with this number")
    revision, (plan, sources) = _revision_of(row[:-2]), row[-2:]
    return revision, Rules(Plan.from_json(plan), sources and json.loads(sources), revision.entry)


def _revision_of(row: Sequence[Any]) -> Revision:
    number, status, created, digest, profile, review = row
    return Revision(
        number, RevisionStatus(status), created, digest, Profile(**json.loads(profile)), **json.loads(review)
    )


def add_agent(tx: SqlTransaction, draft: Draft, owner: str, by: Caller) -> Agent:
    id = access.new_id()
    check_name_is_free(tx, check_name(draft.profile.name, "`name`"), None)
    _check_baseline(tx, draft)
    access.log_administration(tx, by, "create_agent", id, f"revision 1 {draft.rules.plan.digest}")
    first = _add(tx, id, draft, RevisionStatus.LIVE, by)
    tx.execute(
        "INSERT INTO remit_agents (id, owner, revision, epoch, paused, archived, created, profile, digest, plan,"
        " review) VALUES (?, ?, 1, 1, 0, 0, ?, ?, ?, ?, ?)",
        (id, owner, tx.now, first.profile.to_json(), first.digest, draft.plan.to_json(), first.review),
    )
    return find_agent(tx, id, by)


def revise(tx: SqlTransaction, agent: Agent, draft: Draft, by: Caller, *, names_rules: bool) -> None:
    """An admin's change is live at once, and so is a change of labels. A member's other changes are staged.

    `names_rules` says that the rules were sent. If they are the live ones, the staged change is taken back.
    """
    if agent.archived:
        raise Conflict("the agent is archived")
    _check_baseline(tx, draft)
    if draft.profile.name != agent.profile.name:
        check_name_is_free(tx, check_name(draft.profile.name, "`name`"), agent.id)
    staged = staged_revision(tx, agent.id)
    if _is_same(tx, agent.id, agent.revision, draft):
        _keep_sources(tx, agent, draft.rules)
        if draft.profile != agent.profile:
            _relabel(tx, agent, draft, staged, by)
        elif staged is not None and names_rules and by.id == staged.author:
            withdraw(tx, agent, staged, by)
        return
    is_live = by.role == Role.ADMIN
    if staged is not None:
        if not is_live and staged.profile == draft.profile and _is_same(tx, agent.id, staged.number, draft):
            return
        withdraw(tx, agent, staged, by)
    revision = _add(tx, agent.id, draft, RevisionStatus.STAGED, by)
    _log(tx, by, "revise_agent" if is_live else "stage_revision", agent, revision)
    if is_live:
        _make_live(tx, agent, revision, draft)


def promote(tx: SqlTransaction, agent: Agent, number: int, draft: Draft, by: Caller) -> None:
    revision = find_staged(tx, agent, number)
    _check_baseline(tx, draft)
    if revision.profile.name != agent.profile.name:
        check_name_is_free(tx, revision.profile.name, agent.id)
    _log(tx, by, "promote_revision", agent, revision)
    revision = revision._replace(promoted_by=by.id, promoted=tx.now, warnings=draft.warnings, quorums=draft.quorums)
    _make_live(tx, agent, revision, draft)


def find_staged(tx: SqlTransaction, agent: Agent, number: int) -> Revision:
    revision = staged_revision(tx, agent.id)
    if revision is None or revision.number != number:
        status = find_revision(tx, agent.id, number)[0].status
        raise Conflict(f"revision {number} is not staged: it is {status}")
    return revision


def withdraw(tx: SqlTransaction, agent: Agent, staged: Revision, by: Caller) -> None:
    _log(tx, by, "withdraw_revision", agent, staged)
    _store(tx, agent.id, staged._replace(status=RevisionStatus.WITHDRAWN))


def _relabel(tx: SqlTransaction, agent: Agent, draft: Draft, staged: Revision | None, by: Caller) -> None:
    revision = _add(tx, agent.id, draft, RevisionStatus.STAGED, by)
    _log(tx, by, "revise_agent", agent, revision)
    _make_live(tx, agent, revision, draft, voids_permits=False)
    if staged is not None:  # Or promoting it would bring the old labels back.
        _store(tx, agent.id, staged._replace(profile=staged.profile.with_labels_of(draft.profile)))


def _is_same(tx: SqlTransaction, agent: str, number: int, draft: Draft) -> bool:
    """Whether a revision has the draft's rules and settings, labels aside. To compare JSON tells `1` from `true`."""
    revision, rules = find_revision(tx, agent, number)
    settings = revision.profile.with_labels_of(draft.profile).to_json() == draft.profile.to_json()
    sources = rules[1:] == draft.rules[1:] or (rules.sources is None and revision.status is RevisionStatus.LIVE)
    return settings and sources and rules.plan.to_json() == draft.rules.plan.to_json()


def _keep_sources(tx: SqlTransaction, agent: Agent, rules: Rules) -> None:
    """A live revision that came as a plan alone takes the sources that compile to just that plan."""
    revision, kept = find_revision(tx, agent.id, agent.revision)
    if kept.sources is None and rules.sources is not None:
        fields = (json.dumps(rules.sources), revision._replace(entry=rules.entry).review, agent.id, agent.revision)
        tx.execute("UPDATE remit_revisions SET sources = ?, review = ? WHERE agent = ? AND number = ?", fields)


def _check_baseline(tx: SqlTransaction, draft: Draft) -> None:
    if stored_baseline(tx).revision != draft.baseline:
        raise Conflict("the baseline was changed meanwhile; send this again")


def _log(tx: SqlTransaction, by: Caller, action: str, agent: Agent, revision: Revision) -> None:
    access.log_administration(tx, by, action, agent.id, f"revision {revision.number} {revision.digest}")


def _add(tx: SqlTransaction, agent: str, draft: Draft, status: RevisionStatus, by: Caller) -> Revision:
    (last,) = tx.execute(f"SELECT coalesce(max(number), 0) {_OF_AGENT}", (agent,)).fetchone()
    plan, sources, entry = draft.rules
    revision = Revision(
        last + 1, status, tx.now, plan.digest, draft.profile, by.id, draft.warnings, entry, quorums=draft.quorums
    )
    fields = (revision.number, status.value, tx.now, plan.digest, draft.profile.to_json(), revision.review)
    tx.execute(
        f"INSERT INTO remit_revisions (agent, {_COLUMNS}, plan, sources) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (agent, *fields, plan.to_json(), sources and json.dumps(sources)),
    )
    return revision


def _store(tx: SqlTransaction, agent: str, revision: Revision) -> None:
    tx.execute(
        "UPDATE remit_revisions SET status = ?, profile = ?, review = ? WHERE agent = ? AND number = ?",
        (revision.status.value, revision.profile.to_json(), revision.review, agent, revision.number),
    )


def _make_live(
    tx: SqlTransaction, agent: Agent, revision: Revision, draft: Draft, *, voids_permits: bool = True
) -> None:
    tx.execute("UPDATE remit_revisions SET status = 'replaced' WHERE agent = ? AND status = 'live'", (agent.id,))
    _store(tx, agent.id, revision._replace(status=RevisionStatus.LIVE))
    fields = (revision.number, revision.profile.to_json(), revision.digest, draft.plan.to_json(), revision.review)
    tx.execute(
        "UPDATE remit_agents SET epoch = epoch + ?, revision = ?, profile = ?, digest = ?, plan = ?, review = ? "
        "WHERE id = ?",
        (int(voids_permits), *fields, agent.id),
    )
