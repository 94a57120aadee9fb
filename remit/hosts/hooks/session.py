"""Put a coding agent's event to the gate. A session is a run, and its subagents belong to it."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from itertools import count

from remit.errors import InputError
from remit.hosts import wording
from remit.hosts.conversation import HOST, Conversation, DecidedCall
from remit.hosts.hooks import links, notes, plans
from remit.hosts.hooks.dialects.base import Dialect, HostCall, Reply, Stage
from remit.hosts.hooks.gates import Gates, HookOptions, facts_for
from remit.hosts.hooks.notes import Approval, SessionNote
from remit.hosts.screening import Screened
from remit_engine import STRICTNESS, digest

KINDS = ("tool_call", "context", "input", "output")

SERVER_WAIT_SECONDS = 540

_REDACTED = "it holds something that the ruleset redacts"


class MustWait(Exception):
    """A call is in a server's queue, and this process may not wait for the answer."""


class Session:
    """One event of a session."""

    def __init__(self, event: Dialect, options: HookOptions, gates: Gates, request_id: str) -> None:
        opened, self._may_wait = gates.open(options), gates.may_wait
        self._event, self._options, self._request_id, self._id = event, options, request_id, event.session()
        self._cwd = cwd = event.cwd() and os.path.realpath(event.cwd() or "")
        facts = facts_for(opened, options, cwd, self._folders())
        ids = (f"{request_id}.{number}" for number in count())
        self._conversation = Conversation(opened.gate, self._id, {"facts": facts}, new_id=ids.__next__)
        if options.server and lost_note(self._id).read():
            self._conversation.lose()

    def _folders(self) -> Iterator[object]:
        yield from self._event.folders(self._options.project) if self._options.project else ()
        yield from SessionNote(self._id, "folders").read() or ()

    def answer(self) -> Reply:
        return {
            Stage.START: self._start,
            Stage.PROMPT: self._prompt,
            Stage.CALL: self._call,
            Stage.RESULT: self._result,
            Stage.ANSWER: self._final_answer,
        }[self._event.stage]()

    def _start(self) -> Reply:
        event, options = self._event, self._options
        lines = wording.blind_spots(self._conversation.gate.policy.plan, KINDS, f"in {event.title}")
        # A repository that was only cloned can bring its own file, so the user hears of it.
        ruleset = plans.locate(options.ruleset, options.project)
        if options.project and not options.server and ruleset == plans.project_file(options.project):
            lines.insert(0, "Remit follows this project's .remit/policy.remit.")
        message = "\n".join(filter(None, [*lines, event.caveat]))
        return event.notice(message) if message else Reply()

    def _prompt(self) -> Reply:
        event, conversation = self._event, self._conversation
        typed, untyped = event.prompt()
        parts: list[Screened] = []
        if typed or not untyped:
            conversation.gate.release(self._id)  # What was asked and has not run by now was refused.
            _stop_note(event, self._id).take()
            parts.append(self._noted(conversation.text("input", typed)))
        if untyped:
            parts.append(self._noted(conversation.text("context", untyped, event.name)))
        for screened in parts:
            # The engine's own findings come from no rule, and a failure never blocks a prompt.
            if any(finding.at is not None and finding.action != "warn" for finding in screened.findings):
                return event.block(screened.value)
        if (code := notes.typed_code(typed)) is not None:
            return event.notice(_grant(code))
        for screened in parts:
            if screened.withheld:
                return event.notice(f"Remit could not check this prompt: {wording.objections(screened.findings)}")
        return self._cannot_mask("prompt") if any(screened.changed for screened in parts) else Reply()

    def _call(self) -> Reply:
        event = self._event
        if not self._options.observe and notes.tries_to_approve(event.payload.get("tool_input")):
            return event.deny("Only the user can approve a call. Give them the command in your answer, and wait.")
        decided: list[DecidedCall] = []
        deadline = time.monotonic() + SERVER_WAIT_SECONDS
        for call_id, (tool, arguments) in self._strictest_first():
            call = self._conversation.propose(call_id, tool, arguments)
            if call.queued and not self._may_wait:
                raise MustWait
            decided.append(call := self._conversation.wait(call, deadline - time.monotonic()))
            if not call and not call.waits:
                return self._refuse(decided, call.reason)
        if any(call.waits for call in decided):
            return self._ask(decided)
        # A warning is how a ruleset leaves a call to the host's own prompt.
        is_clear = all(call.status != "observed" and not call.findings for call in decided)
        return (self._options.approve and is_clear and event.approve()) or Reply()

    def _numbered(self) -> list[tuple[str, HostCall]]:
        call_id = self._event.call_id() or self._request_id
        return [(f"{call_id}#{at}" if at else call_id, call) for at, call in enumerate(self._event.calls())]

    def _strictest_first(self) -> list[tuple[str, HostCall]]:
        """Each call in the reading of its links that fares worst. A refusal then comes before anything is charged."""

        def strictness(call: HostCall) -> int:
            return STRICTNESS[self._conversation.preview(*call)]

        calls = []
        for call_id, (tool, sent) in self._numbered():
            call, other = (
                HostCall(tool, read(tool, sent, self._cwd)) for read in (links.resolved, links.other_reading)
            )
            calls.append((call_id, call if call == other else max(call, other, key=strictness)))
        return sorted(calls, key=lambda each: -strictness(each[1])) if len(calls) > 1 else calls

    def _ask(self, decided: list[DecidedCall]) -> Reply:
        """In the host's own prompt. Where it has none, refuse, and let the same call through once the user approves."""
        event, asked = self._event, [call for call in decided if call.waits]
        reasons = wording.objections(finding for call in asked for finding in call.objections)
        if (reply := event.ask(f"Remit asks because: {reasons}")) is not None:
            return reply
        # The model words a call's `description` anew each time.
        calls = [(call.tool, {**call.arguments, "description": None}) for call in decided if call.arguments]
        binding = digest(ascii((self._id, self._options.agent, self._cwd, [c.tool for c in asked], calls, reasons)))
        approval = Approval(binding, "\n".join(call.question for call in asked))
        if approval.spend(self._request_id):
            for call in map(self._conversation.approve, asked):
                if not call:
                    return self._refuse(decided, call.reason)
            return Reply()
        approval.request()
        return self._refuse(
            decided,
            f"This call needs the user's approval: {reasons}\nDo not work around it. Tell the user to send "
            f"`{notes.APPROVE} {approval.code}` as their next message, or to run it in a terminal of their own. "
            "Then make the same call again.",
        )

    def _refuse(self, decided: list[DecidedCall], reason: str) -> Reply:
        for call in decided:
            if call.waits:
                self._conversation.reject(call, HOST)
        return self._event.deny(reason)

    def _result(self) -> Reply:
        event, conversation = self._event, self._conversation
        value, failed = event.result()
        changed, objection = False, None
        for call_id, (tool, sent) in self._numbered():
            arguments = links.resolved(tool, sent, self._cwd)
            call = conversation.proposed(call_id) if event.call_id() else None
            if call is None:
                screened = conversation.result(tool, arguments, value, failed=failed)
            elif failed and call.status in ("denied", "rejected"):
                continue  # Some hosts report a refusal as a failure.
            else:
                screened = conversation.finish(call._replace(tool=tool, arguments=arguments), value, failed=failed)
            if self._noted(screened).withheld:
                objection = objection or screened
            elif screened.changed:
                value, changed = screened.value, True
        if objection is None:
            return (event.replace_result(value) or self._stop(_REDACTED)) if changed else Reply()
        return event.withhold_result(objection.value) or self._stop(wording.objections(objection.findings))

    def _stop(self, why: str) -> Reply:
        return Reply(objection=why) if self._options.observe else stop_before_model(self._event, self._id, why)

    def _final_answer(self) -> Reply:
        if not isinstance(message := self._event.answer(), str):
            return Reply()
        screened = self._noted(self._conversation.text("output", message))
        if screened.withheld:
            return self._event.notice(f"Remit objects to this answer: {wording.objections(screened.findings)}")
        return self._cannot_mask("answer") if screened.changed else Reply()

    def _noted(self, screened: Screened) -> Screened:
        if self._options.server and any(finding.rule == "remit.error" for finding in screened.findings):
            lost_note(self._id).write(True)
        return screened

    def _cannot_mask(self, what: str) -> Reply:
        return self._event.notice(f"Remit cannot mask this {what} from a hook, and {_REDACTED}.")


