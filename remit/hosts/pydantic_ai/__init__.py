"""Remit as a capability of a Pydantic AI agent. A conversation is a run."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from remit.answers import as_text
from remit.extras import needs_extra
from remit.hosts.conversation import HOST, Conversation, DecidedCall, error_text
from remit.hosts.guard import Guard
from remit.hosts.python.guard_base import passed, passed_answer
from remit.hosts.python.json_values import answer_json, argument_json
from remit.hosts.python.transcript import Transcript
from remit.hosts.screening import Screened

with needs_extra("pydantic-ai", "remit.hosts.pydantic_ai"):
    from pydantic_ai import ApprovalRequired, CallDeferred, RunContext, ToolDefinition, ToolReturn
    from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering, WrapModelRequestHandler
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.messages import ModelMessage, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models import (
        CompletedStreamedResponse,
        Model,
        ModelRequestContext,
        ModelRequestParameters,
        StreamedResponse,
    )
    from pydantic_ai.models.wrapper import WrapperModel
    from pydantic_ai.output import OutputContext
    from pydantic_ai.settings import ModelSettings

    from remit.hosts.pydantic_ai.messages import (
        Items,
        is_data,
        report_providers_results,
        screen_history,
        screen_instructions,
        screen_said,
        settled,
    )


@dataclass
class RemitCapability(AbstractCapability[Any]):
    guard: Guard

    def __post_init__(self) -> None:
        self._execution: ContextVar[_Execution] = ContextVar("remit_execution")
        self._screened_steps: set[tuple[str | None, int]] = set()  # Those whose stream was held, and so screened.

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # So that no other capability changes what was decided.

    @classmethod
    def get_serialization_name(cls) -> None:
        """A guard cannot be written in an agent's spec."""

    def _run(self, ctx: RunContext[Any]) -> Conversation:
        return self.guard.current(ctx.conversation_id or ctx.run_id)

    async def wrap_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, handler: WrapModelRequestHandler
    ) -> ModelResponse:
        """Report the user's words as the run was given them, before any processor, and stop if they are refused."""
        if ctx.run_step == 1:
            transcript = self.guard.transcript(self._run(ctx))
            await self.guard.off_loop(screen_history, transcript, ctx, request_context.messages, starts_turn=True)
        return await handler(request_context)

    async def process_history(self, ctx: RunContext[Any], messages: list[ModelMessage]) -> list[ModelMessage]:
        """Mask the history that is kept."""
        return await self.guard.off_loop(screen_history, self.guard.transcript(self._run(ctx)), ctx, messages)

    async def prepare_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        """Screen the request as other capabilities have left it."""
        return await self.guard.off_loop(self._screen_request, ctx, request_context)

    def _screen_request(self, ctx: RunContext[Any], request: ModelRequestContext) -> ModelRequestContext:
        transcript = self.guard.transcript(self._run(ctx))
        request.messages = screen_history(transcript, ctx, request.messages)
        request.model_request_parameters = screen_instructions(transcript, request.model_request_parameters)
        return request

    def get_wrapper_model(self, model: Model) -> Model:
        return _HeldStreams(model, self)

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ModelResponse
    ) -> ModelResponse:
        if (step := (ctx.run_id, ctx.run_step)) in self._screened_steps:
            self._screened_steps.discard(step)
            return response
        parameters = request_context.model_request_parameters
        return await self.guard.off_loop(self._screen_response, self._run(ctx), parameters, response)

    async def screen_streamed(
        self, ctx: RunContext[Any], parameters: ModelRequestParameters, response: ModelResponse
    ) -> ModelResponse:
        response = await self.guard.off_loop(self._screen_response, self._run(ctx), parameters, response)
        self._screened_steps.add((ctx.run_id, ctx.run_step))
        return response

    def _screen_response(
        self, run: Conversation, asked_for: ModelRequestParameters, response: ModelResponse
    ) -> ModelResponse:
        """A typed answer has no room for a reason, so one that is withheld raises `Blocked`."""
        report_providers_results(self.guard.transcript(run), response)
        output_tools = {tool.name for tool in asked_for.output_tools}
        if (spent := self._spent(run, response)).withheld:
            return replace(
                response, parts=[TextPart(spent.value if asked_for.output_mode == "text" else passed(spent))]
            )
        parts, said = screen_said(response.parts, self.guard.transcript(run).output)
        if asked_for.output_mode != "text":
            passed(said)
        for at, part in enumerate(parts):
            if isinstance(part, ToolCallPart) and part.tool_name in output_tools:
                said = run.text("output", as_text(part.args_as_dict()))
                parts[at] = replace(part, args=passed(said)) if said.changed else part
        return replace(response, parts=parts)

    async def wrap_output_process(
        self,
        ctx: RunContext[Any],
        *,
        output_context: OutputContext,
        output: Any,
        handler: Callable[[Any], Awaitable[Any]],
    ) -> Any:
        """An output function may start another agent, as a tool may, with words that the model wrote."""
        with self.guard.handling(self._run(ctx), "output"):
            return await handler(output)

    async def after_output_process(self, ctx: RunContext[Any], *, output_context: OutputContext, output: Any) -> Any:
        """What an output function returns is an answer that the model did not write."""
        if not output_context.has_function:
            return output
        return await self.guard.off_loop(passed_answer, self._run(ctx), output)

    def _spent(self, run: Conversation, response: ModelResponse) -> Screened:
        usage, model = response.usage, response.model_name or ""
        if self.guard.price is not None:
            return self.guard.spent(run, model, usage.input_tokens, usage.output_tokens)
        try:
            return run.usage(float(response.cost().total_price if usage.cost is None else usage.cost))
        except (LookupError, AssertionError, ValueError):  # It has no price for this model, or the reply had no usage.
            self.guard.announce_framework(f"Pydantic AI, for the model `{model}`,")
            return Screened(None)

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        """Decide an external tool's call before it is handed out. Pydantic AI cannot pause such a call for approval."""
        if tool_def.kind != "external":
            return args
        run, off_loop = self._run(ctx), self.guard.off_loop
        decided = await self.guard.decided(
            run, partial(run.propose, call.tool_call_id, call.tool_name, call.args_as_dict())
        )
        decided = await self.guard.waited(run, decided)
        if decided.waits:
            await off_loop(run.reject, decided, HOST)
        if not decided:
            raise ToolFailed(decided.reason)
        return args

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
            execution = _Execution(self.guard.transcript(run), run, call_id, call.tool_call_id)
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
        run = execution.run
        propose = partial(run.propose, execution.call_id, call.tool_name, arguments, approved=ctx.tool_call_approved)
        decided = await self.guard.waited(run, await self.guard.decided(run, propose))
        if decided.waits:
            raise ApprovalRequired(metadata={"question": decided.question})
        if not decided:
            raise ToolFailed(decided.reason)
        execution.call = decided
        self.guard.note_running(decided)
        return args

    async def after_tool_execute(
        self, ctx: RunContext[Any], *, call: ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any], result: Any
    ) -> Any:
        return await self.guard.off_loop(self._execution.get().finish, result)


