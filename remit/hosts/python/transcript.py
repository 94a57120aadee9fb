"""Screen a request just before it goes to the model: every text in it, however it got there.

A framework sends the whole history on every step, and a caller may send back originals that were masked before. So
each text is masked every time, and reported only the first time. Whether it is the first is known from a cache in this
process or else from the gate, where its event id is a digest of its masked form, so that no id gives a secret away.
"""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Sequence
from contextvars import ContextVar
from copy import deepcopy
from functools import cached_property, partial
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Protocol

from remit.answers import SHORTEST_ECHO, Slot, as_text, string_slots
from remit.errors import InputError
from remit.gate import Status
from remit.gate.errors import NotFound
from remit.hosts.conversation import Conversation, DecidedCall, failure
from remit.hosts.screening import Screened, screen, withhold
from remit.masking import mask_secrets
from remit_engine import Action, Decision, EngineRule, Finding, Redact, digest

if TYPE_CHECKING:
    from remit.hosts.gates import HostGate, HostRecord

UNKNOWN_PART = "Remit withheld a part of a kind that it cannot read."

# The `source` of text that no tool returned.
AGENT = "agent"  # What an agent that a tool started is told.
ATTACHMENT = "attachment"
HISTORY = "history"  # What the model said earlier, or something else put among the messages.
INSTRUCTIONS = "instructions"

IN_TOOL = ContextVar("remit_in_tool", default=False)
"""Whether a guarded tool is running. What it tells an agent, under any guard, a model wrote and no person typed."""

_CACHE_CHARACTERS = 20_000_000
_ENTRY_CHARACTERS = 200
_UNCHANGED = Screened(None)
_LOCKS = [threading.Lock() for _ in range(64)]


class Parts(Protocol):
    """A message's content, as slots that can be masked in place."""

    prose: list[Slot]
    attachments: list[list[Slot]]
    unknown: list[int]

    @property
    def slots(self) -> list[Slot]: ...
    def withhold_unknown(self, notice: str) -> None: ...


class SeenTexts:
    """A cache of how texts were screened. It drops those that were used longest ago."""

    def __init__(self) -> None:
        self._entries: OrderedDict[bytes, tuple[Screened, int]] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, key: bytes) -> Screened | None:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def put(self, key: bytes, screened: Screened) -> None:
        size = _ENTRY_CHARACTERS + (len(screened.value) if screened.changed else 0)
        with self._lock:
            self._size += size - self._entries.pop(key, (None, 0))[1]
            self._entries[key] = screened if screened.changed or screened.note else _UNCHANGED, size
            while self._size > _CACHE_CHARACTERS:
                self._size -= self._entries.popitem(last=False)[1][1]


def may_change(gate: HostGate, kinds: Collection[str]) -> bool:
    """Whether some rule could mask or withhold a report of one of these kinds."""
    try:
        return not gate.observes and any(
            isinstance(clause, Redact)
            or {clause.action, getattr(clause, "if_unknown", None)} & {Action.DENY, Action.ASK}
            for rule in gate.policy.plan.rules
            if any(target.kind in kinds for target in rule.targets)
            for clause in rule.clauses
        )
    except InputError:  # The server cannot be reached.
        return True


