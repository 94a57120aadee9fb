"""The adapter leans on private parts of the SDK's run loop, handoffs and tools, which these tests go through."""

import asyncio

import pytest
from pydantic import BaseModel

from remit.hosts.errors import Blocked
from tests.hosts import shop
from tests.hosts.drivers import OpenAIAgents
from tests.hosts.frameworks.common import LARGE, inputs, said, statuses


class Letter(BaseModel):
    to: str


def test_conversations_never_share_a_run(start):
    from agents import Runner

    driver = start(OpenAIAgents)
    driver.script = [[("a", "send", {"to": "ada"})], "Done."]
    with pytest.raises(Blocked, match=r"guard\.run"):
        asyncio.run(Runner.run(driver.agent, "Go."))
    assert driver.ran == []


def test_no_tool_runs_if_the_sdk_stops_asking_the_agent_for_its_tools(start):
    from agents import UserError

    driver = start(OpenAIAgents)
    del type(driver.agent).get_all_tools
    with pytest.raises(UserError, match="Remit did not let `wipe` run"):
        driver.call("wipe", {})
    assert driver.ran == []


def test_a_call_that_asks_does_not_run_if_the_sdk_fails_to_pause(start, monkeypatch):
    from agents.util import _approvals

    async def ignored(setting, *given, real=_approvals.evaluate_needs_approval_setting, **options):
        await real(setting, *given, **options)
        return False

    monkeypatch.setattr(_approvals, "evaluate_needs_approval_setting", ignored)
    driver = start(OpenAIAgents)
    assert "Nobody was asked" in driver.call("refund", LARGE)
    assert driver.ran == []


def test_hooks_that_are_set_later_do_not_displace_ours(start):
    from agents import AgentHooks

    driver = start(OpenAIAgents)
    driver.agent = driver.agent.clone(hooks=AgentHooks())
    assert driver.turn("Use PIN-1.", says="It is PIN-2.") == "It is [redacted]."
    assert "PIN-1" not in driver.seen


def test_a_tool_in_a_namespace_can_be_approved(start, tmp_path):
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


def test_a_session_never_sends_what_was_refused_or_masked(start):
    from agents import SQLiteSession

    driver = start(OpenAIAgents)
    driver.session = SQLiteSession("s")
    driver.turn("Use PIN-99.")
    said(driver, "a forbidden wish")
    assert driver.turn("Hello.") == "Done."
    assert "PIN-99" not in driver.seen
    assert "forbidden wish" not in driver.seen
    driver.session.close()


def test_the_tools_own_approval_is_kept(start):
    from agents import function_tool

    driver = start(OpenAIAgents)
    driver.start([function_tool(driver.functions[2], needs_approval=True)])
    driver.call("send", {"to": "ada"}, answer=False)
    driver.call("send", {"to": "bob"}, answer=True)
    assert (driver.questions, driver.ran) == ([None, None], ["send"])


def test_a_standing_approval_waives_no_question_that_was_not_shown(start):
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


def test_a_repeated_key_is_denied(start):
    driver = start(OpenAIAgents)
    assert "Remit denied" in driver.call("refund", '{"order": "A", "amount": 900, "amount": 1}')
    assert driver.ran == []


@pytest.mark.parametrize("how", ["plain", "wrapped", "added later"])
def test_a_handoff_is_guarded(start, how):
    from agents import Agent, function_tool, handoff

    driver = start(OpenAIAgents)
    other = Agent("other", tools=[function_tool(driver.functions[3])])
    driver.start(handoffs={"plain": [other], "wrapped": [handoff(other)]}.get(how, []))
    assert (other.hooks is None) == (how == "added later")
    driver.agent.handoffs = driver.agent.handoffs or [other]
    other.model = driver.model
    driver.script = [[("a", "transfer_to_other", {})], [("b", "wipe", {})], "Done."]
    driver.converse("Go.")
    assert [*driver.guard.gate.export(kinds=["context"])] == []  # A handoff has no result to mark the run.
    assert driver.ran == []
    assert "not granted" in driver.told


