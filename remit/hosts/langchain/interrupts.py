"""Put questions to a person through LangGraph's interrupts, in the form that `HumanInTheLoopMiddleware` uses.

LangGraph resumes by running a node again, and hands out the answers so far by position. So each question is saved
before it is put, and an answer counts only for the record and round that it was saved with.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict

from langgraph.func import task
from langgraph.types import interrupt

from remit.hosts.conversation import Conversation, DecidedCall


class SavedQuestion(TypedDict):
    call_id: str
    about: str  # The record and its round.
    request: dict[str, Any]  # What the person is shown.


class SavedReply(TypedDict):
    about: str
    approved: bool
    note: str


def question_of(call_id: str, call: DecidedCall) -> SavedQuestion | None:
    if not call.waits:
        return None
    request = {"name": call.tool, "args": call.shown_arguments, "description": call.question}
    return {"call_id": call_id, "about": _about(call), "request": request}


def ask(questions: Sequence[SavedQuestion]) -> list[SavedReply]:
    """One interrupt for them all. `True` approves each, and an answer of any other form refuses each."""
    requests = [question["request"] for question in questions]
    configs = [{"action_name": request["name"], "allowed_decisions": ["approve", "reject"]} for request in requests]
    match interrupt({"action_requests": requests, "review_configs": configs}):
        case True:
            decisions: list[Any] = [{"type": "approve"}] * len(questions)
        case {"decisions": [*decisions]} if len(decisions) == len(questions):
            pass
        case _:
            decisions = [None] * len(questions)
    return [_reply(question, decision) for question, decision in zip(questions, decisions, strict=True)]


def _reply(question: SavedQuestion, decision: object) -> SavedReply:
    fields = decision if isinstance(decision, dict) else {}
    return {
        "about": question["about"],
        "approved": fields.get("type") == "approve",
        "note": str(fields.get("message") or ""),
    }


def apply_reply(run: Conversation, call: DecidedCall, reply: SavedReply) -> DecidedCall:
    """A no holds even if the call no longer needs a yes. A yes to another question changes nothing."""
    if not reply["approved"]:
        return call if call.status == "denied" else run.reject(call, note=reply["note"])
    return run.approve(call) if call.waits and reply["about"] == _about(call) else call


def _about(call: DecidedCall) -> str:
    assert call.record is not None
    return f"{call.record.id}/{call.record.round}"


# A task's result is kept in the checkpoint, so on resuming these give what they gave before.


@task
def save_question(question: SavedQuestion | None) -> list[SavedQuestion]:
    return [] if question is None else [question]


@task
def ask_saved(questions: Sequence[SavedQuestion]) -> list[SavedReply]:
    return ask(questions)
