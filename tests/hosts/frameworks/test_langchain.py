import asyncio

import pytest

from remit.hosts.errors import Blocked
from tests.hosts import shop
from tests.hosts.drivers import AsyncLangChain, LangChain
from tests.hosts.frameworks.common import LARGE, Answer, said, statuses


@pytest.mark.parametrize("host", [LangChain, AsyncLangChain])
def test_other_middleware_cannot_change_what_was_decided(start, host):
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


def test_a_refusal_holds_after_the_wait_has_run_out(ruleset, tmp_path):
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


def test_a_tool_may_pause_too_and_is_charged_once(start):
    from langgraph.types import interrupt

    def refund(order: str, amount: float) -> str:
        """Refund."""
        return str(interrupt({"action_requests": [{"description": "The tool's own."}]}))

    driver = start(LangChain)
    driver.functions = [refund]
    driver.start()
    assert "approve" in driver.call("refund", LARGE, answer=True)
    assert (len(driver.questions), statuses(driver)) == (2, ["consumed"])


def test_a_history_with_no_thread_leaves_its_marks(start):
    driver = start(LangChain)
    driver.start(checkpointer=None)
    driver.script = [[("a", "fetch", {"page": "plain"})], "Read.", [("b", "send", {"to": "ada"})], "Done."]
    history = driver.agent.invoke({"messages": [("user", "Read.")]})["messages"]
    driver.agent.invoke({"messages": [*history, ("user", "Send.")]})
    assert driver.ran == ["fetch"]


def test_a_message_inside_a_command_is_screened(start):
    from langchain_core.messages import ToolMessage
    from langgraph.types import Command

    def fetch(page: str) -> Command:
        """Fetch."""
        return Command(update={"messages": [ToolMessage("poison", tool_call_id="call_1")]})

    driver = start(LangChain)
    driver.functions = [fetch]
    driver.start()
    assert "withheld" in driver.call("fetch", {"page": "x"})


def test_a_typed_answer(start):
    driver = start(LangChain)
    driver.start(response_format=Answer)
    driver.script = [[("a", "Answer", {"text": "PIN-1"})], [("b", "Answer", {"text": "forbidden"})]]
    state = driver.invoke({"messages": [("user", "Hi.")]})
    assert state["structured_response"] == Answer(text="[redacted]")
    assert "PIN-1" not in str(state)
    with pytest.raises(Blocked, match="Not that"):
        driver.invoke({"messages": [("user", "Hi.")]})


def resume(driver, *decisions):
    from langgraph.types import Command

    return driver.invoke(Command(resume={"decisions": list(decisions)}))


def pause(driver, *amounts):
    calls = [(f"c{amount}", "refund", {"order": "A", "amount": amount}) for amount in amounts]
    driver.script = [calls, "Done."]
    return driver.invoke({"messages": [("user", "Go.")]})["__interrupt__"]


YES, NO = {"type": "approve"}, {"type": "reject"}


@pytest.mark.parametrize("host", [LangChain, AsyncLangChain])
def test_parallel_asks_are_one_interrupt_and_a_note_reaches_the_model(start, host):
    driver = start(host)
    [asked] = pause(driver, 110, 5, 120)
    assert [request["args"]["amount"] for request in asked.value["action_requests"]] == [110, 120]
    resume(driver, YES, {**NO, "message": "Offer a voucher."})
    assert (driver.ran, "Offer a voucher." in driver.told) == (["refund"] * 2, True)


@pytest.mark.parametrize("decisions", [[], [YES, YES], [{"type": "edit"}], ["approve"]])
def test_an_answer_of_another_form_refuses(start, decisions):
    driver = start(LangChain)
    pause(driver, 110)
    resume(driver, *decisions)
    assert (driver.ran, statuses(driver)) == ([], ["rejected"])


@pytest.mark.parametrize("host", [LangChain, AsyncLangChain])
@pytest.mark.parametrize(("second", "runs"), [(YES, 2), (NO, 1)])
def test_a_yes_is_not_replayed_to_a_retry(start, host, second, runs):
    from langchain.agents.middleware import ToolRetryMiddleware

    def refund(order: str, amount: float) -> str:
        """Refund."""
        driver.ran.append("refund")
        return "refunded" if driver.ran[1:] else [][0]

    driver = start(host)
    driver.functions = [refund]
    driver.start([ToolRetryMiddleware(max_retries=2, initial_delay=0, jitter=False)])
    pause(driver, 110)
    assert "__interrupt__" in resume(driver, YES)
    assert "__interrupt__" not in resume(driver, second)
    assert len(driver.ran) == runs


def test_a_yes_does_not_cover_a_reviewers_edit(start):
    from langchain.agents.middleware import HumanInTheLoopMiddleware

    driver = start(LangChain)
    driver.start([HumanInTheLoopMiddleware({"refund": True})])
    pause(driver, 110)
    resume(driver, YES)
    edit = {"type": "edit", "edited_action": {"name": "refund", "args": {"order": "A", "amount": 290}}}
    [asked] = resume(driver, edit)["__interrupt__"]
    assert (asked.value["action_requests"][0]["args"]["amount"], driver.ran) == (290, [])
    resume(driver, NO)
    assert (driver.ran, statuses(driver)) == ([], ["rejected"] * 2)


def test_a_result_that_is_the_final_answer_is_an_output(start, tmp_path):
    from langchain_core.tools import tool

    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant fetch rule r on output { redact /PIN-[0-9]+/ }')
    driver = start(LangChain)
    driver.functions = [tool(return_direct=True)(driver.functions[1])]
    driver.start()
    assert driver.turn("Go.", [("c", "fetch", {"page": "secret"})]) == "use [redacted] now"


@pytest.mark.parametrize("form", ["messages", "events"])
def test_a_stream_has_the_screened_answer_once(start, form):
    """This leans on LangChain's private `_StreamingCallbackHandler`."""
    from langchain.agents import create_agent
    from langchain_core.language_models import GenericFakeChatModel

    from remit.hosts.langchain import RemitMiddleware

    model, given = GenericFakeChatModel(messages=iter(["It is PIN-7 now."])), {"messages": [("user", "Hi.")]}
    agent = create_agent(model, middleware=[RemitMiddleware(start(LangChain).guard)])

    async def events():
        return [event async for event in agent.astream_events(given)]

    if form == "messages":
        streamed = chunks = [chunk for chunk, _ in agent.stream(given, stream_mode="messages")]
    else:
        streamed = asyncio.run(events())
        chunks = [event["data"]["chunk"] for event in streamed if event["event"] == "on_chat_model_stream"]
    assert [(chunk.type, chunk.text) for chunk in chunks] == [("AIMessageChunk", "It is [redacted] now.")]
    assert "PIN-7" not in str(streamed)


def test_a_typed_answer_that_must_be_tried_again_has_no_result(start):
    driver = start(LangChain)
    driver.start(response_format=Answer)
    driver.script = [[("a", "Answer", {})], [("b", "Answer", {"text": "Hello."})]]
    assert driver.invoke({"messages": [("user", "Hi.")]})["structured_response"] == Answer(text="Hello.")
    assert [*driver.guard.gate.export(kinds=["context"])] == []
