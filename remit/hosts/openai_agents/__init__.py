"""Remit for the OpenAI Agents SDK. Its hooks name no conversation, so the enclosing `guard.run` is the run.

It leans on some of the SDK's internals. Each is used so that a change in it raises, and no tool runs unguarded.
"""

from __future__ import annotations

import inspect
import json
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from remit.answers import as_text
from remit.extras import needs_extra
from remit.hosts.conversation import Conversation, DecidedCall, error_text
from remit.hosts.errors import blocked
from remit.hosts.guard import Guard
from remit.hosts.python.content import Content
from remit.hosts.python.guard_base import passed, passed_answer
from remit.hosts.python.json_values import answer_json

with needs_extra("openai-agents", "remit.hosts.openai_agents"):
    from agents import (
        Agent,
        AgentHooks,
        FunctionTool,
        FunctionToolResult,
        Handoff,
        ItemHelpers,
        ModelResponse,
        RunConfig,
        RunContextWrapper,
        Tool,
        ToolApprovalItem,
        ToolGuardrailFunctionOutput,
        ToolOutputGuardrail,
        ToolOutputGuardrailData,
        ToolsToFinalOutputResult,
    )
    from agents.agent_tool_state import get_agent_tool_state_scope, peek_agent_tool_run_result
    from agents.run import CallModelData, ModelInputData
    from agents.run_internal.turn_resolution import check_for_final_output_from_tools
    from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
    from agents.tool_context import ToolContext
    from agents.util._approvals import evaluate_function_tool_approval
    from openai.types.responses import ResponseOutputMessage, ResponseOutputRefusal, ResponseOutputText
    from pydantic import BaseModel

    from remit.hosts.openai_agents.items import parsed_arguments, report_if_unguarded, screen_items
    from remit.hosts.openai_agents.local_tools import GuardedLocalTool, is_guarded, is_local
    from remit.hosts.openai_agents.turns import note_turn, turn_of

T = TypeVar("T")
A = TypeVar("A", bound=Agent[Any])


def protect(agent: A, guard: Guard, *, unguarded: Collection[Tool] = ()) -> A:
    """Guard this agent in place, with its MCP servers and the agents that it hands off to or calls, and return it.

    Function, shell, patch and custom tools can be guarded. Any other is refused unless it is in `unguarded`.
    """
    if isinstance(agent.hooks, _Hooks) and agent.hooks.guard is not guard:
        raise ValueError(f"the agent `{agent.name}` already has another guard")
    guard.announce_framework("OpenAI Agents")
    _extend(agent, guard, unguarded)
    return agent


def _extend(agent: object, guard: Guard, unguarded: Collection[Tool]) -> None:
    """Guard an agent that has no guard yet."""
    if not isinstance(agent, Agent) or isinstance(agent.hooks, _Hooks):
        return
    for tool in agent.tools:
        _check(tool, unguarded)
    agent.hooks = _Hooks(guard, unguarded, agent.hooks or AgentHooks())
    base = type(agent)
    if getattr(base, "is_guarded", False):  # A clone that was given other hooks.
        return

    async def get_all_tools(self: Agent[Any], run_context: RunContextWrapper[Any]) -> list[Tool]:
        _extend(self, guard, unguarded)  # It may have been given other hooks since.
        assert isinstance(self.hooks, _Hooks)
        _screen_filtered_instructions(note_turn(run_context).config)
        _screen_final_results(self, guard)
        return [self.hooks.guarded(tool) for tool in await base.get_all_tools(self, run_context)]

    async def get_system_prompt(self: Agent[Any], run_context: RunContextWrapper[Any]) -> str | None:
        return await guard.off_loop(_masked_instructions, guard, await base.get_system_prompt(self, run_context))

    async def get_prompt(self: Agent[Any], run_context: RunContextWrapper[Any]) -> Any:
        """The variables of a prompt that the provider stores become part of the instructions."""
        prompt = await base.get_prompt(self, run_context)
        if not prompt or not (given := prompt.get("variables")):
            return prompt
        masked = {name: await guard.off_loop(_masked_instructions, guard, [value]) for name, value in given.items()}
        return {**prompt, "variables": {name: parts[0] if parts else "" for name, parts in masked.items()}}

    # A class, so that tools which come later, from a server or in a clone, are guarded too.
    members = {
        "get_all_tools": get_all_tools,
        "get_system_prompt": get_system_prompt,
        "get_prompt": get_prompt,
        "is_guarded": True,
    }
    agent.__class__ = type(base.__name__, (base,), members)
    # Now, and not only when they are reached: a run that is resumed in a new process may start in any of them.
    for target in agent.handoffs:
        _extend(target._agent_ref and target._agent_ref() if isinstance(target, Handoff) else target, guard, unguarded)
    for tool in agent.tools:
        _extend(_agent_of(tool), guard, unguarded)


