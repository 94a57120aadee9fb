"""OpenTelemetry traces. A conversation is a run; where none is named, a trace is.

Spans are saved as they end, in no useful order, so the steps of all files are gathered and then sorted by time.
One call may show in its tool span, in the model's output and in every later input. It gives one event, and what its
own span did not record is taken from the messages.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from remit.answers import SHORTEST_ECHO
from remit.logs.entry import Entry
from remit.logs.otel.calls import CallMatcher, Moment, is_item_id
from remit.logs.otel.conventions import conversation_of, is_agent_span, is_tool_span, read_model_span, read_tool_span
from remit.logs.otel.spans import Span, find_spans
from remit.logs.records import Record
from remit.logs.steps import (
    AGENT_SOURCE,
    Answer,
    CallStep,
    RunBuilder,
    Step,
    Text,
    Unreadable,
    canonical,
    is_unique,
    split_input,
)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Node(NamedTuple):
    """What is kept of a span. For a tool span, `sent` is its call and `received` its answer."""

    start: Moment
    end: Moment
    trace: str
    parent: str
    conversation: str
    is_tool: bool
    is_agent: bool
    sent: list[Step]
    received: list[Step]


class _Ancestry(NamedTuple):
    """What a span runs within."""

    tool: _Node | None = None
    agents: int = 0


def read_traces(records: Iterable[Record]) -> Iterator[Entry]:
    nodes: dict[object, _Node] = {}  # An exporter that gets no reply sends its batch again.
    by_id: dict[tuple[str, str], _Node] = {}
    for file, line, value, problem, *_ in records:
        try:
            spans = [] if problem else list(find_spans(value))
        except RecursionError:
            spans, problem = [], "it is nested too deeply"
        if problem or None in spans:
            yield Entry(file, line, None, problem or "this holds something that is not a span or an export of spans")
        for span in filter(None, spans):
            key = (span.trace, span.id, span.start_ns) if span.id else len(nodes)
            if key not in nodes:
                nodes[key] = by_id[span.trace, span.id] = _node(span, file, line)

    names = {node.trace: node.conversation for node in reversed(nodes.values()) if node.conversation}
    known: dict[tuple[str, str], _Ancestry] = {}
    by_run: dict[str, list[tuple[_Node, _Ancestry]]] = defaultdict(list)
    for node in sorted(nodes.values(), key=lambda node: node.start.time_ns or 0):
        if node.sent or node.received:
            name = node.conversation or names.get(node.trace) or node.trace or node.start.file
            by_run[name].append((node, _ancestry(node, by_id, known)))
    timeline = []
    for name, of_run in by_run.items():
        conversation = _Conversation(name)
        timeline += [(moment, step, conversation) for moment, step in conversation.steps(of_run)]
    timeline.sort(key=lambda item: item[0].time_ns or 0)
    for moment, step, conversation in timeline:
        yield conversation.entry(moment, step)


def _node(span: Span, file: str, line: int) -> _Node:
    sent: list[Step]
    received: list[Step]
    if is_tool := is_tool_span(span):
        call, answer = read_tool_span(span)
        sent, received = [call], [answer] if answer else []
    else:
        sent, received = read_model_span(span)
    name = hashlib.blake2s(ascii((span.trace, span.id, span.start_ns)).encode(), digest_size=4).hexdigest()
    start, end = Moment(span.start_ns, file, line, name), Moment(span.end_ns, file, line, name)
    return _Node(
        start, end, span.trace, span.parent, conversation_of(span), is_tool, is_agent_span(span), sent, received
    )


def _ancestry(node: _Node, by_id: dict[tuple[str, str], _Node], known: dict[tuple[str, str], _Ancestry]) -> _Ancestry:
    """`known` caches the answer for the children of each span."""
    path = []
    while (key := (node.trace, node.parent)) not in known and node.parent and key in by_id:
        known[key] = _Ancestry()  # Ends the walk if the parents form a circle.
        path.append(key)
        node = by_id[key]
    found = known.get(key, _Ancestry())
    for key in reversed(path):
        node = by_id[key]
        found = known[key] = _Ancestry(node if node.is_tool else found.tool, found.agents + node.is_agent)
    return found


class _Conversation:
    def __init__(self, name: str) -> None:
        self._run = RunBuilder(name)
        self._seen: Counter[int] = Counter()
        self._numbers: Counter[str] = Counter()
        self._ids_by_call: dict[int, list[str]] = defaultdict(list)
        self._aliases: dict[str, str] = {}

    def entry(self, moment: Moment, step: Step) -> Entry:
        entry = self._run.entry(moment.file, moment.line, step, _rfc3339(moment.time_ns))
        if entry.event is not None:
            # By span, so that the id stays the same whichever of a conversation's files are read.
            self._numbers[moment.span] += 1
            entry.event["event_id"] = f"{self._run.id}:{moment.span}:{self._numbers[moment.span]}"
        return entry

    def steps(self, spans: list[tuple[_Node, _Ancestry]]) -> list[tuple[Moment, Step]]:
        steps: list[tuple[Moment, Step]] = []
        calls = CallMatcher()
        prompted: set[str] = set()  # Traces in which the user's prompt has been seen.
        said: set[str] = set()
        for span, within in spans:
            # An agent that a tool or another agent runs is prompted by a model, unless it was handed the user's words.
            is_delegated = within.tool or (within.agents + span.is_agent > 1 and span.trace in prompted)
            for moment, step in () if span.is_tool else self._new_steps(span):
                if isinstance(step, Text) and step.kind == "input":
                    prompted.add(span.trace)
                    is_passed_on = len(step.content) >= SHORTEST_ECHO and step.content in said
                    step = Text("context", step.content, AGENT_SOURCE) if is_delegated or is_passed_on else step
                elif isinstance(step, Text) and step.kind == "output":
                    said.add(step.content)
                if not calls.add_step(step, moment):
                    steps += [(moment, each) for each in split_input(step, AGENT_SOURCE)]
        for span, within in spans:
            match span:
                case _Node(is_tool=True, sent=[CallStep() as call]) if not _repeats(call, within.tool):
                    answer = next((step for step in span.received if isinstance(step, Answer)), None)
                    calls.add_span(call._replace(id=self._aliases.get(call.id, call.id)), span.start, answer, span.end)
                case _Node(is_tool=True, sent=[Unreadable() as unreadable]):
                    steps.append((span.start, unreadable))
        steps += calls.orphans.values()
        for number, traced in enumerate(calls.all):
            pair = f"{traced.called.span}:{number}"
            steps.append((traced.called, traced.call._replace(id=pair)))
            if traced.answer:
                answered = max(traced.answered, traced.called, key=lambda moment: moment.time_ns or 0)
                steps.append((answered, traced.answer._replace(id=pair)))
        return steps

    def _new_steps(self, span: _Node) -> Iterator[tuple[Moment, Step]]:
        """The steps of a model's span that no earlier span held."""
        here: Counter[int] = Counter()
        for moment, steps in ((span.start, span.sent), (span.end, span.received)):
            for step in steps:
                step = self._with_first_id(step, is_history=steps is span.sent)
                key = _key(step)
                here[key] += 1
                # Without a unique id, a call in an output that looks like an earlier one is still another call.
                anew = (
                    steps is span.received and isinstance(step, CallStep) and not is_unique(step.id) and not span.sent
                )
                if anew or here[key] > self._seen[key]:
                    self._seen[key] += 1
                    yield moment, step

    def _with_first_id(self, step: Step, *, is_history: bool) -> Step:
        """Gives a call that the history repeats under its other id, and its answer, the id that came first."""
        if isinstance(step, CallStep) and step.id not in self._aliases:
            ids = self._ids_by_call[hash((step.tool, canonical(step.arguments)))]
            if is_history and ids and is_item_id(ids[0]) != is_item_id(step.id):
                self._aliases[step.id] = ids.pop(0)
            else:
                self._aliases[step.id] = step.id
                ids.append(step.id)
        return step._replace(id=self._aliases.get(step.id, step.id)) if isinstance(step, CallStep | Answer) else step


def _repeats(call: CallStep, outer: _Node | None) -> bool:
    """Whether a second layer of instrumentation recorded the call within the first one's span."""
    match outer:
        case _Node(sent=[CallStep(tool=call.tool, arguments=call.arguments)]):
            return True
    return False


def _key(step: Step) -> int:
    match step:
        case CallStep():
            return hash((step.id, step.tool, "" if is_unique(step.id) else canonical(step.arguments)))
        case Answer():
            return hash((step.id or step.tool, "answer"))
        case Text():
            return hash((step.kind, step.content.strip()))
    return hash(step)


def _rfc3339(time_ns: int | None) -> str | None:
    if time_ns is None or not 0 <= time_ns < 10**20:
        return None
    seconds, fraction = divmod(time_ns, 10**9)
    return f"{_EPOCH + timedelta(seconds=seconds):%Y-%m-%dT%H:%M:%S}.{fraction:09}".rstrip("0").rstrip(".") + "Z"
