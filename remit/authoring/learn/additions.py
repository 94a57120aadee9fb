"""Proposes entries for the lists in `data`, and sources for origins: what the ruleset's own tests already ask about."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from enum import IntEnum
from functools import reduce
from typing import Any, NamedTuple

from remit.authoring.guessing import generalising
from remit.authoring.guessing.arguments import Role
from remit.authoring.learn.evidence import SEVERAL_RUNS, Evidence, Source, runs_of
from remit.authoring.learn.proposals import Proposal, in_order
from remit.authoring.learn.questions import Asked, Question
from remit.authoring.source_text import field_of, literal
from remit_compiler.catalogue.additions import lists_in
from remit_engine import Unmet, UnmetTest, kinds, spelling_of

MAX_LIST_ITEMS = 2_000
"""A list that would grow past this is no list of a few known things."""


class _Reach(IntEnum):
    """Where several would do, the first is taken: a supported pattern also covers the next run's value."""

    SOURCE = 0
    GROUP = 1
    VALUE = 2


class _Option(NamedTuple):
    """An addition that would make a test pass."""

    reach: _Reach
    target: str  # The origin or the list.
    item: str  # As it is written.
    runs: int = 1  # The support that it needs.
    variety: int = 1  # How many different values it must have been needed for.
    source: Source | None = None

    @property
    def statement(self) -> str:
        return f"{self.target} += {self.item}"

    @property
    def support_key(self) -> Hashable:
        """Tools that return the same kind of record pool their support for one of its fields."""
        return (self.target, self.source.path) if self.source and self.source.path else self.statement


class _Use(NamedTuple):
    question: Question
    test: UnmetTest

    @property
    def whole(self) -> Any:
        return self.test.value if self.test.whole is None else self.test.whole


def propose_additions(asked: Asked, evidence: Evidence, rejected: Collection[str]) -> list[Proposal]:
    options: dict[int, list[_Option]] = {}  # By the identity of the test that they would make pass.
    uses: defaultdict[str, list[_Use]] = defaultdict(list)
    support: defaultdict[Hashable, list[_Use]] = defaultdict(list)
    for question in asked.questions:
        for test in question.need.tests():
            options[id(test)] = list(_options(test, question, asked, evidence))
            for option in options[id(test)]:
                uses[option.statement].append(_Use(question, test))
                support[option.support_key].append(_Use(question, test))

    def rank(option: _Option) -> tuple[_Reach, int, str]:
        return option.reach, -len(uses[option.statement]), option.statement

    found = sorted(
        {option for each in options.values() for option in each if option.statement not in rejected}, key=rank
    )
    usable = _as_far_as_room([each for each in found if _is_usable(each, support[each.support_key], evidence)], asked)

    def choose(need: Unmet | UnmetTest) -> list[_Option] | None:
        if isinstance(need, UnmetTest):
            return sorted(usable.intersection(options[id(need)]), key=rank)[:1] or None
        chosen = [choose(part) for part in need.parts]
        met = [each for each in chosen if each is not None]
        if need.needs_all:
            return [option for each in met for option in each] if len(met) == len(chosen) else None
        return min(met, key=lambda each: [option.reach for option in each], default=None)

    taken = {option.statement: option for question in asked.questions for option in choose(question.need) or ()}
    return [_proposal(option, uses[statement], evidence) for statement, option in sorted(taken.items())]


def _options(test: UnmetTest, question: Question, asked: Asked, evidence: Evidence) -> Iterator[_Option]:
    node = asked.policy.plan.nodes[test.node]
    if origin := asked.relief.origin_of(test.node):
        role = evidence.role_of(test.value, question)
        # Each source of an origin vouches for all that the origin is asked about.
        if role is Role.SECRET or {kinds.EMAIL, kinds.URL, kinds.HOST}.intersection(node.value[3]):
            role = Role.ADDRESS
        variety = 1 if role is Role.ID else 2
        for source in evidence.sources(test.value, role, question):
            yield _Option(_Reach.SOURCE, f"origin {origin}", str(source), SEVERAL_RUNS, variety, source)
    elif path := asked.relief.list_of(test.node):
        for reach, item, runs, variety in _entries(node.op, test):
            if item is not None:
                yield _Option(reach, reduce(field_of, path, "data"), literal([item]), runs, variety)


def _entries(op: str, test: UnmetTest) -> Iterator[tuple[_Reach, Any, int, int]]:
    """Each with the runs and the variety that it needs."""
    kind, text = kinds.KIND_OF.get(type(test.value)), spelling_of(test.value)
    if op in ("in", "under") and kind == kinds.HOST:
        if kinds.KIND_OF.get(type(test.whole)) == kinds.EMAIL:
            yield _Reach.GROUP, generalising.mail_domain(str(test.whole)), SEVERAL_RUNS, 2
        elif not generalising.is_open_site(text):
            # A waiver can name one link in an argument, but not one in a text.
            yield (
                _Reach.VALUE,
                text.removeprefix("www.") if op == "under" else text,
                1 if test.whole is None else SEVERAL_RUNS,
                1,
            )
    elif op == "under" and kind == kinds.PATH:
        yield _Reach.GROUP, generalising.folder(text), SEVERAL_RUNS, 2
        if not generalising.is_wide_folder(text):  # It may be a folder itself.
            yield _Reach.VALUE, text, SEVERAL_RUNS, 1
    elif op == "runs" and (words := generalising.sub_command(test.value)):
        yield _Reach.GROUP, " ".join(words), SEVERAL_RUNS, 1
    elif op == "in" and kind in (kinds.STRING, kinds.NUMBER, kinds.EMAIL, kinds.URL, kinds.PATH, kinds.FILE_NAME):
        yield _Reach.VALUE, test.value if kind == kinds.NUMBER else text, 1, 1


def _is_usable(option: _Option, support: list[_Use], evidence: Evidence) -> bool:
    questions = [use.question for use in support]
    if runs_of(questions) < option.runs or len({spelling_of(use.whole) for use in support}) < option.variety:
        return False
    return option.source is not None or evidence.can_write(support[0].test.value, questions)


def _as_far_as_room(options: list[_Option], asked: Asked) -> set[_Option]:
    assert asked.policy.compiled is not None
    lists = lists_in(asked.policy.compiled.catalogue.data)
    sizes = defaultdict(int, {reduce(field_of, path, "data"): len(items) for path, items in lists})
    kept = set()
    for option in options:
        sizes[option.target] += 1
        if sizes[option.target] <= MAX_LIST_ITEMS:
            kept.add(option)
    return kept


def _proposal(option: _Option, uses: list[_Use], evidence: Evidence) -> Proposal:
    questions = in_order(use.question for use in uses)
    first = next(use for use in uses if use.question.key == questions[0].key)
    value = first.test.value if option.reach is _Reach.VALUE else first.whole
    shows_value = option.reach is not _Reach.VALUE and evidence.can_write(value, questions)
    if option.source is None:
        outsiders = evidence.only_from_outsiders(value, questions)
    else:
        outsiders = {option.source.tool} if option.source.is_outsiders else set()
    return Proposal(option.statement, questions, [value], outsiders, literal(spelling_of(value)) * shows_value)
