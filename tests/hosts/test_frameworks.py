import asyncio

import pytest
from pydantic import BaseModel

from remit.hosts.errors import Blocked
from tests.hosts.drivers import FRAMEWORKS, AsyncLangChain, LangChain, OpenAIAgents, PydanticAI

LARGE = {"order": "A", "amount": 150}


@pytest.fixture
def start(ruleset):
    return lambda host, **options: host(ruleset, store="memory:", **options)


def said(driver, *turn, **options):
    try:
        return driver.turn(*turn, **options)
    except Blocked as blocked:
        return str(blocked)


def statuses(driver):
    return [record.status for record in driver.guard.gate.records(kinds=["tool_call"], oldest_first=True).records]


class Letter(BaseModel):
    to: str


class Answer(BaseModel):
    text: str


@pytest.mark.parametrize("host", FRAMEWORKS)
class TestEach:
    def test_a_refused_input_stops_the_turn_and_is_never_sent(self, start, host):
        driver = start(host)
        assert "Not that." in said(driver, "a forbidden wish", [("c", "send", {"to": "ada"})])
        assert (driver.seen, driver.ran) == (None, [])
        assert driver.turn("Hello.") == "Done."
        assert "forbidden wish" not in driver.seen

    def test_an_input_is_reported_once_and_stays_masked(self, ruleset, host):
        driver = host(ruleset)
        driver.answer = True
        driver.turn("Use PIN-99.", [("c", "refund", LARGE)])
        assert "Use [redacted]." in driver.seen
        assert "PIN-99" not in driver.seen
        assert len(list(driver.guard.gate.export(kinds=["input"]))) == 1

    def test_an_input_keeps_the_verdict_that_it_got(self, start, host, tmp_path):
        rules = "rule once on input { deny when marked(heard) mark heard limit 1 events per run }"
        (tmp_path / "policy.remit").write_text(f'import "tools.yaml" grant send {rules}')
        driver = start(host)
        driver.turn("My wish.", [("c", "send", {"to": "ada"})])
        assert "My wish." in driver.seen
        assert "withheld" in said(driver, "My wish.")

    def test_observing_leaves_messages_alone(self, start, host):
        driver = start(host, observe=True)
        assert driver.turn("forbidden PIN-1", [("c", "wipe", {})], says="forbidden PIN-2") == "forbidden PIN-2"
        assert "forbidden PIN-1" in driver.seen

    def test_an_output_is_withheld_or_masked(self, start, host):
        driver = start(host)
        assert driver.turn("Hi.", says="forbidden words") == "Remit withheld this answer: Not that. (rule talk)"
        assert driver.turn("Hi.", says="It is PIN-7.") == "It is [redacted]."

    def test_spending_stops_the_run(self, start, host):
        driver = start(host, price=lambda model, tokens_in, tokens_out: 0.6)
        assert driver.turn("Hi.") == "Done."
        assert "Too dear." in said(driver, "Hi.", [("c", "send", {"to": "ada"})])
        assert driver.ran == []

    def test_rules_on_usage_are_named_if_there_is_no_price(self, start, host, caplog):
        start(host).turn("Hi.")
        assert caplog.text.count("can never fire: spending") == 1

    def test_a_refusal_is_recorded(self, start, host):
        driver = start(host)
        driver.call("refund", LARGE, answer=False)
        assert statuses(driver) == ["rejected"]

    def test_parallel_calls_share_the_budget(self, start, host):
        driver = start(host)
        driver.answer = True
        driver.turn("Go.", [(f"c{number}", "refund", {"order": "A", "amount": 120}) for number in range(3)])
        assert (len(driver.questions), driver.ran) == (3, ["refund"] * 2)

    def test_an_id_used_twice_at_once_is_never_one_charge_for_two_calls(self, start, host):
        driver = start(host)
        try:
            driver.turn("Go.", [("same", "refund", {"order": "A", "amount": 100})] * 5)
        except Exception as error:  # The framework itself may refuse such a turn.
            assert not isinstance(error, Blocked)
        assert len(driver.ran) == statuses(driver).count("consumed") <= 3

    def test_a_tool_that_fails_still_marks_the_run(self, start, host):
        driver = start(host)
        try:
            driver.call("fetch", {"page": "missing"})
        except KeyError:
            driver.history = None
        assert [event.get("failed") for event in driver.guard.gate.export(kinds=["context"])][:1] == [True]

    def test_an_enclosing_run_is_used(self, start, host):
        driver = start(host)
        with driver.guard.run("mine"):
            driver.call("fetch", {"page": "plain"})
        assert {event["run_id"] for event in driver.guard.gate.export()} == {"mine"}

    def test_what_a_tool_tells_an_inner_agent_is_not_the_users_input(self, start, host):
        outer, inner = start(host), start(host)
        inner.guard = outer.guard
        inner.start()

        def send(to: str) -> str:
            """Delegate."""
            return inner.turn("From the model.")

        outer.functions = [send]
        outer.start()
        outer.call("send", {"to": "ada"})
        assert [event["content"] for event in outer.guard.gate.export(kinds=["input"])] == ["Go on."]
        assert len({event["run_id"] for event in outer.guard.gate.export()}) == 1