def _masked_instructions(guard: Guard, instructions: T) -> T:
    content = Content(instructions, "input_text")
    guard.transcript(_run_of(guard)).system(content, leading=True)
    return cast(T, content.value)


def _screen_filtered_instructions(config: RunConfig | None) -> None:
    """A run's `call_model_input_filter` has the last word on the instructions, which no later hook can change."""
    if config is None or (own := config.call_model_input_filter) is None or hasattr(own, "unscreened"):
        return

    async def screened(data: CallModelData[Any]) -> ModelInputData:
        request = await answer if inspect.isawaitable(answer := own(data)) else answer
        if not isinstance(hooks := data.agent.hooks, _Hooks):
            return request
        instructions = await hooks.guard.off_loop(_masked_instructions, hooks.guard, request.instructions)
        return replace(request, instructions=instructions)

    screened.unscreened = own  # type: ignore[attr-defined]
    config.call_model_input_filter = screened


def _screen_final_results(agent: Agent[Any], guard: Guard) -> None:
    """A tool's result that `tool_use_behavior` makes the final answer is an `output`."""
    behavior = getattr(agent.tool_use_behavior, "unscreened", agent.tool_use_behavior)
    if behavior == "run_llm_again":
        return

    async def screened(context: RunContextWrapper[Any], results: list[FunctionToolResult]) -> ToolsToFinalOutputResult:
        found = await check_for_final_output_from_tools(
            cast(Any, SimpleNamespace(tool_use_behavior=behavior)), results, context
        )
        if not found.is_final_output:
            return found
        answer = str(found.final_output) if agent.output_type in (None, str) else found.final_output
        return ToolsToFinalOutputResult(True, await guard.off_loop(passed_answer, _run_of(guard), answer))

    screened.unscreened = behavior  # type: ignore[attr-defined]
    agent.tool_use_behavior = screened


def _agent_of(tool: Tool) -> object:
    return tool._agent_instance if isinstance(tool, FunctionTool) else None


def _run_of(guard: Guard) -> Conversation:
    """In a run that all conversations shared, what one user had named or looked up would count for every other."""
    if (run := guard.enclosing()) is None:
        raise blocked("Remit cannot tell which conversation this is. Run the agent inside `with guard.run(id):`.")
    return run


def _is_among(tool: Tool, tools: Collection[Tool]) -> bool:
    return any(tool is each for each in tools)


def _check(tool: Tool, unguarded: Collection[Tool]) -> None:
    if not (isinstance(tool, FunctionTool) or is_local(tool) or _is_among(tool, unguarded)):
        raise ValueError(f"Remit cannot guard a {type(tool).__name__}; list it in `unguarded=` to let it run freely")


def question(guard: Guard, interruption: ToolApprovalItem) -> str | None:
    """What to show the person. It is `None` if only the tool's own `needs_approval` paused the run."""
    run = _run_of(guard)
    call = run.proposed(interruption.call_id or "")
    return run.with_provenance(call).question if call is not None and call.waits else None


