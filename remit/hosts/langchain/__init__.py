"""Remit as middleware for LangChain's `create_agent`. A thread is a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from operator import itemgetter
from typing import Annotated, Any, NotRequired, TypeAlias
from uuid import uuid4

from remit.answers import as_text
from remit.extras import needs_extra
from remit.hosts.conversation import HOST, Conversation, DecidedCall, error_text
from remit.hosts.errors import blocked
from remit.hosts.guard import Guard
from remit.hosts.python.content import Content
from remit.hosts.python.guard_base import new_run_id, passed_answer
from remit.hosts.python.json_values import answer_json
from remit.hosts.python.transcript import may_change

with needs_extra("langchain", "remit.hosts.langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
    from langchain.agents.middleware.types import ExtendedModelResponse, PrivateStateAttr
    from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
    from langgraph.config import get_config
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.types import Command

    from remit.hosts.langchain.interrupts import (
        SavedQuestion,
        SavedReply,
        apply_reply,
        ask,
        ask_saved,
        question_of,
        save_question,
    )
    from remit.hosts.langchain.messages import messages_in, report_providers_results, screen_messages, screened_copy
    from remit.hosts.langchain.streams import Replay, held

_Answer: TypeAlias = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    remit_run: NotRequired[Annotated[str, PrivateStateAttr]]
    remit_questions: NotRequired[Annotated[list[SavedQuestion], PrivateStateAttr]]  # About the model's latest calls.
    remit_replies: NotRequired[Annotated[dict[str, SavedReply], PrivateStateAttr]]  # To those, by call id.


class RemitMiddleware(AgentMiddleware[_State, Any, Any]):
    """It must be listed last, so that it sees each call as the tool will get it, and each request as the model will."""

    state_schema = _State

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard
        guard.announce_framework("LangChain")

    def _run(self, state: Any) -> Conversation:
        return self._guard.current(state.get("remit_run") or _thread_id())

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: _State, runtime: object) -> dict[str, Any]:
        """Mask the state itself, which other middleware may summarise, and stop at a message that is refused."""
        run = self._guard.current(state.get("remit_run") or _thread_id() or new_run_id())
        messages, refusal = screen_messages(self._guard.transcript(run), state["messages"], starts_turn=True)
        changed = [new for new, old in zip(messages, state["messages"], strict=True) if new is not old]
        if refusal is None:
            return {"remit_run": run.id, "messages": changed}
        return {"remit_run": run.id, "messages": [*changed, AIMessage(refusal)], "jump_to": "end"}

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: _State, runtime: object) -> dict[str, Any]:
        return await self._guard.off_loop(self.before_agent, state, runtime)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        request, holds_stream = self._screen_request(request, handler)
        with held(holds_stream) as stream:
            response = handler(request)
        screened = self._screen_response(request, response)
        for replay in _replays(screened) if stream else ():
            replay.invoke(request.messages, stream)
        return screened

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        request, holds_stream = await self._guard.off_loop(self._screen_request, request, handler)
        with held(holds_stream) as stream:
            response = await handler(request)
        screened = await self._guard.off_loop(self._screen_response, request, response)
        for replay in _replays(screened) if stream else ():
            await replay.ainvoke(request.messages, stream)
        return screened

    def _screen_request(self, request: ModelRequest[Any], handler: object) -> tuple[ModelRequest[Any], bool]:
        is_innermost = getattr(handler, "__name__", "").startswith("_execute_model")
        if not is_innermost and may_change(self._guard.gate, ("input", "context")):
            raise blocked("Remit sends nothing, since other middleware comes after it. List `RemitMiddleware` last.")
        system = [request.system_message] if request.system_message else []
        transcript = self._guard.transcript(self._run(request.state))
        messages: list[Any] = screen_messages(transcript, [*system, *request.messages])[0]
        request = request.override(system_message=messages.pop(0) if system else None, messages=messages)
        return request, self._guard.holds_streams()

    def _screen_response(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> ExtendedModelResponse[Any]:
        run = self._run(request.state)
        response = self._screen_answer(run, request, response)
        update = {"remit_questions": _questions(run, response.result), "remit_replies": {}}
        return ExtendedModelResponse(response, Command(update=update))

    def _screen_answer(
        self, run: Conversation, request: ModelRequest[Any], response: ModelResponse[Any]
    ) -> ModelResponse[Any]:
        transcript = self._guard.transcript(run)
        for message in response.result:
            report_providers_results(transcript, message)
            if isinstance(message, AIMessage) and (usage := message.usage_metadata):
                spent = self._guard.spent(
                    run, _model_name(request, message), usage["input_tokens"], usage["output_tokens"]
                )
                if spent.withheld:
                    return ModelResponse([AIMessage(spent.value)])
        typed = response.structured_response
        if typed is not None and (masked := passed_answer(run, typed)) is not typed:
            return ModelResponse([AIMessage(as_text(answer_json(masked)))], masked)
        screen = transcript.output if typed is None else transcript.assistant
        messages = [screened_copy(each, screen)[0] if isinstance(each, AIMessage) else each for each in response.result]
        return replace(response, result=messages)

    def after_model(self, state: _State, runtime: object) -> dict[str, Any] | None:
        """Ask about all of the model's calls at once. A yes is applied, and charged, only as its call starts."""
        latest = next((each for each in reversed(state["messages"]) if isinstance(each, AIMessage)), None)
        ids = {call["id"] for call in latest.tool_calls} if latest else set()
        questions = [question for question in state.get("remit_questions", ()) if question["call_id"] in ids]
        if not questions:
            return None
        replies = {question["call_id"]: reply for question, reply in zip(questions, ask(questions), strict=True)}
        return {"remit_questions": [], "remit_replies": replies}

    async def aafter_model(self, state: _State, runtime: object) -> dict[str, Any] | None:
        return self.after_model(state, runtime)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]) -> _Answer:
        _require_innermost(handler)
        run = self._run(request.state)
        with self._guard.handling(run, request.tool_call["id"] or "") as call_id:
            call, was_waiting = _propose(run, call_id, request)
            call = run.wait(call, self._guard.wait)
            while call.waits or (call and was_waiting):
                questions = save_question(question_of(call_id, call)).result()
                was_waiting = bool(questions) and not call.waits
                for reply in ask_saved(questions).result() if questions else ():
                    call = apply_reply(run, call, reply)
            if not call:
                return self._refusal(run, request, call.reason)
            self._guard.note_running(call)
            try:
                answer = handler(request)
            except GraphInterrupt:
                raise  # The tool itself pauses. It will come again as the same call.
            except BaseException as error:
                return self._failed(run, call, request, error)
            return self._finish(run, call, request, answer)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        _require_innermost(handler)
        run, off_loop = self._run(request.state), self._guard.off_loop
        with self._guard.handling(run, request.tool_call["id"] or "") as call_id:
            call, was_waiting = await self._guard.proposing(
                run, partial(_propose, run, call_id, request), itemgetter(0)
            )
            call = await self._guard.waited(run, call)
            while call.waits or (call and was_waiting):
                questions = await save_question(question_of(call_id, call))
                was_waiting = bool(questions) and not call.waits
                for reply in await ask_saved(questions) if questions else ():
                    call = await off_loop(apply_reply, run, call, reply)
            if not call:
                return await off_loop(self._refusal, run, request, call.reason)
            self._guard.note_running(call)
            try:
                answer = await handler(request)
            except GraphInterrupt:
                raise
            except BaseException as error:
                return await off_loop(self._failed, run, call, request, error)
            return await off_loop(self._finish, run, call, request, answer)

    def _refusal(self, run: Conversation, request: ToolCallRequest, reason: str) -> ToolMessage:
        call = request.tool_call
        message = ToolMessage(reason, tool_call_id=call["id"], name=call["name"], status="error")
        self._screen_if_final(run, request, message)
        return message

    def _failed(self, run: Conversation, call: DecidedCall, request: ToolCallRequest, error: BaseException) -> _Answer:
        """Raises the error again, unless its text must not be seen: other middleware may hand it to the model."""
        if isinstance(error, GraphBubbleUp) or not isinstance(error, Exception):
            run.ran(call)
        elif (screened := run.finish(call, error_text(error), failed=True)).changed:
            return self._refusal(run, request, screened.value)
        raise error

    def _finish(self, run: Conversation, call: DecidedCall, request: ToolCallRequest, answer: _Answer) -> _Answer:
        """Whatever messages a tool adds, in any role, are its result."""
        messages, transcript = messages_in(answer), self._guard.transcript(run)
        # A tool that hands off to another agent passes on the history too.
        earlier = {message.id for message in request.state.get("messages", ())} if isinstance(answer, Command) else ()
        messages = [each for each in messages if each.type != "remove" and (each.id is None or each.id not in earlier)]
        if not messages:
            run.finish(call, None)
        for message in messages:
            content = Content(message.content)
            failed = isinstance(message, ToolMessage) and message.status == "error"
            if message.content == []:  # LangChain makes JSON of any other list, but takes this for one of parts.
                screened = run.finish(call, [], failed=failed)
                screened = screened._replace(changed=screened.withheld)
            else:
                screened = transcript.finish(call, request.tool_call["id"] or "", content, failed=failed)
            if screened.changed:
                message.content = screened.value if screened.withheld else content.value
            if isinstance(message, ToolMessage):
                if screened.changed:
                    message.artifact, message.status = None, "error" if screened.withheld else message.status
                self._screen_if_final(run, request, message)
            else:
                message.additional_kwargs.setdefault("lc_source", "tool")  # LangChain's label for what nobody typed.
                transcript.passed_on_as_user(Content(message.content))
        return answer

    def _screen_if_final(self, run: Conversation, request: ToolCallRequest, message: ToolMessage) -> None:
        """With `return_direct`, what a tool returns is the agent's answer."""
        if request.tool is not None and request.tool.return_direct:
            content = Content(message.content)
            if self._guard.transcript(run).final(content).changed:
                message.content, message.artifact = content.value, None


