"""Remit as a capability of a Pydantic AI agent. A conversation is a run."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from remit.answers import as_text
from remit.extras import needs_extra
from remit.hosts.conversation import Conversation, DecidedCall, error_text
from remit.hosts.guard import Guard, passed
from remit.hosts.python.json_values import answer_json, argument_json
from remit.hosts.screening import Screened

with needs_extra("pydantic-ai", "remit.hosts.pydantic_ai"):
    from pydantic_ai import ApprovalRequired, CallDeferred, RunContext, ToolDefinition, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.messages import (
        ModelMessage,
        ModelRequest,
        ModelResponse,
        TextContent,
        TextPart,
        ToolCallPart,
        ToolReturnPart,
        UserPromptPart,
        is_multi_modal_content,
    )
    from pydantic_ai.models import ModelRequestContext


@dataclass
class RemitCapability(AbstractCapability[Any]):
    guard: Guard

    def __post_init__(self) -> None:
        self._execution: ContextVar[_Execution] = ContextVar("remit_execution")

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # So that no other capability changes what was decided.

    @classmethod
    def get_serialization_name(cls) -> None:
        """A guard cannot be written in an agent's spec."""

    def _run(self, ctx: RunContext[Any]) -> Conversation:
        return self.guard.current(ctx.conversation_id or ctx.run_id)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        return await self.guard.off_loop(self._screen_requests, self._run(ctx), ctx, messages)

    def _screen_requests(
        self, run: Conversation, ctx: RunContext[Any], messages: list[ModelMessage]
    ) -> list[ModelMessage]:
        """Screen what the model has not seen yet: the user's words, and the answers to calls that were put off."""
        turn = max((at + 1 for at, message in enumerate(messages) if isinstance(message, ModelResponse)), default=0)
        last, asked_for = messages[turn - 1] if turn else None, ctx.model_request_parameters
        made = last.tool_calls if isinstance(last, ModelResponse) else ()
        output_tools = {tool.name for tool in asked_for.output_tools} if asked_for else set()
        calls = {call.tool_call_id: call for call in made if call.tool_name not in output_tools}

        def screen(part: Any) -> Any:
            # Beside a call's answer, such a part may hold what the tool added, which the user did not say.
            if isinstance(part, UserPromptPart) and (not calls or part.content == ctx.prompt):
                said = _screen_content(part.content, lambda text: self.guard.message(run, text), is_prose=True)
                return replace(part, content=passed(said)) if said.changed else part
            if isinstance(part, ToolReturnPart) and part.tool_call_id in calls:
                return _screen_late_answer(run, calls[part.tool_call_id], part)
            return part

        unseen = (message for message in messages[turn:] if isinstance(message, ModelRequest))
        return [*messages[:turn], *(replace(message, parts=[*map(screen, message.parts)]) for message in unseen)]

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        return await self.guard.off_loop(self._screen_response, self._run(ctx), request_context, response)

    def _screen_response(
        self, run: Conversation, request: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        """A typed answer has no room for a reason, so one that is withheld raises `Blocked`."""
        asked_for = request.model_request_parameters
        output_tools = {tool.name for tool in asked_for.output_tools}

        def in_place(screened: Screened) -> Any:
            return screened.value if asked_for.output_mode == "text" else passed(screened)

        if (spent := self._spent(run, response)).withheld:
            return replace(response, parts=[TextPart(in_place(spent))])
        parts = list(response.parts)
        if response.text and (said := run.text("output", response.text)).changed:
            parts = [TextPart(in_place(said)), *(part for part in parts if not isinstance(part, TextPart))]
        for at, part in enumerate(parts):
            if isinstance(part, ToolCallPart) and part.tool_name in output_tools:
                said = run.text("output", as_text(part.args_as_dict()))
                parts[at] = replace(part, args=passed(said)) if said.changed else part
        return replace(response, parts=parts)

    def _spent(self, run: Conversation, response: ModelResponse) -> Screened:
        usage, model = response.usage, response.model_name or ""
        if self.guard.price is not None:
            return self.guard.spent(run, model, usage.input_tokens, usage.output_tokens)
        try:
            return run.usage(float(response.cost().total_price if usage.cost is None else usage.cost))
        except (LookupError, AssertionError):  # Pydantic AI knows no price for this model.
            self.guard.announce_framework(f"Pydantic AI, for the model `{model}`,")
            return Screened(None)

    async def wrap_tool_execute(
        self,
        ctx: RunContext[Any],
        *,
        call: ToolCallPart,
        tool_def: ToolDefinition,
        args: dict[str, Any],
        handler: Callable[[dict[str, Any]], Awaitable[Any]],
    ) -> Any:
        run = self._run(ctx)
        with self.guard.handling(run, call.tool_call_id) as call_id:
            execution = _Execution(run, call_id)
            token = self._execution.set(execution)
            try:
                return await handler(args)
            except (ApprovalRequired, CallDeferred):
                execution.call = None  # It will come again, or be answered later, as the same call.
                raise
            except Exception as error:
                if execution.call is not None:
                    await self.guard.off_loop(execution.fail, error)
                raise
            finally:
                self._execution.reset(token)
                if execution.call is not None:  # It was cancelled.
                    run.ran(execution.call)

    async def before_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        # Decided here and not in the wrapper, which other capabilities' `before_tool_execute` comes after.
        execution, arguments = self._execution.get(), _arguments(call, tool_def, args)
        decided = await self.guard.off_loop(
            execution.run.propose, execution.call_id, call.tool_name, arguments, approved=ctx.tool_call_approved
        )
        decided = await self.guard.waited(execution.run, decided)
        if decided.waits:
            raise ApprovalRequired(metadata={"question": decided.question})
        if not decided:
            raise ToolFailed(decided.reason)
        execution.call = decided
        return args

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], result: Any
    ) -> Any:
        return await self.guard.off_loop(self._execution.get().finish, result)


