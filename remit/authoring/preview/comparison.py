"""How two policies' decisions on the same events differ.

It keeps counts, and as many examples as the report will show. Examples are masked before they are kept.
"""

from __future__ import annotations

from collections import Counter
from typing import Any, NamedTuple

from remit.logs import Entry
from remit.policy import Policy
from remit.replay import is_malformed, missing_key
from remit.reports.excerpts import Excerpts, heading_of, tool_of
from remit_engine import STRICTNESS, Decision, Finding, Verdict

KEPT_TOOLS = 50
EXAMPLE_WIDTH = 400
WARN = "warn"
DIRECTIONS = ("loosened", "tightened", "warned")


class VerdictChange(NamedTuple):
    """An event whose verdict moved. `rules` are those that gave the stricter of the two verdicts."""

    event_id: str | None
    run_id: str
    tool: str | None
    old: str
    new: str
    rules: list[str]
    masked: bool  # The event was stored with parts masked, so the real one may have fared otherwise.

    def to_dict(self) -> dict[str, Any]:
        fields = self._asdict()
        if not self.masked:
            del fields["masked"]
        return fields


class Example(NamedTuple):
    heading: str
    payload: str
    finding: Finding


class MovedEvents:
    """The events that one rule moved in one way. `new` is "warn" for a warning that the old policy did not give."""

    def __init__(self, old: str, new: str, rule: str, masked: bool, kept: int) -> None:
        self._kept = kept
        self.old, self.new, self.rule, self.masked = old, new, rule, masked
        self.events = 0
        self.tools: Counter[str] = Counter()
        self._runs: set[int] = set()
        self._first_of_run: list[Example] = []
        self._later: list[Example] = []

    @property
    def direction(self) -> str:
        return direction_of(self.old, self.new)

    @property
    def runs(self) -> int:
        return len(self._runs)

    @property
    def examples(self) -> list[Example]:
        """The first of each run come first."""
        return (self._first_of_run + self._later)[: self._kept]

    def add(self, run: int, tool: str | None) -> list[Example] | None:
        """Counts an event. Gives the list to add its example to, unless that is full."""
        self.events += 1
        if tool is not None and (tool in self.tools or len(self.tools) < KEPT_TOOLS):
            self.tools[tool] += 1
        examples = self._later if run in self._runs else self._first_of_run
        self._runs.add(run)
        return examples if len(examples) < self._kept else None


def direction_of(old: str, new: str) -> str:
    return "warned" if new == WARN else "loosened" if STRICTNESS[new] < STRICTNESS[old] else "tightened"


class Comparison:
    def __init__(self, old: Policy, new: Policy, kept_examples: int) -> None:
        self.old, self.new = old, new
        self._kept_examples = kept_examples  # For each group.
        self._excerpts = Excerpts(old, new)
        self._groups: dict[tuple[str, str, str, bool], MovedEvents] = {}
        self._runs: set[int] = set()  # Hashes, so a long id costs no more than a short one.
        self.events = 0
        self.masked = 0
        """Events whose `meta.masked` lists a path."""
        self.moved: Counter[tuple[str, bool]] = Counter()
        """Events by direction, and by whether they are masked."""
        self.redactions_changed = 0
        self.malformed = 0
        """Events that neither policy could read, so that they show nothing."""
        self.first_malformed: str | None = None
        self._malformed_for_new = 0
        self.missing_keys: set[str] = set()

    @property
    def runs(self) -> int:
        return len(self._runs)

    @property
    def checked(self) -> bool:
        """Whether any event got as far as the new rules. If none did, nothing can have looked loosened."""
        return self._malformed_for_new < self.events

    @property
    def loosened(self) -> bool:
        """A masked event counts too: it is still an event that the new policy treats more leniently."""
        return any(direction == "loosened" for direction, _ in self.moved)

    @property
    def changed(self) -> bool:
        return bool(self.moved)

    def groups(self) -> list[MovedEvents]:
        """Loosened first, the longest step first, then the largest; those of masked events after all the others."""
        return sorted(
            self._groups.values(),
            key=lambda group: (
                group.masked,
                DIRECTIONS.index(group.direction),
                -abs(STRICTNESS[group.old] - STRICTNESS[group.new]),
                STRICTNESS[group.new],
                -group.events,
                group.rule,
            ),
        )

    def add(self, entry: Entry, old: Decision, new: Decision) -> VerdictChange | None:
        event = entry.event or {}
        self.events += 1
        if self._kept_examples:
            self._excerpts.follow(entry, old, new)
        if type(run_id := event.get("run_id")) is str:
            self._runs.add(hash(run_id))
        masked = type(meta := event.get("meta")) is dict and type(paths := meta.get("masked")) is list and bool(paths)
        self.masked += masked
        if old.redactions != new.redactions and (old.redactions or new.redactions):
            self.redactions_changed += 1
        if not old.findings and not new.findings:
            return None
        self._note_malformed(entry, old, new)
        if old.verdict is new.verdict:
            if new.findings and new.findings[-1].action == WARN:
                warned = _by_rule(old, WARN)
                fresh = {rule: finding for rule, finding in _by_rule(new, WARN).items() if rule not in warned}
                self._count(entry, old, new, WARN, fresh, masked)
            return None
        stricter = old if STRICTNESS[old.verdict] > STRICTNESS[new.verdict] else new
        findings = _by_rule(stricter, stricter.verdict)
        self._count(entry, old, new, new.verdict, findings, masked)
        self.moved[direction_of(old.verdict, new.verdict), masked] += 1
        return VerdictChange(
            new.event_id, event["run_id"], tool_of(event), old.verdict, new.verdict, list(findings), masked
        )

    def _note_malformed(self, entry: Entry, old: Decision, new: Decision) -> None:
        if old.verdict is not Verdict.DENY and new.verdict is not Verdict.DENY:
            return
        self.missing_keys.update(filter(None, (missing_key(old), missing_key(new))))
        self._malformed_for_new += is_malformed(new)
        if is_malformed(old) and is_malformed(new):
            self.malformed += 1
            self.first_malformed = self.first_malformed or f"{entry.place}: {new.findings[0].message}"

    def _count(
        self, entry: Entry, old: Decision, new: Decision, outcome: str, findings: dict[str, Finding], masked: bool
    ) -> None:
        assert entry.event is not None
        payload = None
        for rule, finding in findings.items():
            key = (old.verdict, outcome, rule, masked)
            group = self._groups.get(key) or self._groups.setdefault(key, MovedEvents(*key, self._kept_examples))
            if (examples := group.add(hash(entry.event["run_id"]), tool_of(entry.event))) is not None:
                payload = payload or self._excerpts.payload(entry.event, EXAMPLE_WIDTH, old, new)
                examples.append(Example(heading_of(entry), payload, finding))


def _by_rule(decision: Decision, action: str) -> dict[str, Finding]:
    """Each rule's first finding of this action, in the order of the rules' names."""
    findings: dict[str, Finding] = {}
    for finding in decision.findings:
        if finding.action == action:
            findings.setdefault(finding.rule, finding)
    return findings
