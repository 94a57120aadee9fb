"""What every adapter says to the model and to people."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection, Iterable
from typing import Any

from remit.errors import InputError
from remit.reports.terminal import visible
from remit_engine import Action, Finding, Mark, Plan, expressions_of

_MAX_CAUSE_CHARACTERS = 100
_MAX_COMMAND_CHARACTERS = 120
_SUBJECT = re.compile(r"`[^`]+` ")


def objections(findings: Iterable[Finding]) -> str:
    """Those that hold something back, as one line. A command that several in a row speak of is quoted once."""
    sentences, last = [], ""
    for sentence in dict.fromkeys(_objection(finding) for finding in findings if finding.action != "warn"):
        subject = quoted[0] if (quoted := _SUBJECT.match(sentence)) else ""
        sentences.append(f"it {sentence.removeprefix(subject)}" if subject and subject == last else sentence)
        last = subject
    return "; ".join(sentences)


def naming_commands(findings: Iterable[Finding], arguments: Any, masked: Any) -> list[Finding]:
    """The findings, each with the command that caused it in its message, in place of a leading "This".

    A command is quoted only as far as it also stands in the `masked` arguments.
    """
    return [finding._replace(message=_naming(finding, arguments, masked)) for finding in findings]


def _naming(finding: Finding, arguments: Any, masked: Any) -> str:
    name, command = finding.part_of(arguments) or ("", "")
    shown = masked.get(name) if isinstance(masked, dict) else None
    quoted = command[:_MAX_COMMAND_CHARACTERS].partition("\n")[0] if isinstance(shown, str) else ""
    while quoted and quoted not in str(shown):
        quoted = quoted.rpartition(" ")[0]
    if not quoted:
        return finding.message
    quoted = f"`{quoted}{'' if quoted == command else ' …'}`"
    rest = finding.message.removeprefix("This ")
    return f"{quoted}: {rest}" if rest == finding.message else f"{quoted} {rest}"


def _objection(finding: Finding) -> str:
    cause = finding.unknown or ""
    if len(cause) > _MAX_CAUSE_CHARACTERS:
        cause = cause.rpartition(": ")[2]  # Only why, without the expressions. The record has it all.
    unknown = f"; unknown: {cause}" if cause else ""
    return visible(f"{finding.message} (rule {finding.rule}{unknown})")


def question(tool: str, arguments: Any, findings: Iterable[Finding], provenance: Iterable[tuple[str, str]]) -> str:
    """The arguments are shown whole, since what is cut off could be what matters."""
    shown = json.dumps(arguments, ensure_ascii=False)
    seen = "".join("\n" + visible(f"`{value}` was seen {where}.") for value, where in provenance)
    return f"Allow {visible(tool)} with {visible(shown)}?\nRemit asks because: {objections(findings)}{seen}"


def needs_server(rule: str, needed: int, group: str) -> Finding:
    message = f"It needs the approval of {needed} of {group}, and only a server (`remit serve`) can tell who approves."
    return Finding(rule, Action.DENY, None, message)


def failure(error: BaseException) -> Finding:
    """Only our own messages are passed on. Any other could hold a value from the event."""
    cause = str(error) if isinstance(error, InputError) else type(error).__name__
    return Finding("remit.error", "deny", None, f"Remit failed: {cause}")


def blind_spots(plan: Plan, kinds: Collection[str], host: str) -> list[str]:
    """Sentences that name the rules which are silent, or stricter, in a host that shows only these kinds of event."""
    priced = _depending_on(plan, lambda op, value: "usage" not in kinds and (op, value) == ("name", "cost"))
    asked_for = _marks_of_input(plan)

    def needs_words(op: str, value: Any) -> bool:
        if op == "from":
            _, has_input, *_ = value
            return bool(has_input)
        return op == "marked" and value in asked_for

    worded = set() if "input" in kinds else _depending_on(plan, needs_words)
    silent: list[str] = []
    unpriced: list[str] = []
    unworded: list[str] = []
    missing: set[str] = set()
    for rule in plan.rules:
        targeted = {target.kind for target in rule.targets}
        if targeted.isdisjoint(kinds):
            silent.append(rule.name)
            missing |= targeted
            continue
        read = {index for clause in rule.clauses for _, index in expressions_of(clause)}
        unpriced += [rule.name] * bool(read & priced)
        unworded += [rule.name] * bool(read & worded)
    notes = {
        f"Remit sees no {'/'.join(sorted(missing))} events {host}, so these rules can never fire": silent,
        f"Remit sees no costs {host}, so `cost` is always 0 in these rules": unpriced,
        f"Remit does not see the user's words {host}, so nothing counts as named or asked for by the user. "
        "A call that these rules would pass for that reason is asked about or denied": unworded,
    }
    return [f"{note}: {', '.join(rules)}." for note, rules in notes.items() if rules]


def _marks_of_input(plan: Plan) -> set[str]:
    """The marks that only the user's messages set."""
    of_input: dict[str, bool] = {}
    for rule in plan.rules:
        is_input = all(target.kind == "input" for target in rule.targets)
        for clause in rule.clauses:
            if isinstance(clause, Mark) and clause.action == "mark":
                of_input[clause.name] = is_input and of_input.get(clause.name, True)
    return {name for name, is_input in of_input.items() if is_input}


def _depending_on(plan: Plan, test: Callable[[str, Any], bool]) -> set[int]:
    """The nodes whose `op` and `value` pass the test, and those that are computed from one."""
    found: set[int] = set()
    for index, node in enumerate(plan.nodes):
        if test(node.op, node.value) or not found.isdisjoint(node.operands):
            found.add(index)
    return found