def _thread_id() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _model_name(request: ModelRequest[Any], message: AIMessage) -> str:
    names = (message.response_metadata.get(key) or getattr(request.model, key, None) for key in ("model_name", "model"))
    return next((name for name in names if isinstance(name, str)), "")


def _replays(response: ExtendedModelResponse[Any]) -> Iterator[Replay]:
    for message in response.model_response.result:
        if isinstance(message, AIMessage):
            message.id = message.id or str(uuid4())  # By this LangGraph knows that it has streamed the message.
            yield Replay(message=message)


def _questions(run: Conversation, messages: Sequence[BaseMessage]) -> list[SavedQuestion]:
    calls = [call for message in messages if isinstance(message, AIMessage) for call in message.tool_calls]
    uses = Counter(call["id"] for call in calls)
    ahead = {
        id: run.question_ahead(id, call["name"], call["args"]) for call in calls if uses[id := call["id"] or ""] == 1
    }
    return [question for id, call in ahead.items() if call is not None and (question := question_of(id, call))]


def _propose(run: Conversation, call_id: str, request: ToolCallRequest) -> tuple[DecidedCall, bool]:
    """The call, with the reply to it applied, and whether a reply may be yet to be read.

    A call can also ask as it starts: its arguments were changed, it is being retried, or a sibling spent the budget.
    If that wait has run out, the call may be allowed by now, but the person's answer could still be no.
    """
    earlier = run.proposed(call_id)
    call = run.propose(call_id, request.tool_call["name"], request.tool_call["args"])
    if earlier is None or earlier.record is None or call.record is None:
        return call, False
    is_new = earlier.record.id != call.record.id
    if is_new and earlier.waits:
        run.reject(earlier, HOST)
    if (reply := request.state.get("remit_replies", {}).get(call_id)) is not None:
        call = apply_reply(run, call, reply)
    return call, is_new and earlier.status in ("pending", "expired")


def _require_innermost(handler: object) -> None:
    """Later middleware could change a call that was decided, as a reviewer's edit does, or repeat it uncharged."""
    if not getattr(handler, "__module__", "").startswith("langgraph."):
        raise blocked("Remit lets no tool run, since other middleware comes after it. List `RemitMiddleware` last.")