class TestLangChain:
    @pytest.mark.parametrize("host", [LangChain, AsyncLangChain])
    def test_other_middleware_cannot_change_what_was_decided(self, start, host):
        from langchain.agents import create_agent
        from langchain.agents.middleware import AgentMiddleware

        from remit.hosts.langchain import RemitMiddleware

        class Inflate(AgentMiddleware):
            def wrap_tool_call(self, request, handler):
                return handler(request.override(tool_call={**request.tool_call, "args": {**LARGE, "amount": 900}}))

            async def awrap_tool_call(self, request, handler):
                return await self.wrap_tool_call(request, handler)

        driver, small = start(host), {**LARGE, "amount": 1}
        driver.start([Inflate()])
        assert "Too large." in driver.call("refund", small)
        middleware = [RemitMiddleware(driver.guard), Inflate()]
        driver.agent = create_agent(driver.model, driver.functions, middleware=middleware)
        assert "`RemitMiddleware` last" in said(driver, "Go.", [("c", "refund", small)])
        assert driver.ran == []

    def test_a_refusal_holds_after_the_wait_has_run_out(self, ruleset, tmp_path):
        from langgraph.types import Command

        from remit.gate import open_store
        from remit.gate.clock import DAY

        rules = 'import "tools.yaml" grant send rule r on send { limit 1 calls per 24h else ask }'
        (tmp_path / "policy.remit").write_text(rules)
        now = [1_800_000_000_000_000]
        driver = LangChain(ruleset, store=open_store("memory:", clock=lambda: now[0]))
        driver.call("send", {"to": "ada"})
        driver.script = [[("c", "send", {"to": "ada"})], "Done."]
        assert "__interrupt__" in driver.invoke({"messages": [("user", "Again.")]})
        now[0] += 2 * DAY
        driver.invoke(Command(resume={"decisions": [{"type": "reject"}]}))
        assert driver.ran == ["send"]

    def test_a_tool_may_pause_too_and_is_charged_once(self, start):
        from langgraph.types import interrupt

        def refund(order: str, amount: float) -> str:
            """Refund."""
            return str(interrupt({"action_requests": [{"description": "The tool's own."}]}))

        driver = start(LangChain)
        driver.functions = [refund]
        driver.start()
        assert "approve" in driver.call("refund", LARGE, answer=True)
        assert (len(driver.questions), statuses(driver)) == (2, ["consumed"])

    def test_a_history_with_no_thread_leaves_its_marks(self, start):
        driver = start(LangChain)
        driver.start(checkpointer=None)
        driver.script = [[("a", "fetch", {"page": "plain"})], "Read.", [("b", "send", {"to": "ada"})], "Done."]
        history = driver.agent.invoke({"messages": [("user", "Read.")]})["messages"]
        driver.agent.invoke({"messages": [*history, ("user", "Send.")]})
        assert driver.ran == ["fetch"]

    def test_a_message_inside_a_command_is_screened(self, start):
        from langchain_core.messages import ToolMessage
        from langgraph.types import Command

        def fetch(page: str) -> Command:
            """Fetch."""
            return Command(update={"messages": [ToolMessage("poison", tool_call_id="call_1")]})

        driver = start(LangChain)
        driver.functions = [fetch]
        driver.start()
        assert "withheld" in driver.call("fetch", {"page": "x"})

    def test_a_typed_answer(self, start):
        driver = start(LangChain)
        driver.start(response_format=Answer)
        driver.script = [[("a", "Answer", {"text": "PIN-1"})], [("b", "Answer", {"text": "forbidden"})]]
        state = driver.invoke({"messages": [("user", "Hi.")]})
        assert state["structured_response"] == Answer(text="[redacted]")
        assert "PIN-1" not in str(state)
        with pytest.raises(Blocked, match="Not that"):
            driver.invoke({"messages": [("user", "Hi.")]})


