"""Claude Code's events, put to the gate. A session is a run, and its subagents belong to it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from remit.answers import as_text, is_parts
from remit.errors import InputError
from remit.hosts import standalone, wording
from remit.hosts.conversation import Conversation
from remit.hosts.hooks import links, plans, replies
from remit.hosts.hooks.prompt_origin import MACHINE_SOURCE, is_typed
from remit.hosts.hooks.replies import Reply
from remit.hosts.screening import Screened
from remit_engine import STRICTNESS

if TYPE_CHECKING:
    from remit.gate import Gate

KINDS = ("tool_call", "context", "input", "output")

_REPORTS = ("PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "Stop")


def answer(payload: Mapping[str, Any], options: Mapping[str, str]) -> Reply:
    event = payload["hook_event_name"]
    if event not in HANDLERS:
        return Reply()  # `SessionEnd` among them: a session can be resumed, so it keeps its marks.
    if "ruleset" not in options:
        raise InputError("the hook was given no ruleset; run `remit hook install` again")
    session, project = _text(payload, "session_id"), options.get("project") or os.environ.get("CLAUDE_PROJECT_DIR")
    project = os.path.realpath(project) if project else None
    ruleset = plans.identify(options["ruleset"], project)
    # Two hooks on one call each need a decision of their own.
    agent = standalone.agent_name(f"hook {ruleset} in {project or 'any project'}")
    try:
        cwd = payload.get("cwd")
        cwd = os.path.realpath(cwd) if isinstance(cwd, str) and os.path.isabs(cwd) else None
        with open_gate(ruleset, agent, options, project, cwd) as gate:
            return HANDLERS[event](_Event(Conversation(gate, session), payload, options, cwd))
    except BaseException:
        if event in _REPORTS:
            with standalone.store_at(options.get("store")) as store:
                store.lose_run(agent, session)
        raise


def open_gate(ruleset: str, agent: str, options: Mapping[str, str], project: str | None, cwd: str | None) -> Gate:
    policy, sources = plans.load(ruleset)
    plan = policy.plan
    schema = None if plan.facts is None else plan.schemas[plan.facts].schema
    listed = schema.get("properties") if isinstance(schema, dict) else None
    if project is None and "project" in (listed or ()):
        raise InputError("the project's folder is not known: give the hook --project, or set CLAUDE_PROJECT_DIR")
    known = {"project": project, "cwd": cwd, "protected": [*sources, *_own_places(options, project)]}
    # A log's events have `project` and `cwd` too, so that any ruleset can be tried on them.
    wanted = listed or ("project", "cwd")
    facts = {name: value for name, value in known.items() if value is not None and name in wanted}
    given = standalone.json_option(options, "facts") or {}
    return standalone.open_gate(policy, agent, options, facts=given | facts, hold_asks=True)


def _own_places(options: Mapping[str, str], project: str | None) -> list[str]:
    """Where a write could switch the hook off: its state, and its Python environment, such as the project's `.venv`."""
    store = options.get("store", "")
    files = [store + end for end in ("", "-wal", "-shm", "-journal", "-lost")] if os.path.isabs(store) else []
    places = map(os.path.realpath, [standalone.state_folder(), sys.prefix, *files])
    # A system's Python is in `/usr`, and the project may be `/usr/src/app`.
    return [place for place in places if not os.path.join(project or "", "").startswith(os.path.join(place, ""))]