@dataclass
class _Execution:
    run: Conversation
    call_id: str
    call: DecidedCall | None = None  # While its tool runs.

    def _end(self) -> DecidedCall:
        call, self.call = self.call, None
        assert call is not None
        return call

    def finish(self, result: Any) -> Any:
        call = self._end()

        def screen(content: Any) -> Any:
            screened = _screen_content(content, lambda answer: self.run.finish(call, answer))
            if screened.withheld:
                raise ToolFailed(screened.value)
            return screened.value

        if isinstance(result, ToolReturn):
            return replace(
                result, return_value=screen(result.return_value), content=result.content and screen(result.content)
            )
        return screen(result)

    def fail(self, error: Exception) -> None:
        screened = self.run.finish(self._end(), error_text(error), failed=True)
        if screened.changed:
            raise ToolFailed(screened.value) from None


def _screen_late_answer(run: Conversation, asked: ToolCallPart, part: ToolReturnPart) -> ToolReturnPart:
    """The program itself gives the answer to a call that was deferred, or whose tool is external."""
    known, call = run.proposed(asked.tool_call_id), run.unsettled(asked.tool_call_id)
    if call is None and (known is not None or part.outcome != "success"):
        return part
    if call is not None:
        run.ran(call)
    failed, arguments = part.outcome != "success", asked.args_as_dict()
    screened = _screen_content(
        part.content, lambda answer: run.result(asked.tool_name, arguments, answer, failed=failed)
    )
    return replace(part, content=screened.value, outcome="failed" if screened.withheld else part.outcome)


def _screen_content(content: Any, screen: Callable[[Any], Screened], *, is_prose: bool = False) -> Screened:
    """Pictures and files are set aside, and the rest is screened as text or JSON."""
    items = content if isinstance(content, list | tuple) else [content]
    media = [item for item in items if is_multi_modal_content(item)]
    if media or is_prose or any(isinstance(item, TextContent) for item in items):
        rest = (item.content if isinstance(item, TextContent) else item for item in items if item not in media)
        screened = screen("\n".join(as_text(answer_json(item)) for item in rest))
    else:
        screened = screen(answer_json(content))
    if not screened.changed:
        return screened._replace(value=content)
    return screened._replace(value=[screened.value, *media]) if media and not screened.withheld else screened


def _arguments(call: ToolCallPart, tool: ToolDefinition, validated: dict[str, Any]) -> Any:
    """What the function will get, in the shape of the tool's schema."""
    arguments = argument_json(validated)
    if isinstance(arguments, dict) and len(arguments) == 1:
        [(name, only)] = arguments.items()
        listed = tool.parameters_json_schema.get("properties", {})
        # A function whose one parameter is a model has that model's fields as its arguments.
        if isinstance(only, dict) and listed and (name not in listed or listed.keys() == only.keys() != {name}):
            arguments = only
    return _without_added_nulls(arguments, call.args_as_dict())


def _without_added_nulls(value: Any, sent: Any) -> Any:
    """Validation fills in `None` for what the model left out, which the catalogue's schema need not allow."""
    if isinstance(value, dict) and isinstance(sent, dict):
        kept = (key for key, item in value.items() if item is not None or key in sent)
        return {key: _without_added_nulls(value[key], sent.get(key)) for key in kept}
    if isinstance(value, list) and isinstance(sent, list) and len(value) == len(sent):
        return list(map(_without_added_nulls, value, sent))
    return value