class _Hooks(AgentHooks[Any]):
    """Reports messages, answers and usage. The agent's own hooks run after it, and see what it let through."""

    def __init__(self, guard: Guard, unguarded: Collection[Tool], own: AgentHooks[Any]) -> None:
        self.guard, self._unguarded, self._own = guard, unguarded, own
        self._local: dict[str, GuardedLocalTool] = {}  # The SDK resumes a call only on the very tool that it paused.
        for name in ("on_start", "on_end", "on_tool_end"):
            setattr(self, name, getattr(own, name))

    def guarded(self, tool: Tool) -> Tool:
        _check(tool, self._unguarded)
        _extend(_agent_of(tool), self.guard, self._unguarded)
        if is_local(tool) and not _is_among(tool, self._unguarded):
            if tool.name not in self._local or self._local[tool.name].original != tool:
                self._local[tool.name] = GuardedLocalTool(self.guard, partial(_run_of, self.guard), tool)
            return self._local[tool.name].tool
        return _GuardedTool(self.guard, tool).tool if isinstance(tool, FunctionTool) else tool

    async def on_tool_start(self, context: Any, agent: Any, tool: Tool) -> None:
        _check(tool, self._unguarded)
        if isinstance(tool, FunctionTool):
            is_missed = _PASS_ON not in (tool.tool_output_guardrails or ())
        else:
            is_missed = is_local(tool) and not is_guarded(tool) and not _is_among(tool, self._unguarded)
        if is_missed:
            raise blocked(f"Remit did not let `{tool.name}` run, since the SDK found it without asking the agent.")
        await self._own.on_tool_start(context, agent, tool)

    async def on_handoff(self, context: Any, agent: Any, source: Any) -> None:
        _extend(agent, self.guard, self._unguarded)
        turn_of(context).handed_off = True
        await self._own.on_handoff(context, agent, source)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: str | None, input_items: list[Any]) -> None:
        turn = turn_of(context)
        await self.guard.off_loop(self._screen_request, turn.take_input(context), input_items)
        if turn.is_streamed and await self.guard.off_loop(self.guard.holds_streams):
            turn.hold_events()
        await self._own.on_llm_start(context, agent, system_prompt, input_items)

    def _screen_request(self, given: list[Any], items: list[Any]) -> None:
        transcript = self.guard.transcript(_run_of(self.guard))
        is_resumed = bool(items) and items[-1].get("role") is None
        screen_items(transcript, given, starts_turn=True, is_resumed=is_resumed)
        screen_items(transcript, items)

    async def on_llm_end(self, context: Any, agent: Agent[Any], response: ModelResponse) -> None:
        turn = turn_of(context)
        changed = await self.guard.off_loop(self._screen_output, turn.model_name(agent), agent, response)
        turn.release_events(response if changed else None)
        await self._own.on_llm_end(context, agent, response)

    def _screen_output(self, model: str, agent: Agent[Any], response: ModelResponse) -> bool:
        """Gives whether it changed the response."""
        run, changed = _run_of(self.guard), False
        passed(self.guard.spent(run, model, response.usage.input_tokens, response.usage.output_tokens))
        for message in response.output:
            if isinstance(message, ResponseOutputMessage):
                content = Content(
                    [part.model_dump(exclude_unset=True) | {"type": part.type} for part in message.content]
                )
                screened = self.guard.transcript(run).output(content)
                if agent.output_type not in (None, str):
                    passed(screened)  # A typed answer has no room for a reason.
                if screened.changed:
                    message.content, changed = [*map(_output_part, content.value)], True
            elif isinstance(message, BaseModel) and message.type != "function_call":
                report_if_unguarded(self.guard.transcript(run), message.model_dump(exclude_unset=True))
        return changed


def _output_part(part: dict[str, Any]) -> ResponseOutputText | ResponseOutputRefusal:
    """Without `logprobs`, which spell out the text as it was."""
    if part["type"] == "refusal":
        return ResponseOutputRefusal(type="refusal", refusal=part["refusal"])
    return ResponseOutputText.construct(type="output_text", text=part["text"], annotations=part.get("annotations", []))


class _InPlace(str):
    """Text in place of a tool's result. The guardrail passes it on, since it need not fit the result's schema."""