class _HeldStreams(WrapperModel):
    """Reads a streamed response to its end, and streams it on once it is screened."""

    def __init__(self, wrapped: Model, capability: RemitCapability) -> None:
        super().__init__(wrapped)
        self._capability = capability

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        guard = self._capability.guard
        async with super().request_stream(messages, model_settings, model_request_parameters, run_context) as stream:
            if run_context is None or not await guard.off_loop(guard.holds_streams):
                yield stream
                return
            async for _ in stream:
                pass
        parameters = stream.model_request_parameters
        response = await self._capability.screen_streamed(run_context, parameters, stream.get())
        yield CompletedStreamedResponse(response, model_request_parameters=parameters, replay_events=True)


@dataclass
class _Execution:
    transcript: Transcript
    run: Conversation
    call_id: str  # What it is proposed under.
    models_id: str
    call: DecidedCall | None = None  # While its tool runs.

    def _end(self) -> DecidedCall:
        call, self.call = self.call, None
        assert call is not None
        return call

    def finish(self, result: Any) -> Any:
        call = self._end()
        if not isinstance(result, ToolReturn):
            return self._screen(call, result)
        value, added = self._screen(call, result.return_value), Items(result.content)
        if added.slots:
            _refuse_if_withheld(self.transcript.finish(call, self.models_id, added))
            self.transcript.passed_on_as_user(added)
        return replace(result, return_value=value, content=added.value)

    def _screen(self, call: DecidedCall, value: Any) -> Any:
        """Pydantic AI goes on to make JSON of an object, which is screened again with the request."""
        if is_data(value := settled(value)):
            screened = _refuse_if_withheld(self.run.finish(call, answer_json(value), typed=True))
            return screened.value if screened.changed else value
        items = Items(value)
        _refuse_if_withheld(self.transcript.finish(call, self.models_id, items))
        return items.value

    def fail(self, error: Exception) -> None:
        screened = self.run.finish(self._end(), error_text(error), failed=True)
        if screened.changed:
            raise ToolFailed(screened.value) from None


def _refuse_if_withheld(screened: Screened) -> Screened:
    if screened.withheld:
        raise ToolFailed(screened.value)
    return screened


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