def test_an_agent_that_is_a_tool_is_guarded(start):
    from agents import Agent, function_tool

    driver = start(OpenAIAgents)
    inner = Agent("inner", tools=[function_tool(driver.functions[3])], model=driver.model)
    driver.start([inner.as_tool("send", "Helps.", parameters=Letter)])
    driver.script = [[("a", "send", {"to": "ada"})], [("b", "wipe", {})], "No.", "Done."]
    driver.converse("Go.")
    assert (driver.ran, statuses(driver)) == ([], ["consumed", "denied"])


def test_an_mcp_servers_tools_are_guarded(start):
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


def test_a_clones_new_tools_are_guarded(start):
    from agents import function_tool

    driver = start(OpenAIAgents)
    driver.agent = driver.agent.clone(tools=[function_tool(driver.functions[3])])
    assert "not granted" in driver.call("wipe", {})


def test_an_agent_as_a_tool_may_pause_and_is_charged_once(start, tmp_path):
    (tmp_path / "tools.yaml").write_text("tools: {helper: {arguments: {}}, send: {arguments: {}}}")
    (tmp_path / "policy.remit").write_text('import "tools.yaml" grant helper, send rule r on send { ask }')
    driver = start(OpenAIAgents)
    driver.start([driver.agent.as_tool("helper", "Helps.")])
    driver.script = [[("a", "helper", {"input": "Send."})], [("b", "send", {"to": "ada"})], "Sent.", "Done."]
    driver.answer = True
    assert driver.converse("Go.") == "Done."
    assert (driver.ran, statuses(driver)) == (["send"], ["consumed", "consumed"])


def test_streaming(start):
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


def test_a_tool_that_cannot_be_guarded_is_refused(guard):
    from agents import Agent, WebSearchTool

    from remit.hosts.openai_agents import protect

    search = WebSearchTool()
    with pytest.raises(ValueError, match="unguarded="):
        protect(Agent("a", tools=[search]), guard)
    assert protect(Agent("a", tools=[search]), guard, unguarded=[search]).tools == [search]


def run(driver, prompt, config=None, **options):
    from agents import RunConfig, Runner

    with driver.guard.run("shop"):
        return asyncio.run(Runner.run(driver.agent, prompt, run_config=RunConfig(**config or {}), **options))


def test_a_handoffs_nested_history_is_masked_and_is_not_input(start):
    from agents import Agent

    driver = start(OpenAIAgents)
    driver.agent.handoffs = [Agent("other", model=driver.model)]
    driver.script = [[("a", "transfer_to_other", {})], "Done."]
    run(driver, "Use PIN-1.", {"nest_handoff_history": True})
    assert ("Use [redacted]." in driver.seen, "PIN-1" in driver.seen) == (True, False)
    assert inputs(driver) == ["Use [redacted]."]


def test_the_users_words_are_input_whatever_a_filter_makes_of_them(start):
    def rewrite(data):
        data.model_data.input = [{"role": "user", "content": "In other words."}]
        return data.model_data

    driver = start(OpenAIAgents)
    driver.script = ["Done."]
    run(driver, "My words.", {"call_model_input_filter": rewrite})
    assert inputs(driver) == ["My words."]


def test_a_masked_message_goes_to_a_providers_conversation_once(start):
    driver = start(OpenAIAgents)
    driver.script = [[("a", "send", {"to": "ada"})], "Done."]
    run(driver, "Use PIN-1.", conversation_id="conv_1")
    assert [item["content"] for call in driver.model.calls for item in call.input if "role" in item] == [
        "Use [redacted]."
    ]


def test_the_model_that_ran_is_priced(start):
    from agents import ModelProvider

    class Provider(ModelProvider):
        def get_model(self, name):
            return driver.model

    priced = []
    driver = start(OpenAIAgents, price=lambda model, *_: priced.append(model) or 0)
    driver.script, driver.agent.model = ["Done."], "cheap"
    run(driver, "Hi.", {"model": "dear", "model_provider": Provider()})
    assert priced == ["dear"]


def test_a_result_that_is_the_final_answer_is_an_output(start, tmp_path):
    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant fetch rule r on output { redact /PIN-[0-9]+/ }')
    driver = start(OpenAIAgents)
    driver.start(tool_use_behavior="stop_on_first_tool")
    assert driver.turn("Go.", [("c", "fetch", {"page": "secret"})]) == "use [redacted] now"