def _pass_on(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    if isinstance(data.output, _InPlace):
        return ToolGuardrailFunctionOutput.reject_content("".join(data.output))
    return ToolGuardrailFunctionOutput.allow()


_PASS_ON: ToolOutputGuardrail[Any] = ToolOutputGuardrail(_pass_on, "remit")


class _GuardedTool:
    """The tool's function is wrapped, not given an input guardrail.

    Otherwise the SDK would skip `needs_approval`, and pause, whenever the model leaves out an argument with a default.
    """

    def __init__(self, guard: Guard, original: FunctionTool) -> None:
        self._guard, self._original = guard, original
        self._raising = set_function_tool_failure_error_function(copy(original), None)
        self._decided: dict[str, DecidedCall] = {}  # By `needs_approval`, for `_invoke`, which comes right after.
        self.tool = copy(original)
        self.tool.needs_approval, self.tool.on_invoke_tool = self._needs_approval, self._invoke
        self.tool.tool_output_guardrails = [*(original.tool_output_guardrails or ()), _PASS_ON]

    async def _needs_approval(self, context: RunContextWrapper[Any], arguments: dict[str, Any], call_id: str) -> bool:
        run = _run_of(self._guard)
        call = await self._guard.decided(run, partial(run.look_ahead, call_id, self.tool.qualified_name, arguments))
        if call.waits and not call.queued:
            return True
        if call.is_open or call.queued:
            own = await evaluate_function_tool_approval(self._original, context, json.dumps(arguments), call_id)
            if own.outcome != "invoke":
                return True
        self._decided[json.dumps([run.id, call_id, arguments])] = call
        return False

    async def _invoke(self, context: ToolContext[Any], text: str) -> Any:
        run, arguments, off_loop = _run_of(self._guard), parsed_arguments(text), self._guard.off_loop
        with self._guard.handling(run, context.tool_call_id) as call_id:
            call = self._decided.pop(json.dumps([run.id, call_id, arguments]), None)
            if call is None:
                name = self.tool.qualified_name
                approved = context.is_tool_approved(name, context.tool_call_id) is True
                start = partial(run.propose, call_id, name, arguments, approved=approved)
            else:
                start = partial(run.start, call)
            call = await self._guard.waited(run, await self._guard.decided(run, start))
            if not call:
                advice = ". Nobody was asked this; to ask, make the call again." if call.waits else ""
                return _InPlace(call.reason + advice)
            self._guard.note_running(call)
            try:
                answer = await self._raising.on_invoke_tool(context, text)
            except Exception as error:
                return await self._failed(run, call, context, error)
            except BaseException:
                run.ran(call)
                raise
            if _is_paused(context):
                return answer
            return await off_loop(self._finish, run, call, context.tool_call_id, answer)

    def _finish(self, run: Conversation, call: DecidedCall, call_id: str, answer: Any) -> Any:
        """The SDK goes on to make text of an object, which is screened again with the request."""
        parts = None if self._original.output_json_schema else ItemHelpers._convert_tool_output_as_structured(answer)
        if parts is None:
            screened = run.finish(call, answer_json(answer), typed=True)
            return _InPlace(as_text(screened.value)) if screened.changed else answer
        content = Content(parts, "input_text")
        screened = self._guard.transcript(run).finish(call, call_id, content)
        if screened.withheld:
            return _InPlace(screened.value)
        return (
            [part | {"type": part["type"].removeprefix("input_")} for part in content.value]
            if screened.changed
            else answer
        )

    async def _failed(self, run: Conversation, call: DecidedCall, context: ToolContext[Any], error: Exception) -> Any:
        said = await maybe_invoke_function_tool_failure_error_function(
            function_tool=self._original, context=context, error=error
        )
        screened = await self._guard.off_loop(
            run.finish, call, error_text(error) if said is None else said, failed=True
        )
        if screened.changed:
            return _InPlace(screened.value)
        if said is None:
            raise error
        return said


def _is_paused(context: ToolContext[Any]) -> bool:
    """Whether the tool is an agent that waits for an approval of its own. It will come again as the same call."""
    call = context.tool_call
    nested = call and peek_agent_tool_run_result(call, scope_id=get_agent_tool_state_scope(context))
    return bool(getattr(nested, "interruptions", None))