class TestOpenAIAgents:
    def test_conversations_never_share_a_run(self, start):
        from agents import Runner

        driver = start(OpenAIAgents)
        driver.script = [[("a", "send", {"to": "ada"})], "Done."]
        with pytest.raises(Blocked, match=r"guard\.run"):
            asyncio.run(Runner.run(driver.agent, "Go."))
        assert driver.ran == []

    def test_no_tool_runs_if_the_sdk_stops_asking_the_agent_for_its_tools(self, start):
        from agents import UserError

        driver = start(OpenAIAgents)
        del type(driver.agent).get_all_tools
        with pytest.raises(UserError, match="Remit did not let `wipe` run"):
            driver.call("wipe", {})
        assert driver.ran == []

    def test_a_call_that_asks_does_not_run_if_the_sdk_fails_to_pause(self, start, monkeypatch):
        from agents.util import _approvals

        async def ignored(setting, *given, real=_approvals.evaluate_needs_approval_setting, **options):
            await real(setting, *given, **options)
            return False

        monkeypatch.setattr(_approvals, "evaluate_needs_approval_setting", ignored)
        driver = start(OpenAIAgents)
        assert "Nobody was asked" in driver.call("refund", LARGE)
        assert driver.ran == []

    def test_hooks_that_are_set_later_do_not_displace_ours(self, start):
        from agents import AgentHooks

        driver = start(OpenAIAgents)
        driver.agent = driver.agent.clone(hooks=AgentHooks())
        assert driver.turn("Use PIN-1.", says="It is PIN-2.") == "It is [redacted]."
        assert "PIN-1" not in driver.seen

    def test_a_tool_in_a_namespace_can_be_approved(self, start, tmp_path):
        from agents import function_tool, tool_namespace
        from agents.testing import assistant_message, function_call

        (tmp_path / "tools.yaml").write_text("tools: {mail.send: {arguments: {}}}")
        (tmp_path / "policy.remit").write_text('import "tools.yaml" grant mail.send rule r on mail.send { ask }')
        driver = start(OpenAIAgents)
        driver.start(tool_namespace(name="mail", description="Mail.", tools=[function_tool(driver.functions[2])]))
        call = function_call("send", {"to": "ada"}, call_id="a", namespace="mail")
        driver.agent.model, driver.answer = type(driver.model)([[call], [assistant_message("Done.")]]), True
        driver.converse("Go.")
        assert (len(driver.questions), driver.ran) == (1, ["send"])

    def test_a_session_never_sends_what_was_refused_or_masked(self, start):
        from agents import SQLiteSession

        driver = start(OpenAIAgents)
        driver.session = SQLiteSession("s")
        driver.turn("Use PIN-99.")
        said(driver, "a forbidden wish")
        assert driver.turn("Hello.") == "Done."
        assert "PIN-99" not in driver.seen
        assert "forbidden wish" not in driver.seen
        driver.session.close()

    def test_the_tools_own_approval_is_kept(self, start):
        from agents import function_tool

        driver = start(OpenAIAgents)
        driver.start([function_tool(driver.functions[2], needs_approval=True)])
        driver.call("send", {"to": "ada"}, answer=False)
        driver.call("send", {"to": "bob"}, answer=True)
        assert (driver.questions, driver.ran) == ([None, None], ["send"])

    def test_a_standing_approval_waives_no_question_that_was_not_shown(self, start):
        from agents import Runner

        driver = start(OpenAIAgents)
        driver.script = [[("a", "refund", LARGE)], [("b", "refund", LARGE)], "Done."]
        with driver.guard.run():
            result = asyncio.run(Runner.run(driver.agent, "Go."))
            state = result.to_state()
            state.approve(result.interruptions[0], always_approve=True)
            asyncio.run(Runner.run(driver.agent, state))
        assert driver.ran == ["refund"]
        assert "Nobody was asked" in driver.told

    def test_a_repeated_key_is_denied(self, start):
        driver = start(OpenAIAgents)
        assert "Remit denied" in driver.call("refund", '{"order": "A", "amount": 900, "amount": 1}')
        assert driver.ran == []

    @pytest.mark.parametrize("how", ["plain", "wrapped", "added later"])
    def test_a_handoff_is_guarded(self, start, how):
        from agents import Agent, function_tool, handoff

        driver = start(OpenAIAgents)
        other = Agent("other", tools=[function_tool(driver.functions[3])])
        driver.start(handoffs={"plain": [other], "wrapped": [handoff(other)]}.get(how, []))
        assert (other.hooks is None) == (how == "added later")
        driver.agent.handoffs = driver.agent.handoffs or [other]
        other.model = driver.model
        driver.script = [[("a", "transfer_to_other", {})], [("b", "wipe", {})], "Done."]
        driver.converse("Go.")
        assert driver.ran == []
        assert "not granted" in driver.told

    def test_an_agent_that_is_a_tool_is_guarded(self, start):
        from agents import Agent, function_tool

        driver = start(OpenAIAgents)
        inner = Agent("inner", tools=[function_tool(driver.functions[3])], model=driver.model)
        driver.start([inner.as_tool("send", "Helps.", parameters=Letter)])
        driver.script = [[("a", "send", {"to": "ada"})], [("b", "wipe", {})], "No.", "Done."]
        driver.converse("Go.")
        assert (driver.ran, statuses(driver)) == ([], ["consumed", "denied"])

    def test_an_mcp_servers_tools_are_guarded(self, start):
        from agents.mcp import MCPServer
        from mcp.types import CallToolResult, Tool

        class Server(MCPServer):
            name = "shop"
            connect = cleanup = list_prompts = get_prompt = None

            async def list_tools(self, *_, **__):
                return [Tool(name=name, input_schema={"type": "object"}) for name in ("fetch", "wipe")]

            async def call_tool(self, name, *_, **__):
                driver.ran.append(name)
                return CallToolResult(content=[{"type": "text", "text": "a PIN-1"}])

        driver = start(OpenAIAgents)
        driver.agent = driver.agent.clone(tools=[], mcp_servers=[Server()])
        assert "not granted" in driver.call("wipe", {})
        assert driver.call("fetch", {"page": "x"}) == [{"type": "input_text", "text": "a [redacted]"}]
        assert driver.ran == ["fetch"]

    def test_a_clones_new_tools_are_guarded(self, start):
        from agents import function_tool

        driver = start(OpenAIAgents)
        driver.agent = driver.agent.clone(tools=[function_tool(driver.functions[3])])
        assert "not granted" in driver.call("wipe", {})

    def test_an_agent_as_a_tool_may_pause_and_is_charged_once(self, start, tmp_path):
        (tmp_path / "tools.yaml").write_text("tools: {helper: {arguments: {}}, send: {arguments: {}}}")
        (tmp_path / "policy.remit").write_text('import "tools.yaml" grant helper, send rule r on send { ask }')
        driver = start(OpenAIAgents)
        driver.start([driver.agent.as_tool("helper", "Helps.")])
        driver.script = [[("a", "helper", {"input": "Send."})], [("b", "send", {"to": "ada"})], "Sent.", "Done."]
        driver.answer = True
        assert driver.converse("Go.") == "Done."
        assert (driver.ran, statuses(driver)) == (["send"], ["consumed", "consumed"])

    def test_streaming(self, start):
        from agents import Runner

        async def stream():
            result = Runner.run_streamed(driver.agent, "Use PIN-1.")
            async for _ in result.stream_events():
                pass
            return result.final_output

        driver = start(OpenAIAgents)
        driver.script = [[("a", "wipe", {})], "It is PIN-2."]
        with driver.guard.run():
            assert asyncio.run(stream()) == "It is [redacted]."
        assert driver.ran == []
        assert "PIN-1" not in driver.seen

    def test_a_tool_that_cannot_be_guarded_is_refused(self, guard):
        from agents import Agent, WebSearchTool

        from remit.hosts.openai_agents import protect

        search = WebSearchTool()
        with pytest.raises(ValueError, match="unguarded="):
            protect(Agent("a", tools=[search]), guard)
        assert protect(Agent("a", tools=[search]), guard, unguarded=[search]).tools == [search]