class _Event:
    def __init__(
        self, run: Conversation, payload: Mapping[str, Any], options: Mapping[str, str], cwd: str | None
    ) -> None:
        self.run, self.payload, self.options, self.cwd = run, payload, options, cwd

    def start(self) -> Reply:
        notes = wording.blind_spots(self.run.gate.policy.plan, KINDS, "in Claude Code")
        return replies.notice("\n".join(notes)) if notes else Reply()

    def prompt(self) -> Reply:
        prompt = _text(self.payload, "prompt")
        if self.payload.get("source", "user") in ("user", "sdk") and is_typed(prompt):
            self.run.gate.release(self.run.id)  # What was asked and has not run by now was refused.
            screened = self.run.text("input", prompt)
        else:
            screened = self.run.text("context", prompt, MACHINE_SOURCE)
        # The engine's own findings are no rule's wish, and a failure never blocks a prompt.
        if any(finding.at is not None and finding.action != "warn" for finding in screened.findings):
            return replies.block_prompt(screened.value)
        if screened.withheld:
            return replies.notice(f"Remit could not check this prompt: {wording.objections(screened.findings)}")
        return _cannot_mask("prompt") if screened.changed else Reply()

    def before_tool(self) -> Reply:
        tool, sent = _text(self.payload, "tool_name"), self.payload.get("tool_input")
        arguments, other = links.resolved(tool, sent, self.cwd), links.other_reading(tool, sent, self.cwd)
        if other != arguments:
            arguments = max(arguments, other, key=lambda reading: STRICTNESS[self.run.preview(tool, reading)])
        call_id = self.payload.get("tool_use_id")
        call = (
            self.run.propose(call_id, tool, arguments) if isinstance(call_id, str) else self.run.decide(tool, arguments)
        )
        if call.waits:
            return replies.permission("ask", f"Remit asks because: {wording.objections(call.findings)}")
        if not call:
            return replies.permission("deny", call.reason)
        approves = "approve" in self.options and call.status != "observed"
        return replies.permission("allow", "Remit allows this call.") if approves else Reply()

    def after_tool(self) -> Reply:
        tool, response = _text(self.payload, "tool_name"), self.payload.get("tool_response")
        is_media = tool == "Read" and isinstance(response, dict) and response.get("type") in ("image", "pdf", "parts")
        screened = self._finish(tool, None if is_media else response, failed=False)
        if screened.withheld:
            return replies.withhold_result(self.payload, screened.value)
        if not screened.changed:
            return Reply()
        if tool.startswith("mcp__"):
            return replies.replace_result(
                screened.value if is_parts(response) else replies.in_mcp_form(response, as_text(screened.value))
            )
        if not _same_shape(screened.value, response):
            return replies.withhold_result(self.payload, "Remit withheld this result, since it could not mask a part.")
        return replies.replace_result(screened.value)

    def after_failure(self) -> Reply:
        screened = self._finish(_text(self.payload, "tool_name"), self.payload.get("error"), failed=True)
        if screened.withheld:
            reason = wording.objections(screened.findings)
            return replies.stop(f"Remit stopped the turn, since a tool's error cannot be withheld: {reason}")
        return _cannot_mask("tool's error") if screened.changed else Reply()

    def _finish(self, tool: str, response: object, *, failed: bool) -> Screened:
        arguments = links.resolved(tool, self.payload.get("tool_input"), self.cwd)
        call_id = self.payload.get("tool_use_id")
        call = self.run.proposed(call_id) if isinstance(call_id, str) else None
        if call is None:
            return self.run.result(tool, arguments, response, failed=failed)
        return self.run.finish(call._replace(tool=tool, arguments=arguments), response, failed=failed)

    def stop(self) -> Reply:
        message = self.payload.get("last_assistant_message")
        if not isinstance(message, str):
            return Reply()
        screened = self.run.text("output", message)
        if screened.withheld:
            return replies.notice(f"Remit objects to this answer: {wording.objections(screened.findings)}")
        return _cannot_mask("answer") if screened.changed else Reply()


HANDLERS: dict[str, Callable[[_Event], Reply]] = {
    "SessionStart": _Event.start,
    "UserPromptSubmit": _Event.prompt,
    "PreToolUse": _Event.before_tool,
    "PostToolUse": _Event.after_tool,
    "PostToolUseFailure": _Event.after_failure,
    "Stop": _Event.stop,
}


def _text(payload: Mapping[str, Any], key: str) -> str:
    value = payload.get(key)
    if not isinstance(value, str):
        raise InputError(f"the hook's input has no `{key}`")
    return value


def _cannot_mask(what: str) -> Reply:
    return replies.notice(f"This {what} holds something that the ruleset redacts, and a hook cannot mask it there.")


def _same_shape(masked: Any, original: Any) -> bool:
    if isinstance(masked, dict) and isinstance(original, dict):
        return all(_same_shape(masked[key], original[key]) for key in original)
    if isinstance(masked, list) and isinstance(original, list):
        return all(map(_same_shape, masked, original))
    return type(masked) is type(original)
