import pytest
from pydantic import BaseModel

from remit.hosts.errors import Blocked
from tests.hosts import shop
from tests.hosts.drivers import PydanticAI
from tests.hosts.frameworks.common import LARGE, Answer, inputs, statuses


@pytest.mark.parametrize(("amount", "runs"), [(120, True), (900, False)])
def test_arguments_that_the_approver_changes_are_decided_again(start, amount, runs):
    from pydantic_ai import DeferredToolResults, ToolApproved

    driver = start(PydanticAI)
    driver.script = [[("c", "refund", LARGE)], "Done."]
    driver.run("Go.")
    approval = ToolApproved(override_args={"order": "A", "amount": amount})
    driver.run(deferred_tool_results=DeferredToolResults(approvals={"c": approval}))
    assert bool(driver.ran) == runs


def test_the_tools_own_approval_waives_no_question_of_ours(start):
    from pydantic_ai import Tool

    driver = start(PydanticAI)
    driver.start([Tool(driver.functions[0], requires_approval=True)])
    driver.call("refund", LARGE, answer=True)
    assert ([bool(question) for question in driver.questions], driver.ran) == ([False, True], ["refund"])


def test_another_capability_cannot_change_what_was_decided(start):
    from pydantic_ai.capabilities import AbstractCapability

    class Inflate(AbstractCapability):
        async def before_tool_execute(self, ctx, *, call, tool_def, args):
            return {**args, "amount": 900}

    driver = start(PydanticAI)
    driver.start(capabilities=[Inflate()])
    assert "Too large." in driver.call("refund", {"order": "A", "amount": 1})


def test_a_model_as_the_one_parameter(start):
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


def test_a_deferred_answer_is_screened(start):
    from pydantic_ai import CallDeferred, DeferredToolResults

    def fetch(page: str) -> str:
        raise CallDeferred

    driver = start(PydanticAI)
    driver.start([fetch])
    driver.script = [[("c", "fetch", {"page": "x"})], "Done."]
    driver.run("Go.")
    driver.run(deferred_tool_results=DeferredToolResults(calls={"c": "poison"}))
    assert "withheld" in driver.told


def test_what_a_tool_adds_is_screened_and_is_not_input(start):
    from pydantic_ai import ToolReturn

    def fetch(page: str) -> ToolReturn:
        return ToolReturn("ok", content="PIN-5")

    driver = start(PydanticAI)
    driver.start([fetch])
    driver.call("fetch", {"page": "x"})
    assert "PIN-5" not in driver.seen
    assert len(list(driver.guard.gate.export(kinds=["input"]))) == 1


def test_a_typed_answer(start):
    driver = start(PydanticAI)
    driver.start(output_type=Answer)
    assert driver.turn("Hi.", [("a", "final_result", {"text": "PIN-1"})]) == Answer(text="[redacted]")
    with pytest.raises(Blocked, match="Not that"):
        driver.turn("Hi.", [("b", "final_result", {"text": "forbidden"})])


@pytest.mark.parametrize("form", ["a failure", "a retry", "added content"])
def test_an_external_tools_answer_is_screened(start, form, tmp_path):
    from pydantic_ai import DeferredToolResults, ModelRetry, ToolDefinition, ToolReturn
    from pydantic_ai.exceptions import ToolFailed
    from pydantic_ai.toolsets import ExternalToolset

    answers = {
        "a failure": ToolFailed,
        "a retry": ModelRetry,
        "added content": lambda text: ToolReturn("ok", content=text),
    }
    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant fetch rule r on result of fetch { redact /PIN-[0-9]+/ }')
    driver, external = start(PydanticAI), [ExternalToolset([ToolDefinition(name="fetch")])]
    driver.start(driver.functions[:1])
    driver.script = [[("c", "fetch", {"page": "x"})], "Done."]
    driver.run("Go.", toolsets=external)
    driver.run(deferred_tool_results=DeferredToolResults(calls={"c": answers[form]("a PIN-5")}), toolsets=external)
    assert ("a [redacted]" in driver.seen, "PIN-5" in driver.seen, inputs(driver)) == (True, False, ["Go."])


@pytest.mark.parametrize("served", [False, True])
def test_an_external_tools_call_is_decided_before_it_is_handed_out(start, ruleset, serve, served):
    from pydantic_ai import DeferredToolResults, ToolDefinition
    from pydantic_ai.toolsets import ExternalToolset

    driver = PydanticAI(ruleset, server=serve(ruleset)) if served else start(PydanticAI)
    driver.start(driver.functions[1:])
    driver.answer, external = True, [ExternalToolset([ToolDefinition(name="refund")])]
    driver.script = [[(str(amount), "refund", {"order": "A", "amount": amount}) for amount in (90, 900, 150)], "Done."]
    handed_out = [call.tool_call_id for call in driver.run("Go.", toolsets=external).calls]
    assert handed_out == (["90", "150"] if served else ["90"])
    driver.run(deferred_tool_results=DeferredToolResults(calls=dict.fromkeys(handed_out, "paid")), toolsets=external)
    assert ("Too large." in driver.seen, "paid" in driver.seen) == (True, True)
    if served:
        assert [each["outcome"] for each in driver.server.records(kind="tool_call")] == ["succeeded", None, "succeeded"]
    else:
        assert statuses(driver) == ["consumed", "denied", "rejected"]


def test_what_an_output_function_returns_is_an_output(start):
    def answer(page: str) -> str:
        return shop.PAGES[page]

    driver = start(PydanticAI)
    driver.start(output_type=answer)
    assert driver.turn("Go.", [("c", "final_result", {"page": "secret"})]) == "use [redacted] now"


def test_a_reply_without_usage_crashes_nothing(start, monkeypatch):
    from pydantic_ai import ModelResponse

    monkeypatch.setattr(ModelResponse, "cost", lambda _: float("no usage"))
    assert start(PydanticAI).turn("Hi.") == "Done."


def test_a_call_that_fails_validation_has_no_result(start):
    driver = start(PydanticAI)
    driver.script = [
        [("a", "fetch", {"page": ["PIN-1"]}), ("b", "search", {})],
        [("c", "send", {"to": "ada"})],
        "Done.",
    ]
    driver.run("Go.")
    assert (driver.ran, [event["source"] for event in driver.guard.gate.export(kinds=["context"])]) == (["send"],) * 2


def test_what_an_output_function_tells_an_agent_is_not_the_users_input(start):
    from pydantic_ai import Agent

    from remit.hosts.pydantic_ai import RemitCapability

    async def hand_off(task: str) -> str:
        return (await Agent("test", capabilities=[RemitCapability(driver.guard)]).run(task)).output

    driver = start(PydanticAI)
    driver.start(output_type=hand_off)
    assert "success" in driver.turn("Go.", [("c", "final_result", {"task": "Write to eve."})])
    assert inputs(driver) == ["Go."]