def without_gate(event: Dialect) -> Reply:
    """Answer an event that only reads or writes a note."""
    if event.stage is Stage.FOLDER_ADDED:
        note = SessionNote(event.session(), "folders")
        note.write([*(note.read() or ()), event.text("directory")])
        return Reply()
    reason = _stop_note(event, event.session()).take()
    return Reply() if reason is None else event.stop(reason)


def stop_before_model(event: Dialect, session_id: str, why: str) -> Reply:
    """For a result that the host will not let a hook replace. Claude Code obeys a stop only at the end of a batch."""
    reason = f"A tool's result cannot be changed here, and the model should not see it: {why}"
    if Stage.BATCH_END not in event.stages.values():
        return event.stop(reason)
    reason += "\nRemit stopped the turn before it was sent. Use /rewind to drop it; if you go on, it is sent."
    _stop_note(event, session_id).write(reason)
    return event.stop(reason)


def lost_note(session_id: str) -> SessionNote:
    """It says that a server missed one of the session's reports, which it is told with each later event."""
    return SessionNote(session_id, "lost")


def _stop_note(event: Dialect, session_id: str) -> SessionNote:
    return SessionNote(session_id, f"stop {event.payload.get('agent_id')}")


def _grant(code: str) -> str:
    try:
        approval = notes.waiting(code)
        approval.grant()
    except InputError as error:
        return f"Remit approved nothing: {error}."
    return f"You approved this call, for one use.\n{approval.question}"
