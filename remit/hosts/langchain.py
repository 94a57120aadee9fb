"""Remit as middleware for LangChain's `create_agent`. A thread is a run."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Annotated, Any, NotRequired, TypeAlias

from remit.answers import as_text, join_parts
from remit.extras import needs_extra
from remit.hosts.conversation import Conversation, DecidedCall, error_text
from remit.hosts.errors import blocked
from remit.hosts.guard import Guard, new_run_id, passed
from remit.hosts.python.json_values import answer_json
from remit.hosts.screening import Screened

with needs_extra("langchain", "remit.hosts.langchain"):
    from langchain.agents.middleware import AgentMiddleware, AgentState, ModelRequest, ModelResponse, hook_config
    from langchain.agents.middleware.types import PrivateStateAttr
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
    from langgraph.config import get_config
    from langgraph.errors import GraphBubbleUp, GraphInterrupt
    from langgraph.prebuilt.tool_node import ToolCallRequest
    from langgraph.types import Command, interrupt
    from pydantic import TypeAdapter, ValidationError

_Answer: TypeAlias = ToolMessage | Command[Any]


class _State(AgentState[Any]):
    remit_run: NotRequired[Annotated[str, PrivateStateAttr]]


class RemitMiddleware(AgentMiddleware[_State, Any, Any]):
    """It must be listed after any other that wraps tool calls, so that it decides each as the tool will get it."""

    state_schema = _State

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard
        guard.announce_framework("LangChain")

    def _run(self, state: Any) -> Conversation:
        return self._guard.current(state.get("remit_run") or _thread_id())

    @hook_config(can_jump_to=["end"])
    def before_agent(self, state: _State, runtime: object) -> dict[str, Any]:
        kept, fresh, messages = state.get("remit_run"), new_run_id(), state["messages"]
        run = self._guard.current(kept or _thread_id() or fresh)
        turn = max((at + 1 for at, message in enumerate(messages) if isinstance(message, AIMessage)), default=0)
        calls = {call["id"]: call for each in messages if isinstance(each, AIMessage) for call in each.tool_calls}
        replaced, refusal = [], None
        for at, message in enumerate(messages):
            if at >= turn or run.id == fresh:  # With no thread, the history is all there is to leave its marks.
                screened = self._report(run, message, calls)
            elif kept is None and isinstance(message, HumanMessage):  # The caller's own copy was never masked.
                screened = self._guard.message(run, str(message.text), again=True)
            else:
                continue
            if screened.changed:
                replaced.append(message.model_copy(update={"content": as_text(join_parts(screened.value))}))
            if screened.withheld and at >= turn and isinstance(message, HumanMessage):
                refusal = screened.value
        if refusal is None:
            return {"remit_run": run.id, "messages": replaced}
        return {"remit_run": run.id, "messages": [*replaced, AIMessage(refusal)], "jump_to": "end"}

    @hook_config(can_jump_to=["end"])
    async def abefore_agent(self, state: _State, runtime: object) -> dict[str, Any]:
        return await self._guard.off_loop(self.before_agent, state, runtime)

    def _report(self, run: Conversation, message: BaseMessage, calls: dict[Any, Any]) -> Screened:
        if isinstance(message, HumanMessage):
            return self._guard.message(run, str(message.text))
        if isinstance(message, ToolMessage):
            call = calls.get(message.tool_call_id, {"name": message.name, "args": None})
            return run.result(call["name"], call["args"], message.content, failed=message.status == "error")
        return Screened(None)

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        return self._screen_response(request, handler(request))

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ModelResponse[Any]:
        return await self._guard.off_loop(self._screen_response, request, await handler(request))

    def _screen_response(self, request: ModelRequest[Any], response: ModelResponse[Any]) -> ModelResponse[Any]:
        run, messages = self._run(request.state), list(response.result)
        for message in messages:
            if isinstance(message, AIMessage) and (usage := message.usage_metadata):
                model = message.response_metadata.get("model_name") or message.response_metadata.get("model", "")
                spent = self._guard.spent(run, model, usage["input_tokens"], usage["output_tokens"])
                if spent.withheld:
                    return ModelResponse([AIMessage(spent.value)])
        if response.structured_response is not None:
            return _screen_structured(run, response)
        for at, message in enumerate(messages):
            if isinstance(message, AIMessage) and message.text:
                screened = run.text("output", str(message.text))
                if screened.changed:
                    messages[at] = message.model_copy(update={"content": screened.value})
        return replace(response, result=messages)

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Answer]) -> _Answer:
        _require_innermost(handler)
        run = self._run(request.state)
        with self._guard.handling(run, request.tool_call["id"] or "") as call_id:
            call = _admit(run, call_id, request)
            if not call:
                return _refusal(request, call.reason)
            try:
                answer = handler(request)
            except GraphInterrupt:
                raise  # The tool itself pauses. It will come again as the same call.
            except BaseException as error:
                return _failed(run, call, request, error)
            return _finish(run, call, answer)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Answer]]
    ) -> _Answer:
        _require_innermost(handler)
        run = self._run(request.state)
        with self._guard.handling(run, request.tool_call["id"] or "") as call_id:
            call = await self._guard.off_loop(_admit, run, call_id, request)
            if not call:
                return _refusal(request, call.reason)
            try:
                answer = await handler(request)
            except GraphInterrupt:
                raise
            except BaseException as error:
                return await self._guard.off_loop(_failed, run, call, request, error)
            return await self._guard.off_loop(_finish, run, call, answer)


def _thread_id() -> str | None:
    thread = get_config().get("configurable", {}).get("thread_id")
    return None if thread is None else str(thread)


def _require_innermost(handler: object) -> None:
    """Later middleware could change a call that was decided, as a reviewer's edit does, or repeat it uncharged."""
    if not getattr(handler, "__module__", "").startswith("langgraph."):
        raise blocked("Remit lets no tool run, since other middleware comes after it. List `RemitMiddleware` last.")


