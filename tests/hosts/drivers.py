"""Each host behind one interface: `call` has its model make one call, always under the same id.

It gives what the model is told. `ran` lists the tools that ran, and `questions` what a person was asked.
"""

import asyncio
import io
import json
import os
import sys
from contextlib import ExitStack, nullcontext, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from remit.__main__ import run_hook
from remit.hosts.errors import ApprovalRequired, Blocked
from remit.hosts.guard import Guard
from tests.hosts import shop

ROOT = Path(__file__).parents[2]


class Driver:
    def __init__(self, ruleset, *, observe=False, server=None, **options):
        """With `server`, a `tests.hosts.serving.Served`, the host uses that in place of the ruleset."""
        self.ran, self.questions, self.answer = [], [], None
        self.ruleset, self.observe, self.cleanup = ruleset, observe, ExitStack()
        self.functions = shop.tools(self.ran.append)
        self.server = server
        if server is None:
            self.guard = Guard(ruleset, mode="observe" if observe else "enforce", **options)
        else:
            self.guard, server.approver = Guard(server=server.url, **options), self.person
        self.cleanup.callback(self.guard.gate.close)
        self.start()

    def start(self):
        pass

    def person(self, question):
        self.questions.append(question)
        return self.answer

    def call(self, tool, arguments, answer=None):
        self.answer = answer
        return self.make_call(tool, arguments)


class Decorator(Driver):
    def make_call(self, tool, arguments):
        function = self.guard.tool(next(each for each in self.functions if each.__name__ == tool))
        try:
            try:
                return function(**arguments)
            except ApprovalRequired as waiting:
                return waiting.approve() if self.person(waiting.question) else waiting.reject() or str(waiting)
        except Blocked as blocked:
            return str(blocked)


class AsyncDecorator(Driver):
    def make_call(self, tool, arguments):
        async def ask(question):
            return self.person(question)

        async def function(**given):
            return next(each for each in self.functions if each.__name__ == tool)(**given)

        self.guard.ask = None if self.server else ask
        try:
            return asyncio.run(self.guard.tool(tool)(function)(**arguments))
        except Blocked as blocked:
            return str(blocked)


def hook(payload, *argv):
    """Run the hook within this process. Gives its status, its JSON and its standard error."""
    text = payload if isinstance(payload, bytes) else json.dumps({"session_id": "s1", **payload}).encode()
    out, err = io.StringIO(), io.StringIO()
    with mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(text))), redirect_stdout(out), redirect_stderr(err):
        status = run_hook([str(word) for word in argv])
    return status, json.loads(out.getvalue() or "null"), err.getvalue()


class ClaudeCode(Driver):
    """Plays Claude Code's part: a call runs unless the hook exits with 2, denies, or asks and is refused."""

    def make_call(self, tool, arguments):
        argv = ["--server", self.server.url] if self.server else [self.ruleset, *["--observe"] * self.observe]
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": "toolu_1"}
        status, output, complaint = hook({"hook_event_name": "PreToolUse", **call}, *argv)
        said = (output or {}).get("hookSpecificOutput", {})
        if status == 2:
            return complaint
        if said.get("permissionDecision") == "ask" and not self.person(said["permissionDecisionReason"]):
            hook({"hook_event_name": "UserPromptSubmit", "prompt": "No."}, *argv)
            return "The user refused."
        response = {"stdout": next(each for each in self.functions if each.__name__ == tool)(**arguments)}
        _, output, _ = hook({"hook_event_name": "PostToolUse", **call, "tool_response": response}, *argv)
        return (output["hookSpecificOutput"]["updatedToolOutput"] if output else response)["stdout"]