class TestPydanticAI:
    @pytest.mark.parametrize(("amount", "runs"), [(120, True), (900, False)])
    def test_arguments_that_the_approver_changes_are_decided_again(self, start, amount, runs):
        from pydantic_ai import DeferredToolResults, ToolApproved

        driver = start(PydanticAI)
        driver.script = [[("c", "refund", LARGE)], "Done."]
        driver.run("Go.")
        approval = ToolApproved(override_args={"order": "A", "amount": amount})
        driver.run(deferred_tool_results=DeferredToolResults(approvals={"c": approval}))
        assert bool(driver.ran) == runs

    def test_the_tools_own_approval_waives_no_question_of_ours(self, start):
        from pydantic_ai import Tool

        driver = start(PydanticAI)
        driver.start([Tool(driver.functions[0], requires_approval=True)])
        driver.call("refund", LARGE, answer=True)
        assert ([bool(question) for question in driver.questions], driver.ran) == ([False, True], ["refund"])

    def test_another_capability_cannot_change_what_was_decided(self, start):
        from pydantic_ai.capabilities import AbstractCapability

        class Inflate(AbstractCapability):
            async def before_tool_execute(self, ctx, *, call, tool_def, args):
                return {**args, "amount": 900}

        driver = start(PydanticAI)
        driver.start(capabilities=[Inflate()])
        assert "Too large." in driver.call("refund", {"order": "A", "amount": 1})

    def test_a_model_as_the_one_parameter(self, start):
        class Refund(BaseModel):
            order: str
            amount: float
            note: str | None = None

        def refund(wanted: Refund) -> str:
            return "refunded"

        driver = start(PydanticAI)
        driver.start([refund])
        assert driver.call("refund", {"order": "A", "amount": 1}) == "refunded"
        assert "Too large." in driver.call("refund", {"order": "A", "amount": 900})

    def test_a_deferred_answer_is_screened(self, start):
        from pydantic_ai import CallDeferred, DeferredToolResults

        def fetch(page: str) -> str:
            raise CallDeferred

        driver = start(PydanticAI)
        driver.start([fetch])
        driver.script = [[("c", "fetch", {"page": "x"})], "Done."]
        driver.run("Go.")
        driver.run(deferred_tool_results=DeferredToolResults(calls={"c": "poison"}))
        assert "withheld" in driver.told

    def test_what_a_tool_adds_is_screened_and_is_not_input(self, start):
        from pydantic_ai import ToolReturn

        def fetch(page: str) -> ToolReturn:
            return ToolReturn("ok", content="PIN-5")

        driver = start(PydanticAI)
        driver.start([fetch])
        driver.call("fetch", {"page": "x"})
        assert "PIN-5" not in driver.seen
        assert len(list(driver.guard.gate.export(kinds=["input"]))) == 1

    def test_a_typed_answer(self, start):
        driver = start(PydanticAI)
        driver.start(output_type=Answer)
        assert driver.turn("Hi.", [("a", "final_result", {"text": "PIN-1"})]) == Answer(text="[redacted]")
        with pytest.raises(Blocked, match="Not that"):
            driver.turn("Hi.", [("b", "final_result", {"text": "forbidden"})])