class Transcript:
    """Each method masks its slots in place, and tells whether they were changed or withheld.

    `new` says that the host knows a message to have just arrived, so that saying the same thing twice counts twice.
    """

    def __init__(self, run: Conversation, seen: SeenTexts) -> None:
        self.run, self._seen = run, seen

    @cached_property
    def _scope(self) -> str:
        """What the way that a text is screened depends on, besides the text. A server's rules may change."""
        try:
            return repr((self.run.id, self.run.gate.policy.digest, self.run.gate.observes))
        except InputError:
            return repr(self.run.id)

    def user(
        self, parts: Parts, *, new: bool = False, added: bool = False, after: Sequence[tuple[str, Any]] = ()
    ) -> Screened:
        """A message in the user's role. If a tool or other code may have `added` it, it is not trusted as `input`.

        Then it must also meet the rules on the results of the calls that it comes `after`, each a tool and arguments.
        """

        def read(source: str, text: str) -> Screened:
            screened = self._once("context", {"content": text, "source": source}, new=new)
            for tool, arguments in after if added else ():
                screened = _then(screened, text, partial(self.recheck_result, tool, arguments))
            # What the user may not type they may not attach, and nobody may say for them.
            return _then(screened, text, partial(self._recheck_text, "input"))

        def report(text: str) -> Screened:
            if text.startswith("Remit withheld ") and not new:
                return self._recheck_as(("input", "context"), text)
            if IN_TOOL.get():
                return self._once("context", {"content": text, "source": AGENT}, new=new)
            if new and len(text) >= SHORTEST_ECHO and self._seen.get(self._key("assistant", text)) is not None:
                return read(HISTORY, text)  # The program has made one agent's answer the next one's prompt.
            as_typed, as_read = {"content": text}, {"content": text, "source": HISTORY}
            # Whichever it was when the run first had it, it stays.
            if new or (self._was_reported("input", as_typed) if added else not self._was_reported("context", as_read)):
                return self._once("input", as_typed, new=new)
            return read(HISTORY, text)

        said = self._screen(parts.prose, "user", report, fresh=new)
        if said.withheld:
            return said
        attach = partial(read, ATTACHMENT)
        attached = [self._screen(slots, ATTACHMENT, attach, fresh=new).changed for slots in parts.attachments]
        return self._with_rest(parts, said, any(attached))

    def assistant(self, parts: Parts) -> Screened:
        """What the model is said to have answered earlier, or is to go on from."""
        said = self._screen(parts.prose, "assistant", partial(self._recheck_as, ("output", "context")))
        return self._with_rest(parts, said, self.history_apart(parts.attachments))

    def history(self, slots: Sequence[Slot]) -> Screened:
        """Other text that has been in the conversation, such as a summary or what a provider's own tool found."""
        return self._screen(slots, HISTORY, partial(self._recheck_text, "context"))

    def history_apart(self, texts: Sequence[Sequence[Slot]]) -> bool:
        """Screen each of these by itself, and give whether any changed."""
        changed = False
        for slots in texts:
            changed |= self.history(slots).changed
        return changed

    def system(self, parts: Parts, *, leading: bool) -> Screened:
        """The `leading` instructions are the program's own, and may quote what they forbid, so they are only masked."""

        def check(text: str) -> Screened:
            return self._recheck("context", {"content": text, "source": INSTRUCTIONS}, may_withhold=not leading)

        return self._with_rest(parts, self._screen(parts.slots, ("system", leading), check))

    def output(self, parts: Parts) -> Screened:
        """Report what the model has just said. Only its text changes, even if that is withheld."""
        said = self._screen(parts.prose, "assistant", lambda text: self.run.text("output", text), fresh=True)
        cited = [
            self._screen(slots, "cited", partial(self._recheck_text, "output")).changed for slots in parts.attachments
        ]
        return said._replace(changed=said.changed or any(cited))

    def final(self, parts: Parts) -> Screened:
        """Report a tool's answer that the user gets as the agent's."""
        return self._screen(parts.slots, "final", partial(self.run.text, "output"), fresh=True)

    def finish(self, call: DecidedCall, call_id: str, parts: Parts, *, failed: bool = False) -> Screened:
        """Report the answer of a call that has just run. `call_id` is the model's."""
        # An approver's note is for the model alone, so `result` adds it, and must not find this in the cache.
        slots, role = parts.slots, ("noted" if call.note else "result", call_id, call.tool)
        if _text_of(slots):
            said = self._screen(slots, role, lambda text: self.run.finish(call, text, failed=failed), fresh=True)
        else:
            said = self.run.finish(call, None, failed=failed)
        return said if said.withheld else self._with_rest(parts, said)

    def passed_on_as_user(self, parts: Parts) -> None:
        """This part of a tool's answer, which has been screened, will be sent in the user's role."""
        for role, slots in (("user", parts.prose), *((ATTACHMENT, slots) for slots in parts.attachments)):
            self._seen.put(self._key(role, _text_of(slots)), _UNCHANGED)

    def result(self, parts: Parts, call_id: str, tool: str | None, arguments: Any, *, failed: bool = False) -> Screened:
        """A tool's answer in a request. It is reported now unless that was done when the call ended."""
        source, arguments = tool or HISTORY, arguments if isinstance(arguments, dict) else None

        def check(text: str) -> Screened:
            call = self.run.proposed(call_id)
            if call is not None and call.tool == tool:
                if call.waits:
                    self.run.reject(call)  # The host has an answer, so the person said no.
                if call.is_open:
                    return self.run.finish(call._replace(arguments=arguments), text, failed=failed)
                rechecked = self.recheck_result(source, arguments, text, failed=failed)
                return self._noted(rechecked, call) if call.status == Status.CONSUMED else rechecked
            fields = self.run.answer_fields(source, text, failed=failed)
            return self._once("context", {**fields, "source": source, "arguments": arguments}, call_id=call_id)

        said = self._screen(parts.slots, ("result", call_id, tool), check)
        if said.note and not said.withheld:
            holder, key = parts.slots[0]
            if said.note not in holder[key]:
                holder[key] += f"\n{said.note}"
                said = said._replace(changed=True)
        return said if said.withheld else self._with_rest(parts, said)

    def _noted(self, screened: Screened, call: DecidedCall) -> Screened:
        note = self._recheck_text("context", call.note) if call.note else _UNCHANGED
        return screened._replace(note=note.value if note.changed else call.note)

    def frameworks_reply(self, parts: Parts, call_id: str) -> Screened | None:
        """A framework's own answer to a call that ran no tool, which is no result. `None` if a tool did run."""
        role = "reply", call_id
        if self._seen.get(self._key(role, _text_of(parts.slots))) is None and self.run.proposed(call_id) is not None:
            return None
        return self._screen(parts.slots, role, partial(self._recheck_as, ("output", "context")))

    def arguments(self, call_id: str, arguments: Any) -> Any:
        """Those of a call in the history, masked unless the model wrote them in this run. A masked one is a copy."""
        key = self._key(("call", call_id), repr(arguments))
        if self._seen.get(key) is None:
            copy = [deepcopy(arguments)]
            if self.run.proposed(call_id) is None and self.history_apart([[slot] for slot in string_slots(copy)]):
                return copy[0]
            self._seen.put(key, _UNCHANGED)
        return arguments

    def unguarded_result(self, tool: str, result: Any, call_id: str | None = None) -> None:
        """Report what a tool that Remit does not decide, such as a provider's search, gave the model, for its marks.

        If Remit did decide the call of `call_id`, it has had the result already.
        """
        text = _text_of(list(string_slots([result])))
        if self._seen.get(key := self._key(("unguarded", tool, call_id), text)) is None:
            if (call := self.run.proposed(call_id) if call_id else None) is None:
                self._once("context", {"content": text, "source": tool})
            elif call.waits:
                self.run.reject(call)  # The host has an answer, so the person said no.
            self._seen.put(key, _UNCHANGED)

    def recheck_result(self, tool: str, arguments: Any, text: str, *, failed: bool = False) -> Screened:
        """Another form of a result that was reported, such as the text that a framework made of it."""
        fields = self.run.answer_fields(tool, text, failed=failed)
        if not isinstance(fields.get("result"), dict | list):
            fields = {"content": text, "failed": failed}
        return self._recheck("context", {**fields, "source": tool, "arguments": arguments})

    def _with_rest(self, parts: Parts, said: Screened, changed: bool = False) -> Screened:
        if parts.unknown and may_change(self.run.gate, ("input", "context", "output")):
            parts.withhold_unknown(UNKNOWN_PART)
            changed = True
        return said._replace(changed=True) if changed else said

    def _screen(
        self, slots: Sequence[Slot], role: object, check: Callable[[str], Screened], *, fresh: bool = False
    ) -> Screened:
        """The slots' text is screened as a whole, so that a rule can find what spans them."""
        if not (text := _text_of(slots)):
            return _UNCHANGED
        key = self._key(role, text)
        screened = None if fresh else self._seen.get(key)
        if screened is None:
            screened = check(text)
            if not any(finding.rule == EngineRule.ERROR for finding in screened.findings):  # A failure may pass.
                self._seen.put(key, screened)
        if screened.changed:
            filled = [(holder, key) for holder, key in slots if holder[key]]
            pieces = screened.split([holder[key] for holder, key in filled])
            for (holder, at), piece in zip(filled, pieces, strict=True):
                holder[at] = piece
            self._seen.put(self._key(role, _text_of(filled)), _UNCHANGED)
        return screened

    def _key(self, role: object, text: str) -> bytes:
        return blake2b(f"{self._scope}{role!r}{text}".encode(errors="surrogatepass"), digest_size=16).digest()

    def _once(self, kind: str, fields: dict[str, Any], *, new: bool = False, call_id: str = "") -> Screened:
        """Report this unless the run has had it; then it keeps the verdict that it got."""
        try:
            event_id, now = self._identify(kind, fields, call_id)
            with _LOCKS[hash(event_id) % len(_LOCKS)]:  # Of two reports under one id, the second would be refused.
                first = self._find(event_id)
                if first is not None and not new:
                    screened = screen(kind, fields, first.status, first.decision.replace(redactions=now.redactions))
                else:
                    screened = self.run.report(kind, fields, event_id if first is None else None)
        except Exception as error:
            self.run.lose()
            return withhold(kind, [failure(error)])
        return _as_text(screened, _text_field(fields))

    def _was_reported(self, kind: str, fields: dict[str, Any]) -> bool:
        try:
            return self._find(self._identify(kind, fields)[0]) is not None
        except Exception:  # The report that follows will fail too, and say so.
            return False

    def _identify(self, kind: str, fields: dict[str, Any], call_id: str = "") -> tuple[str, Decision]:
        """A report's event id, and the decision that it would get now."""
        name, now = _text_field(fields), self.run.gate.preview(self.run.event(kind, fields))
        places = [place for place in now.redactions if place.path.split("/")[1] == name]
        masked, _ = mask_secrets({name: fields[name]}, places)
        return digest(ascii((self.run.id, kind, fields.get("source"), call_id, masked))), now

    def _find(self, event_id: str) -> HostRecord | None:
        try:
            return self.run.gate.get(self.run.gate.id_of(event_id))
        except NotFound:
            return None

    def _recheck_text(self, kind: str, text: str) -> Screened:
        return self._recheck(kind, {"content": text, "source": HISTORY} if kind == "context" else {"content": text})

    def _recheck_as(self, kinds: Sequence[str], text: str) -> Screened:
        screened = _UNCHANGED
        for kind in kinds:
            screened = _then(screened, text, partial(self._recheck_text, kind))
        return screened

    def _recheck(self, kind: str, fields: dict[str, Any], *, may_withhold: bool = True) -> Screened:
        """Mask a text without recording it. It is withheld only for what it says, and not for the state of the run.

        A spent budget, say, objects to an empty text too, and is no reason to take back what the model has read.
        """
        name = _text_field(fields)
        try:
            if not may_change(self.run.gate, (kind,)):
                return _UNCHANGED
            decision = self.run.gate.preview(self.run.event(kind, fields))
            objections = _objections(decision) if may_withhold else []
            if objections:
                empty = {key: value for key, value in fields.items() if key != name} | {"content": ""}
                anyway = _objections(self.run.gate.preview(self.run.event(kind, empty)))
                objections = [finding for finding in objections if finding not in anyway]
            objections += [each for each in decision.findings if each.rule == EngineRule.EVENT]  # It was not read.
        except Exception as error:
            objections = [failure(error)]
        return withhold(kind, objections) if objections else _as_text(screen(kind, fields, "allowed", decision), name)


def _objections(decision: Decision) -> list[Finding]:
    """Those of rules that could tell. A masked copy may not fit its schema, and no model scores a preview."""
    return [each for each in decision.findings if each.at is not None and each.action != "warn" and not each.unknown]


def _then(first: Screened, text: str, check: Callable[[str], Screened]) -> Screened:
    """Screen what is left of a text a second time."""
    if first.withheld:
        return first
    second = check(first.value if first.changed else text)
    if first.changed and second.changed and not second.withheld:
        return second._replace(places=())  # Its places are in the masked text, so it is passed on as a whole.
    return second if second.changed else first


def _text_field(fields: dict[str, Any]) -> str:
    return "result" if "result" in fields else "content"


def _as_text(screened: Screened, name: str) -> Screened:
    screened = screened.field(name)
    return screened._replace(value=as_text(screened.value)) if screened.changed else screened


def _text_of(slots: Sequence[Slot]) -> str:
    return "\n".join([text for holder, key in slots if (text := holder[key])])
