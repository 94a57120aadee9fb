"""OpenTelemetry traces. A conversation is a run; where none is named, a trace is.

Spans are saved as they end, in no useful order, so a file's steps are gathered and then sorted by time.
One call may show in its tool span, in the model's output and in every later input. It gives one event, and what its
own span did not record is taken from the messages.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from remit.logs.entry import Entry
from remit.logs.otel.conventions import conversation_of, is_tool_span, read_model_span, read_tool_span
from remit.logs.otel.spans import Span, find_spans
from remit.logs.otel.uses import Moment, Uses
from remit.logs.records import Record
from remit.logs.steps import Answer, Call, Run, Step, Text, is_unique, spelling

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class _Gathered(NamedTuple):
    """What is kept of a span. For a tool span, `sent` is its call and `received` its answer."""

    start: Moment
    end: Moment
    trace: str
    conversation: str
    is_tool: bool
    sent: list[Step]
    received: list[Step]


class OtelReader:
    def __init__(self) -> None:
        self._spans: set[tuple[str, str, int | None]] = set()
        self._conversations: dict[str, _Conversation] = {}

    def read(self, records: Iterable[Record], file: str) -> Iterator[Entry]:
        gathered: list[_Gathered] = []
        names: dict[str, str] = {}
        for record in records:
            if record.problem:
                yield Entry(file, record.line, None, record.problem)
                continue
            try:
                spans = list(find_spans(record.value))
            except RecursionError:
                yield Entry(file, record.line, None, "it is nested too deeply")
                continue
            if None in spans:
                yield Entry(file, record.line, None, "this holds something that is not a span or an export of spans")
            for span in filter(None, spans):
                if name := conversation_of(span):
                    names.setdefault(span.trace, name)
                if kept := self._gather(span, record.line):
                    gathered.append(kept)
        by_run: dict[str, list[_Gathered]] = defaultdict(list)
        for kept in sorted(gathered, key=lambda kept: kept.start.time_ns or 0):
            by_run[kept.conversation or names.get(kept.trace) or kept.trace or file].append(kept)
        timeline = []
        for name, of_run in by_run.items():
            conversation = self._conversations.setdefault(name, _Conversation(name))
            timeline += [(moment, step, conversation) for moment, step in conversation.steps(of_run)]
        timeline.sort(key=lambda item: item[0].time_ns or 0)
        for moment, step, conversation in timeline:
            yield conversation.entry(file, moment, step)

    def _gather(self, span: Span, line: int) -> _Gathered | None:
        is_tool = is_tool_span(span)
        sent: list[Step]
        received: list[Step]
        if is_tool:
            call, answer = read_tool_span(span)
            sent, received = [call], [answer]
        else:
            sent, received = read_model_span(span)
        key = (span.trace, span.id, span.start_ns)
        # An exporter that gets no reply sends its batch again.
        if not (sent or received) or (span.id and key in self._spans):
            return None
        self._spans.add(key)
        name = hashlib.blake2s(ascii(key).encode(), digest_size=4).hexdigest()
        start, end = Moment(span.start_ns, line, name), Moment(span.end_ns, line, name)
        return _Gathered(start, end, span.trace, conversation_of(span), is_tool, sent, received)


class _Conversation:
    def __init__(self, name: str) -> None:
        self._run = Run(name)
        self._told: Counter[int] = Counter()
        self._numbers: Counter[str] = Counter()
        self._calls: set[str] = set()

    def entry(self, file: str, moment: Moment, step: Step) -> Entry:
        entry = self._run.entry(file, moment.line, step, _rfc3339(moment.time_ns))
        if entry.event is not None:
            # By span, since a conversation may be spread over files that are read one at a time.
            self._numbers[moment.span] += 1
            entry.event["event_id"] = f"{self._run.id}:{moment.span}:{self._numbers[moment.span]}"
        return entry

    def steps(self, spans: list[_Gathered]) -> list[tuple[Moment, Step]]:
        steps: list[tuple[Moment, Step]] = []
        uses = Uses()
        for span in spans:
            if not span.is_tool:
                for moment, step in self._news(span):
                    if not uses.told(step, moment):
                        steps.append((moment, step))
        for span in spans:
            match span:
                case _Gathered(is_tool=True, sent=[Call() as call], received=[Answer() as answer]):
                    uses.ran(call, span.start, answer, span.end)
                case _Gathered(is_tool=True, sent=[unreadable]):
                    steps.append((span.start, unreadable))
        earlier = self._calls.intersection([*uses.strays, *(use.call.id for use in uses.all)])
        steps += [stray for call_id, stray in uses.strays.items() if call_id not in earlier]
        for number, use in enumerate(uses.all):
            if use.call.id in earlier:
                continue
            if is_unique(use.call.id):
                self._calls.add(use.call.id)
            pair = f"{use.called.span}:{number}"
            steps.append((use.called, use.call._replace(id=pair)))
            if use.answer:
                answered = max(use.answered, use.called, key=lambda moment: moment.time_ns or 0)
                steps.append((answered, use.answer._replace(id=pair)))
        return steps

    def _news(self, span: _Gathered) -> Iterator[tuple[Moment, Step]]:
        """The steps of a model's span that no earlier span told of."""
        here: Counter[int] = Counter()
        for moment, steps in ((span.start, span.sent), (span.end, span.received)):
            for step in steps:
                key = _key(step)
                here[key] += 1
                # Without a unique id, a call in an output that looks like an earlier one is still another call.
                anew = steps is span.received and isinstance(step, Call) and not is_unique(step.id) and not span.sent
                if anew or here[key] > self._told[key]:
                    self._told[key] += 1
                    yield moment, step


def _key(step: Step) -> int:
    match step:
        case Call():
            return hash((step.id, step.tool, "" if is_unique(step.id) else spelling(step.arguments)))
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
