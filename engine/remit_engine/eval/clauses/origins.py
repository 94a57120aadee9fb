"""The `from` test, and the indexing of events that it reads.

There is an index for each kind of value that is asked about: one for the user's words, one for each origin's results,
and one for what the run's calls sent. Each call that sends something new starts a new step. A result vouches for a
value only if it held it at an earlier step than any call sent it, so the agent cannot vouch for itself.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from remit_engine.canonical import compact
from remit_engine.eval.context import CompiledExpr, EvalContext
from remit_engine.functions.equality import SPELLING
from remit_engine.origins import index
from remit_engine.origins.entries import Lookup, entries_of, lookup_of, sent_in
from remit_engine.origins.sources import OriginUse, ResultSource, Taken
from remit_engine.plan.model import Node
from remit_engine.plan.selection import fits
from remit_engine.state.cells import LOST, ORIGIN_CELLS, Cells, Changes, Draft, digest
from remit_engine.state.marks import RUN_LOST
from remit_engine.unknown import WRONG_TYPE, Truth, Unknown, all_of, any_of

UNREAD = Unknown("an earlier event of the run could not be read whole")

_INPUT, _SENT, _STEP = (ORIGIN_CELLS + name for name in ("input", "sent", "step"))


_REPORT_KEYS = ("content", "result", "source", "failed")


def _results_index(origin: OriginUse) -> str:
    """Named by its sources, so that renaming an origin keeps what it held."""
    return ORIGIN_CELLS + digest(compact(origin.results))[:16]


def from_test(origin: OriginUse, value_of: CompiledExpr, name: Callable[[Unknown], Unknown]) -> CompiledExpr:
    of_results = _results_index(origin)
    indexes = {kind: (f"{_INPUT}:{kind}", f"{of_results}:{kind}", f"{_SENT}:{kind}") for kind in origin.kinds}

    def holds(cells: Cells, kind: str, run: str) -> Truth:
        of_input, results, sent = indexes[kind]
        truth: Truth = False
        if origin.has_input:
            head = index.head_of(cells, of_input)
            if index.first_held(cells, of_input, head, run) is not None:
                return True
            truth = head.unread_at is not None and UNREAD
        if cells.get(LOST):
            return RUN_LOST
        if origin.results:
            head = index.head_of(cells, results)
            held_at = index.first_held(cells, results, head, run)
            if held_at is not None:
                calls = index.head_of(cells, sent)
                sent_at = index.first_held(cells, sent, calls, run)
                if sent_at is None or held_at < sent_at:
                    return calls.unread_at is None or held_at < calls.unread_at or UNREAD
            if head.unread_at is not None:
                return UNREAD
        return truth

    def held(cells: Cells, lookup: Lookup) -> Truth:
        kind, runs, whole_field, other_spelling = lookup
        if len(runs) == 1:
            truth = holds(cells, kind, runs[0])
        else:
            truth = bool(runs) and all_of(holds(cells, kind, run) for run in runs)
        if whole_field:
            return any_of((truth, holds(cells, kind, whole_field)))
        return SPELLING if truth is False and other_spelling and holds(cells, kind, other_spelling) is True else truth

    def run(ctx: EvalContext) -> Any:
        lookup = lookup_of(value_of(ctx))
        if isinstance(lookup, Unknown):
            return name(lookup)
        truth = held(ctx.run_cells(), lookup) if lookup.kind in indexes else WRONG_TYPE
        return name(truth) if type(truth) is Unknown else truth

    return run


class _Index(NamedTuple):
    name: str  # Of the index.
    kinds: Sequence[str]
    sources: Sequence[ResultSource]


class OriginIndexer(NamedTuple):
    """Notes the events of one kind and tool."""

    sent_kinds: Sequence[str]
    reports: Sequence[_Index]

    def note(self, ctx: EvalContext, changes: Changes) -> None:
        """What `redact` masks is left out, since a short secret can be guessed from its digest."""
        event, arguments = (ctx.masked or ctx).sent, ctx.sent.get("arguments") if self.sent_kinds else None
        has_sent = type(arguments) is Unknown or arguments
        if not has_sent and not self.reports:
            return
        scope = ctx.scope
        draft = Draft(ctx.cells(scope), changes.get(scope, {}))
        step = draft.get(_STEP) or 0
        if has_sent:
            step = self._note_sent(draft, arguments, event["arguments"], step)
        if self.reports and ctx.sent.get("failed") is not True:
            is_read = Unknown not in map(type, map(ctx.fields.get, _REPORT_KEYS))
            for name, kinds, sources in self.reports:
                taken = _taken(event, sources) if is_read else Taken.empty()
                for kind in kinds:
                    entries, whole = entries_of(kind, taken)
                    if entries or not (whole and is_read):
                        index.add(draft, f"{name}:{kind}", entries, step, whole=whole and is_read)
        if draft.changes:
            changes[scope] = draft.changes

    def _note_sent(self, draft: Draft, arguments: Any, masked: Any, step: int) -> int:
        is_read = type(arguments) is not Unknown
        taken, changes = sent_in(masked) if is_read else Taken.empty(), False
        for kind in self.sent_kinds:
            entries, whole = entries_of(kind, taken)
            if is_read and masked is not arguments and masked != arguments:
                whole &= entries == entries_of(kind, sent_in(arguments))[0]
            if entries or not (whole and is_read):
                changes |= index.add(draft, f"{_SENT}:{kind}", entries, step + 1, whole=whole and is_read)
        if changes:
            draft.changes[_STEP] = step + 1
        return step + changes


def _taken(event: Mapping[str, Any], sources: Sequence[ResultSource]) -> Taken:
    taken = Taken.empty()
    for _, _, path, narrowing in sources:
        taken.add(event.get("result"), path, narrowing)
        if not path and not narrowing:
            taken.add(event.get("content"))
    return taken


class OriginIndexers:
    """Finds the indexer for a kind of event and a tool."""

    def __init__(self, nodes: Sequence[Node]) -> None:
        origins = {OriginUse.of(node.value) for node in nodes if node.op == "from"}
        self._input_kinds = sorted({kind for origin in origins if origin.has_input for kind in origin.kinds})
        self._sent_kinds = sorted({kind for origin in origins if origin.results for kind in origin.kinds})
        self._kinds: defaultdict[str, set[str]] = defaultdict(set)
        self._sources: dict[str, Sequence[ResultSource]] = {}
        for origin in origins:
            self._kinds[_results_index(origin)].update(origin.kinds)
            self._sources[_results_index(origin)] = origin.results
        self.globs = {source.tools for origin in origins for source in origin.results if source.by == "glob"}

    def indexes(self) -> list[str]:
        """The name of each index that is noted."""
        of_results = {name: kinds for name, kinds in self._kinds.items() if self._sources[name]}
        kinds_by_name = {_INPUT: self._input_kinds, _SENT: self._sent_kinds, **of_results}
        return sorted(f"{name}:{kind}" for name, kinds in kinds_by_name.items() for kind in kinds)

    def find(self, kind: str, tool: str | Unknown | None, effects: Sequence[str] | None) -> OriginIndexer | None:
        """`effects` is `None` for a tool that is not listed."""
        if kind == "input" and self._input_kinds:
            return OriginIndexer((), [_Index(_INPUT, self._input_kinds, [ResultSource("kind", "", (), "")])])
        if kind == "tool_call" and self._sent_kinds:
            return OriginIndexer(self._sent_kinds, ())
        reports = []
        for name, sources in sorted(self._sources.items()) if kind == "context" else ():
            # Of a tool that is not listed no effect is known, so none makes its result count.
            selected = [
                source._replace(by="", tools="")
                for source in sources
                if isinstance(tool, Unknown) or fits(source.target, kind, tool, effects or ())
            ]
            if selected:
                reports.append(_Index(name, sorted(self._kinds[name]), sorted(set(selected))))
        return OriginIndexer(self._sent_kinds, reports) if reports else None