def _admit(run: Conversation, call_id: str, request: ToolCallRequest) -> DecidedCall:
    """On resuming, LangGraph runs this from the top, and each `interrupt` gives the next answer so far."""
    earlier = run.proposed(call_id)
    call = run.propose(call_id, request.tool_call["name"], request.tool_call["args"])
    if call.record is None or call.queued:
        return run.wait(call)
    # If its wait ran out, the call may be allowed by now, but the person's answer could still be no.
    was_waiting = earlier is not None and earlier.status in ("pending", "expired")
    given, answered = max(call.record.round, bool(call) and was_waiting), 0
    while call.waits or (call and answered < given):
        if not _is_yes(interrupt(_review(call))):
            return run.reject(call)
        answered += 1
        if call.waits and answered > given:
            call = run.approve(call)
    return call


def _review(call: DecidedCall) -> dict[str, Any]:
    """In the form that `HumanInTheLoopMiddleware` uses, so that the same interfaces can show it."""
    return {
        "action_requests": [{"name": call.tool, "args": call.shown_arguments, "description": call.question}],
        "review_configs": [{"action_name": call.tool, "allowed_decisions": ["approve", "reject"]}],
    }


def _is_yes(answer: object) -> bool:
    match answer:
        case True | {"decisions": [{"type": "approve"}]}:
            return True
    return False


def _refusal(request: ToolCallRequest, reason: str) -> ToolMessage:
    return ToolMessage(reason, tool_call_id=request.tool_call["id"], name=request.tool_call["name"], status="error")


def _failed(run: Conversation, call: DecidedCall, request: ToolCallRequest, error: BaseException) -> _Answer:
    """Raises the error again, unless its text must not be seen: other middleware may hand it to the model."""
    if isinstance(error, GraphBubbleUp) or not isinstance(error, Exception):
        run.ran(call)
    elif (screened := run.finish(call, error_text(error), failed=True)).changed:
        return _refusal(request, screened.value)
    raise error


def _finish(run: Conversation, call: DecidedCall, answer: _Answer) -> _Answer:
    """A tool's answer is a message, a command that holds messages, or a list of those."""
    messages = _tool_messages(answer)
    if not messages:
        run.finish(call, None)
    for message in messages:
        screened = run.finish(call, message.content, failed=message.status == "error")
        if screened.changed:
            message.content, message.artifact = as_text(join_parts(screened.value)), None
            message.status = "error" if screened.withheld else message.status
    return answer


def _tool_messages(answer: object) -> list[ToolMessage]:
    match answer:
        case ToolMessage():
            return [answer]
        case Command(update={"messages": held}) | Command(update=[*held]) | [*held]:
            return [message for each in _listed(held) for message in _tool_messages(each)]
    return []


def _listed(held: object) -> Sequence[object]:
    return held if isinstance(held, list | tuple) else [held]


def _screen_structured(run: Conversation, response: ModelResponse[Any]) -> ModelResponse[Any]:
    """A typed answer has no room for a reason, so one that is withheld raises `Blocked`."""
    value = response.structured_response
    screened = run.text("output", as_text(answer_json(value)))
    if not screened.changed:
        return response
    try:
        masked = TypeAdapter(type(value)).validate_json(passed(screened))
    except ValidationError:
        raise blocked("Remit withheld this answer, since it no longer fits its type once it is masked.") from None
    return ModelResponse([AIMessage(screened.value)], masked)
