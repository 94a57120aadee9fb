"""Tests that pin what was learnt. They hold the values that a proposal is about, and no other text of the logs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from remit.authoring.guessing.arguments import Role, role_of_name
from remit.authoring.learn.evidence import Evidence, is_private
from remit.authoring.learn.proposals import Proposal
from remit.authoring.source_text import written_test
from remit.policy import Policy
from remit_engine import EngineRule, Verdict, kinds, sightings, spelling_of

MAX_TESTS = 300

_TIME = "2027-01-01T00:00:00Z"  # That at which a test starts.
_REPORTS_TRIED = 8
_BLANK, _SECRET = "…", "changeme"
_STRANGERS = {kinds.EMAIL: "stranger@elsewhere.example", kinds.HOST: "elsewhere.example"}

_Step = dict[str, Any]


def pinning_tests(proposals: Sequence[Proposal], old: Policy, new: Policy, evidence: Evidence) -> Iterator[str]:
    """For each proposal: a call that its rule used to ask about and no longer does, and one like it that still asks."""
    for proposal in proposals[:MAX_TESTS]:
        question = proposal.questions[0]
        for steps in _candidates(proposal, evidence):
            before, after = _with_verdicts(old, steps), _with_verdicts(new, steps)
            if (
                before
                and after
                and question.rule in before[-1].get("by", ())
                and question.rule not in after[-1].get("by", ())
            ):
                other = _with_verdicts(new, [*steps, _replaced(steps[-1], proposal.values)])
                still_asks = other is not None and question.rule in other[-1].get("by", ())
                name = f"{question.rule} passes this {question.tool}{', and asks about another' * still_asks}"
                yield written_test(name, other if other and still_asks else after)
                break


def _candidates(proposal: Proposal, evidence: Evidence) -> Iterator[list[_Step]]:
    """The call alone, and then after each of some reports of its run."""
    question = proposal.questions[0]
    kept = [
        (value, spelling_of(value) if evidence.can_write(value, [question]) else _SECRET) for value in proposal.values
    ]
    event = evidence.recording.event(question.position)
    about = evidence.masker.value({key: event[key] for key in ("actor", "facts") if event.get(key) is not None})
    reports = evidence.recording.reports_before(question.run_id, question.position)
    telling = [report for report in reports if any(any(sightings(value, [report])) for value in proposal.values)]
    tool = evidence.guess(question.tool)
    request = {"kind": "input", "content": f"Please {tool.act.verb}.", **about} if tool and tool.act else None

    # The second form keeps the names and addresses that the schema or another clause may need.
    for roles in ({Role.SETTING}, {Role.SETTING, Role.ID, Role.ADDRESS, Role.LINK, Role.PATH, Role.CODE}):
        call = {
            "tool": question.tool,
            "arguments": _blanked(event.get("arguments") or {}, kept, roles, evidence),
            **about,
        }
        yield [call]
        for report in [*telling[:_REPORTS_TRIED], *reports[-_REPORTS_TRIED:]]:
            bare = {key: report[key] for key in ("kind", "source") if key in report} | about
            shown = {
                key: _blanked(report[key], kept, {Role.SETTING}, evidence)
                for key in ("content", "result")
                if key in report
            }
            yield [bare | shown, call]
            yield [bare, call]
            yield from [[request, bare | shown, call]] if request else ()
        yield from [[request, call]] if request else ()


def _blanked(value: Any, kept: list[tuple[Any, str]], roles: set[Role], evidence: Evidence, key: str = "") -> Any:
    """Without any text but the kept values, and what stands under keys of these roles."""
    if type(value) is dict:
        return {evidence.masker.text(name): _blanked(item, kept, roles, evidence, name) for name, item in value.items()}
    if type(value) is list:
        items = [_blanked(item, kept, roles, evidence, key) for item in value]
        return [item for item, old in zip(items, value, strict=True) if _holds(old, kept)] or items[:1]
    if type(value) is not str:
        is_secret = type(value) is not bool and (role_of_name(key) is Role.SECRET or (value, _SECRET) in kept)
        return 0 if value is not None and (is_secret or evidence.masker.value(value) != value) else value
    held = [shown for each, shown in kept if each == value or _holds(value, [(each, shown)])]
    if held:
        return (
            held[0]
            if role_of_name(key) is not Role.LINK or "://" not in value or "://" in held[0]
            else f"https://{held[0]}"
        )
    is_kept = role_of_name(key) in roles or (value.isidentifier() and key in ("status", "state", "permission", "role"))
    return evidence.masker.text(value) if is_kept and not is_private(value) else _BLANK


def _holds(part: Any, kept: list[tuple[Any, str]]) -> bool:
    return any(any(sightings(value, [{"kind": "context", "result": part}])) for value, _ in kept)


def _replaced(part: Any, values: Sequence[Any]) -> Any:
    """With a stranger's value for each of these."""
    if type(part) is dict:
        return {
            key: item if key in ("tool", "actor", "facts") else _replaced(item, values) for key, item in part.items()
        }
    if type(part) is list:
        return [_replaced(item, values) for item in part]
    for value in values:
        if type(part) is not bool and (part in (value, _SECRET) or _holds(part, [(value, "")])):
            if type(part) is not str:
                return abs(part) * 100 + 1
            usual = (
                _STRANGERS[kinds.EMAIL] if "@" in part else "https://elsewhere.example/" if "://" in part else "another"
            )
            return _STRANGERS.get(kinds.KIND_OF.get(type(value), ""), usual)
    return part


def _with_verdicts(policy: Policy, steps: list[_Step]) -> list[_Step] | None:
    """`None` if a step is malformed, or does not fit its schema."""
    engine, told = policy.engine(), []
    for step in steps:
        decision = engine.decide({"run_id": "", "kind": "tool_call", "time": _TIME, **step})
        rules = sorted({finding.rule for finding in decision.findings})
        if decision.verdict is Verdict.DENY and set(rules) & set(EngineRule):
            return None
        told.append({**step, "expect": str(decision.verdict), "by": rules} if rules else step)
    return told
