"""The calls of a trace, each pieced together from its tool span and from the messages that repeat it."""

from collections import defaultdict, deque
from typing import NamedTuple

from remit.logs.steps import Answer, Call, Step, is_unique, spelling


class Moment(NamedTuple):
    time_ns: int | None
    line: int
    span: str


class Use:
    """One call and its answer, pieced together."""

    def __init__(self, call: Call, called: Moment) -> None:
        self.call = call
        self.called = called
        self.answer: Answer | None = None
        self.answered = called
        self.has_span = False


class Uses:
    """Matches the calls in messages with their answers and tool spans: by id, or by name where an id is missing."""

    def __init__(self) -> None:
        self.all: list[Use] = []
        self._unanswered: dict[str, deque[Use]] = defaultdict(deque)
        self._unmatched: dict[tuple[str, ...], deque[Use]] = defaultdict(deque)
        self._ran: dict[tuple[str, str], Use] = {}
        self.strays: dict[str, tuple[Moment, Answer]] = {}
        """Answers whose call no message showed. A tool span may yet."""

    def told(self, step: Step, moment: Moment) -> bool:
        """Takes a message's step, if it is a call or the answer to one."""
        if isinstance(step, Call):
            use = Use(step, moment)
            self.all.append(use)
            self._unanswered[step.id or step.tool].append(use)
            for key in ((step.id,), ("", spelling(step.arguments)), ("", "")):
                self._unmatched[step.tool, *key].append(use)
            return True
        if isinstance(step, Answer) and (waiting := self._unanswered[step.id] or self._unanswered[step.tool or ""]):
            use = waiting.popleft()
            use.answer, use.answered = step, moment
            return True
        if isinstance(step, Answer) and step.id and step.id not in self.strays:
            self.strays[step.id] = moment, step
            return True
        return False

    def ran(self, call: Call, start: Moment, answer: Answer, end: Moment) -> None:
        use = self._ran.get((call.tool, call.id)) or self._match(call)
        if use is None:
            use = Use(call, start)
            self.all.append(use)
        if is_unique(call.id):
            self._ran[call.tool, call.id] = use  # Two layers of instrumentation may each give it a span.
        if not call.problem:
            use.call = call._replace(id=call.id or use.call.id)
        if call.id in self.strays:
            use.answer = self.strays.pop(call.id)[1]
        if answer.value is None and use.answer:
            answer = use.answer._replace(failed=answer.failed or use.answer.failed)
        use.called, use.answer, use.answered, use.has_span = start, answer, end, True

    def _match(self, call: Call) -> Use | None:
        keys = [(call.id,), ("",)] if call.id else [("", spelling(call.arguments)), ("", "")]
        for key in keys:
            waiting = self._unmatched[call.tool, *key]
            while waiting:
                if not (use := waiting.popleft()).has_span:
                    return use
        return None
