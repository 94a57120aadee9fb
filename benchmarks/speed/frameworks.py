"""What each framework's adapter adds to a turn, against the framework's own time with a model that answers at once.

A turn is a prompt, one tool call and an answer. Its history has been screened before, as it has in a live conversation.
"""

from __future__ import annotations

import asyncio
import json
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, TypeAlias

import remit
from benchmarks.timing import Figure, each, side_by_side
from remit.hosts.guard import Guard

CATALOGUE = "tools: {look: {effect: read, arguments: {type: object, properties: {key: {type: string}}}}}"
RULES = """
import "tools.yaml"
import std.pii
grant look
rule cards on input, context, output { redact pii.card }
rule looking on look { ask unless (args.key ?? "") from input }
"""
EARLIER_TURNS = (1, 30, 300)
TEXT = "The order was sent on Monday, and should arrive within the week. " * 4

Turn: TypeAlias = Callable[[int], object]
_numbers = count()


def measure(data: Path | None) -> Iterator[Figure]:
    policy = remit.compile_sources({"policy.remit": RULES, "tools.yaml": CATALOGUE})
    hosts = {"LangChain": _langchain, "OpenAI Agents": _openai_agents, "Pydantic AI": _pydantic_ai}
    with tempfile.TemporaryDirectory() as scratch:
        for name, host in hosts.items():
            for store, earlier in [*(("memory", size) for size in EARLIER_TURNS), ("SQLite", 30)]:
                guard = Guard(policy, "memory:" if store == "memory" else f"{scratch}/remit.db")
                turns = range(2 if earlier > 100 else 10)
                with guard.gate, guard.run():
                    jobs = [each(host(given, earlier), turns) for given in (None, guard)]
                    side_by_side(jobs, rounds=1)
                    bare, guarded = (taken / len(turns) for taken in side_by_side(jobs))
                what = f"{name} on the {store} store, added to turn {earlier + 1}"
                yield Figure(what, guarded - bare, "the framework's own time", bare)


def look(key: str) -> str:
    """Look an order up."""
    return f"{next(_numbers)}: {TEXT}"


def _prompt() -> str:
    return f"Where is A-1? {next(_numbers)}"


def _call_id() -> str:
    return f"call_{next(_numbers)}"


def _langchain(guard: Guard | None, earlier: int) -> Turn:
    from langchain.agents import create_agent
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, HumanMessage, ToolMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    from remit.hosts.langchain import RemitMiddleware

    def call(id: str) -> AIMessage:
        return AIMessage("", tool_calls=[{"id": id, "name": "look", "args": {"key": "A-1"}}])

    class Instant(BaseChatModel):
        _llm_type = "instant"

        def bind_tools(self, *_: Any, **__: Any) -> Any:
            return self

        def _generate(self, messages: Any, *_: Any, **__: Any) -> ChatResult:
            said = call(_call_id()) if isinstance(messages[-1], HumanMessage) else AIMessage(look(""))
            return ChatResult(generations=[ChatGeneration(message=said)])

    history: list[Any] = []
    for id in (_call_id() for _ in range(earlier)):
        history += [HumanMessage(_prompt()), call(id), ToolMessage(look(""), tool_call_id=id), AIMessage(look(""))]
    agent = create_agent(Instant(), [look], middleware=[RemitMiddleware(guard)] if guard else [])
    return lambda _: agent.invoke({"messages": [*history, HumanMessage(_prompt())]})


def _openai_agents(guard: Guard | None, earlier: int) -> Turn:
    from agents import Agent, Model, ModelResponse, RunConfig, Runner, Usage, function_tool
    from agents.testing import assistant_message, function_call

    from remit.hosts.openai_agents import protect

    class Instant(Model):
        async def get_response(self, system_instructions: Any, input: Any, *_: Any, **__: Any) -> ModelResponse:
            if input[-1].get("role") == "user":
                return ModelResponse([function_call("look", {"key": "A-1"}, call_id=_call_id())], Usage(), None)
            return ModelResponse([assistant_message(look(""))], Usage(), None)

        def stream_response(self, *_: Any, **__: Any) -> Any:
            raise NotImplementedError

    history: list[Any] = []
    for id in (_call_id() for _ in range(earlier)):
        history += [
            {"role": "user", "content": _prompt()},
            {"type": "function_call", "call_id": id, "name": "look", "arguments": json.dumps({"key": "A-1"})},
            {"type": "function_call_output", "call_id": id, "output": look("")},
            {"role": "assistant", "content": [{"type": "output_text", "text": look(""), "annotations": []}]},
        ]
    agent, config = Agent[None]("shop", model=Instant(), tools=[function_tool(look)]), RunConfig(tracing_disabled=True)
    agent = protect(agent, guard) if guard else agent
    return lambda _: asyncio.run(
        Runner.run(agent, [*history, {"role": "user", "content": _prompt()}], run_config=config)
    )


def _pydantic_ai(guard: Guard | None, earlier: int) -> Turn:
    from pydantic_ai import Agent
    from pydantic_ai import messages as m
    from pydantic_ai.models.function import FunctionModel
    from pydantic_ai.usage import RequestUsage

    from remit.hosts.pydantic_ai import RemitCapability

    async def respond(messages: list[m.ModelMessage], _: object) -> m.ModelResponse:
        is_asked = isinstance(messages[-1].parts[-1], m.UserPromptPart)
        part = m.ToolCallPart("look", {"key": "A-1"}, _call_id()) if is_asked else m.TextPart(look(""))
        return m.ModelResponse([part], usage=RequestUsage(input_tokens=1))

    history: list[m.ModelMessage] = []
    for id in (_call_id() for _ in range(earlier)):
        history += [
            m.ModelRequest([m.UserPromptPart(_prompt())]),
            m.ModelResponse([m.ToolCallPart("look", {"key": "A-1"}, id)]),
            m.ModelRequest([m.ToolReturnPart("look", look(""), id)]),
            m.ModelResponse([m.TextPart(look(""))]),
        ]
    agent = Agent(FunctionModel(respond), tools=[look], capabilities=[RemitCapability(guard)] if guard else [])
    return lambda _: asyncio.run(agent.run(_prompt(), message_history=history))
