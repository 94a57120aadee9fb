"""The calls of a trace, each pieced together from its tool span and from the messages that repeat it."""

from collections import defaultdict, deque
from typing import NamedTuple

from remit.logs.steps import Answer, CallStep, Step, canonical, is_unique


class Moment(NamedTuple):
    time_ns: int | None
    file: str
    line: int
    span: str


def is_item_id(call_id: str) -> bool:
    """The Responses API gives a call two ids, and recorders differ in which one they keep. Answers name the other."""
    return call_id.startswith("fc_")


class TracedCall:
    """One call and its answer."""

    def __init__(self, call: CallStep, called: Moment) -> None:
        self.call = call
        self.called = called
        self.answer: Answer | None = None
        self.answered = called
        self.has_span = False


class CallMatcher:
    """Matches the calls in messages with their answers and tool spans: by id, or by name where an id is missing."""

    def __init__(self) -> None:
        self.all: list[TracedCall] = []
        self._unanswered: dict[str, deque[TracedCall]] = defaultdict(deque)
        self._unmatched: dict[tuple[str, ...], deque[TracedCall]] = defaultdict(deque)
        self._by_item_id: deque[TracedCall] = deque()
        self._ran: dict[tuple[str, str], TracedCall] = {}
        self.orphans: dict[str, tuple[Moment, Answer]] = {}
        """Answers whose call no message showed. A tool span may yet."""

    def add_step(self, step: Step, moment: Moment) -> bool:
        """Whether this step of a message was taken, as a call or as the answer to one."""
        if isinstance(step, CallStep):
            traced = TracedCall(step, moment)
            self.all.append(traced)
            self._unanswered[step.id or step.tool].append(traced)
            if is_item_id(step.id):
                self._by_item_id.append(traced)
            for key in (
                (step.id,),
                ("", canonical(step.arguments)),
                ("", ""),
                ("item" if is_item_id(step.id) else "call", canonical(step.arguments)),
            ):
                self._unmatched[step.tool, *key].append(traced)
            return True
        while self._by_item_id and self._by_item_id[0].answer:
            self._by_item_id.popleft()
        if isinstance(step, Answer) and (
            waiting := self._unanswered[step.id] or self._unanswered[step.tool or ""] or self._by_item_id
        ):
            traced = waiting.popleft()
            traced.answer, traced.answered = step, moment
            return True
        if isinstance(step, Answer) and step.id and step.id not in self.orphans:
            self.orphans[step.id] = moment, step
            return True
        return False

    def add_span(self, call: CallStep, start: Moment, answer: Answer | None, end: Moment) -> None:
        traced = self._ran.get((call.tool, call.id)) or self._match(call)
        if traced is None:
            traced = TracedCall(call, start)
            self.all.append(traced)
        if is_unique(call.id):
            self._ran[call.tool, call.id] = traced  # Two layers of instrumentation may each give it a span.
        if not call.problem:
            traced.call = call._replace(id=call.id or traced.call.id)
        if call.id in self.orphans:
            traced.answer = self.orphans.pop(call.id)[1]
        if answer is None:
            return  # The span of its approved run may follow.
        if answer.value is None and traced.answer:
            answer = traced.answer._replace(failed=answer.failed or traced.answer.failed)
        traced.called, traced.answer, traced.answered, traced.has_span = start, answer, end, True

    def _match(self, call: CallStep) -> TracedCall | None:
        other_kind = "call" if is_item_id(call.id) else "item"
        keys = (
            [(call.id,), ("",), (other_kind, canonical(call.arguments))]
            if call.id
            else [("", canonical(call.arguments)), ("", "")]
        )
        for key in keys:
            waiting = self._unmatched[call.tool, *key]
            while waiting:
                if not (traced := waiting.popleft()).has_span:
                    return traced
        return None
