"""The OpenAI Agents SDK's shell, patch and custom tools."""

import pytest

from tests.hosts.drivers import OpenAIAgents

RULES = r"""
import "tools.yaml"
grant shell, apply_patch, query
rule calls on tool_call {
  deny when content contains "wipe" because "Never."
  ask when content contains "deploy" because "Sure?"
  limit 3 calls per run because "Spent."
}
rule results on context { redact /PIN-\d+/ }
"""


class Local(OpenAIAgents):
    """Its model calls the tool `name` on a text, and the tool answers with that text and a PIN."""

    name = on_approval = None

    def start(self):
        import agents
        from agents.testing import ModelStep, ScriptedModel, assistant_message

        from remit.hosts.openai_agents import protect

        def execute(text):
            self.ran.append(text)
            if text == "fail":
                raise OSError("fail PIN-1")
            return f"{text} PIN-1"

        def shell(request):
            return agents.ShellResult([agents.ShellCommandOutput(stdout=execute(request.data.action.commands[0]))])

        class Editor:
            async def delete_file(self, operation):
                return agents.ApplyPatchResult(output=execute(operation.path))

        def respond(request):
            self.told, step = str(request.input[-1]), self.script.pop(0)
            return ModelStep(output=[step or assistant_message("Done.")])

        agents.set_tracing_disabled(True)
        tools = [
            agents.ShellTool(shell, on_approval=self.on_approval),
            agents.ApplyPatchTool(Editor(), on_approval=self.on_approval),
            agents.CustomTool("query", "Query.", lambda _, text: execute(text), on_approval=self.on_approval),
        ]
        model = ScriptedModel([ModelStep.respond(respond)] * 99)
        self.agent, self.session = protect(agents.Agent("a", model=model, tools=tools), self.guard), None

    def use(self, text, answer=None):
        from openai.types import responses

        ids = {"id": f"item_{len(self.ran)}{text}{answer}", "call_id": f"call_{len(self.ran)}{text}{answer}"}
        if self.name == "shell":
            call = responses.ResponseFunctionShellToolCall(
                type="shell_call", status="completed", action={"commands": [text]}, **ids
            )
        elif self.name == "apply_patch":
            call = responses.ResponseApplyPatchToolCall(
                type="apply_patch_call", status="completed", operation={"type": "delete_file", "path": text}, **ids
            )
        else:
            call = responses.ResponseCustomToolCall(type="custom_tool_call", name="query", input=text, **ids)
        self.script, self.answer = [call, None], answer
        self.converse("Go.")
        return self.told


@pytest.fixture
def ruleset(tmp_path):
    tools = ", ".join(f"{name}: {{arguments: {{type: object}}}}" for name in ("shell", "apply_patch", "query"))
    (tmp_path / "tools.yaml").write_text(f"tools: {{{tools}}}")
    (tmp_path / "policy.remit").write_text(RULES)
    return tmp_path / "policy.remit"


@pytest.mark.parametrize("name", ["shell", "apply_patch", "query"])
@pytest.mark.parametrize("is_served", [False, True])
def test_each_call_is_decided_and_reported_once(ruleset, serve, name, is_served):
    server = serve(ruleset) if is_served else None
    driver = Local(ruleset, server=server)
    driver.name = name
    with driver.cleanup:
        assert "Never." in driver.use("wipe")
        driver.use("deploy", answer=False)
        for text in ("list", "fail", "deploy"):
            assert f"{text} [redacted]" in driver.use(text, answer=True)
        assert "Spent." in driver.use("list")
        assert driver.ran == ["list", "fail", "deploy"]
        assert ["Sure?" in question for question in driver.questions] == [True, True]
        if server is None:
            assert [event["source"] for event in driver.guard.gate.export(kinds=["context"])] == [name] * 3
            assert driver.guard.gate.records(status="pending").records == []


def test_the_tools_own_callback_answers_no_question_of_ours(ruleset):
    driver = Local(ruleset)
    driver.name, driver.on_approval = "shell", lambda *_: {"approve": True}
    driver.start()
    with driver.cleanup:
        assert "Sure?" in driver.use("deploy")
    assert driver.ran == []