def proxied(ruleset, *words, program=("-m", "remit")):
    """What the official client needs to start `remit proxy RULESET WORD…`."""
    from mcp import StdioServerParameters

    env = {"HOME": os.environ["HOME"], "PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT)}
    return StdioServerParameters(command=sys.executable, args=[*program, "proxy", ruleset, *map(str, words)], env=env)


class Proxy(Driver):
    mode = "auto"

    def start(self):
        from anyio.from_thread import start_blocking_portal
        from mcp import Client, types

        async def elicit(context, params):
            return types.ElicitResult(action="accept", content={"approve": bool(self.person(params.message))})

        self.ledger = Path(self.ruleset).with_name("ledger")
        self.ledger.touch()
        program = ("-c", "from tests.hosts import shop; shop.plant_crash(); from remit.__main__ import main; main()")
        words = [*["--observe"] * self.observe, "--", sys.executable, "-m", "tests.hosts.shop_server", self.ledger]
        client = Client(proxied(self.ruleset, *words, program=program), mode=self.mode, elicitation_callback=elicit)
        self.portal = self.cleanup.enter_context(start_blocking_portal())
        self.client = self.cleanup.enter_context(self.portal.wrap_async_context_manager(client))
        assert (self.client.protocol_version >= "2026-07-28") == (self.mode == "auto")

    def make_call(self, tool, arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        self.ran[:] = self.ledger.read_text().split()
        assert "PIN-" not in str(result.structured_content) or self.observe
        return result.content[0].text


class LegacyProxy(Proxy):
    mode = "legacy"


class Framework(Driver):
    """`turn` runs the agent on a prompt, with a model that makes these calls at once and then says `says`.

    It gives the final answer. `seen` is what the model was last sent, as text, and `told` the last call's answer.
    """

    def make_call(self, tool, arguments):
        self.turn("Go on.", [("call_1", tool, arguments)])
        return self.told

    def turn(self, prompt, calls=(), says="Done."):
        self.script, self.seen, self.told = [*[calls] * bool(calls), says], None, None
        return self.converse(prompt)


class LangChain(Framework):
    is_async = False

    def start(self, middleware=(), **options):
        from langchain.agents import create_agent
        from langchain_core.language_models import BaseChatModel
        from langchain_core.messages import AIMessage, ToolMessage
        from langchain_core.outputs import ChatGeneration, ChatResult
        from langgraph.checkpoint.memory import InMemorySaver

        from remit.hosts.langchain import RemitMiddleware

        class Scripted(BaseChatModel):
            _llm_type = "scripted"

            def bind_tools(model, tools, **_):
                return model

            def _generate(model, messages, *_, **__):
                self.seen, step = str(messages), self.script.pop(0)
                self.told = messages[-1].content if isinstance(messages[-1], ToolMessage) else None
                calls = [] if isinstance(step, str) else [{"id": i, "name": n, "args": a} for i, n, a in step]
                usage = {"input_tokens": 10, "output_tokens": 5, "total_tokens": 15}
                message = AIMessage("" if calls else step, tool_calls=calls, usage_metadata=usage)
                return ChatResult(generations=[ChatGeneration(message=message)])

        options = {"checkpointer": InMemorySaver(), **options}
        self.model = Scripted()
        self.agent = create_agent(
            self.model, self.functions, middleware=[*middleware, RemitMiddleware(self.guard)], **options
        )

    def invoke(self, given):
        config = {"configurable": {"thread_id": "t1"}}
        return asyncio.run(self.agent.ainvoke(given, config)) if self.is_async else self.agent.invoke(given, config)

    def converse(self, prompt):
        from langgraph.types import Command

        state = self.invoke({"messages": [("user", prompt)]})
        while pauses := state.get("__interrupt__"):
            state = self.invoke(Command(resume={pause.id: self.review(pause.value) for pause in pauses}))
        return state["messages"][-1].content

    def review(self, asked):
        answers = [self.person(request["description"]) for request in asked["action_requests"]]
        return {"decisions": [{"type": "approve" if yes else "reject"} for yes in answers]}


class AsyncLangChain(LangChain):
    is_async = True


class OpenAIAgents(Framework):
    def start(self, tools=None, **options):
        from agents import Agent, Usage, function_tool, set_tracing_disabled
        from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

        from remit.hosts.openai_agents import protect

        def respond(request):
            self.seen, self.told, step = str(request.input), request.input[-1].get("output"), self.script.pop(0)
            said = [assistant_message(step)] if isinstance(step, str) else []
            output = said or [function_call(name, arguments, call_id=id) for id, name, arguments in step]
            return ModelStep(output=output, usage=Usage(requests=1, input_tokens=10, output_tokens=5))

        set_tracing_disabled(True)
        self.model = ScriptedModel([ModelStep.respond(respond)] * 99)
        tools = tools or [function_tool(function, strict_mode=False) for function in self.functions]
        self.agent = protect(Agent("shop", model=self.model, tools=tools, **options), self.guard)
        self.session = None

    def converse(self, prompt):
        from agents import Runner, RunState

        from remit.hosts.openai_agents import question

        async def converse():
            result = await Runner.run(self.agent, prompt, session=self.session)
            while result.interruptions:
                state = await RunState.from_string(self.agent, result.to_state().to_string())
                for item in state.get_interruptions():
                    (state.approve if self.person(question(self.guard, item)) else state.reject)(item)
                result = await Runner.run(self.agent, state, session=self.session)
            return result.final_output

        with nullcontext() if self.guard.enclosing() else self.guard.run("shop"):
            return asyncio.run(converse())


class PydanticAI(Framework):
    def start(self, tools=None, output_type=str, capabilities=()):
        from pydantic_ai import Agent, DeferredToolRequests, ModelResponse, TextPart, ToolCallPart, ToolReturnPart
        from pydantic_ai.models.function import FunctionModel

        from remit.hosts.pydantic_ai import RemitCapability

        def respond(messages, info):
            self.seen, step, last = str(messages), self.script.pop(0), messages[-1].parts[-1]
            self.told = str(last.content) if isinstance(last, ToolReturnPart) else None
            parts = [TextPart(step)] if isinstance(step, str) else [ToolCallPart(n, a, i) for i, n, a in step]
            return ModelResponse(parts)

        self.agent = Agent(
            FunctionModel(respond),
            tools=tools or self.functions,
            output_type=[output_type, DeferredToolRequests],
            capabilities=[RemitCapability(self.guard), *capabilities],
        )
        self.history = None

    def run(self, prompt=None, **options):
        result = asyncio.run(self.agent.run(prompt, message_history=self.history, **options))
        self.history = result.all_messages()
        return result.output

    def converse(self, prompt):
        from pydantic_ai import DeferredToolRequests, DeferredToolResults

        output = self.run(prompt)
        while isinstance(output, DeferredToolRequests):
            asked = {call.tool_call_id: output.metadata.get(call.tool_call_id, {}) for call in output.approvals}
            approvals = {id: self.person(metadata.get("question")) for id, metadata in asked.items()}
            output = self.run(deferred_tool_results=DeferredToolResults(approvals=approvals))
        return output


FRAMEWORKS = [LangChain, AsyncLangChain, OpenAIAgents, PydanticAI]
HOSTS = [Decorator, AsyncDecorator, ClaudeCode, Proxy, LegacyProxy, *FRAMEWORKS]
SERVED_HOSTS = [Decorator, AsyncDecorator, ClaudeCode, *FRAMEWORKS]
