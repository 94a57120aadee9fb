import asyncio
from dataclasses import replace

from anthropic import AsyncAnthropic
from openai import AsyncOpenAI
from pydantic_ai import Agent, BinaryContent, ModelRetry, RunContext, ToolReturn
from pydantic_ai import messages as m
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models.anthropic import AnthropicModel
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.anthropic import AnthropicProvider
from pydantic_ai.providers.openai import OpenAIProvider

from remit.hosts.pydantic_ai import RemitCapability
from tests.hosts.canary import chat
from tests.hosts.canary.chat import VALUES, Chat, computed, fail, revealed_in_json

PICTURE = BinaryContent(chat.PICTURE, media_type="image/png")


def text_file(text):
    return BinaryContent(text.encode(), media_type="text/plain")


def user(content):
    return m.ModelRequest([m.UserPromptPart(content)])


def old_call(text, sent=""):
    id = f"old_{(text + sent)[-4:]}"
    return [
        m.ModelResponse([m.ToolCallPart("look", {"key": sent}, id)]),
        m.ModelRequest([m.ToolReturnPart("look", text, id)]),
    ]


class PydanticAIChat(Chat):
    additions = ("to the history", "to the request", "to the instructions", "to the queue")

    def start(self):
        self.has_thoughts = self.api == "messages"
        kind = AsyncAnthropic if self.api == "messages" else AsyncOpenAI
        self.client = kind(api_key="none", base_url=self.model.url, max_retries=0, timeout=30)
        self.prompts = {
            "text": lambda text: [user(text)],
            "parts and a picture": lambda text: [user(["See", PICTURE, text])],
            "tagged text": lambda text: [user([m.TextContent(text)])],
        }
        self.attachments = {"a text file": lambda text: [user(["See this.", text_file(text)])]}
        self.histories = {
            "an answer": lambda text: [m.ModelResponse([m.TextPart(text)])],
            "a system prompt": lambda text: [m.ModelRequest([m.SystemPromptPart(text)])],
            "a retry's feedback": lambda text: [
                m.ModelRequest([m.RetryFeedbackPart(text, retry=m.RetryInfo(cause="model_retry"))])
            ],
            "a result": old_call,
            "a call": lambda text: old_call("Found.", text),
        }
        self.results = VALUES | {
            "a failure": lambda text: fail(ToolFailed(text)),
            "a retry": lambda text: fail(ModelRetry(text)),
            "a computed field": computed,
            "a field that only JSON reveals": revealed_in_json,
            "an iterator": lambda text: iter(["first", text]),
            "a text file": text_file,
            "parts and a picture": lambda text: [text, PICTURE],
            "added content": lambda text: ToolReturn("Found.", content=[text, PICTURE]),
            "a queued message": lambda text: lambda ctx: ctx.enqueue(text, priority="asap") and "Found.",
        }

    def agent(self):
        adding, client = self.adding, self.client

        class Adder(AbstractCapability):
            async def before_run(self, ctx):
                if text := adding.pop("to the queue", None):
                    ctx.enqueue(text)

            async def process_history(self, ctx, messages):
                text = adding.pop("to the history", None)
                return [*messages[:-1], user(text), messages[-1]] if text else messages

            async def before_model_request(self, ctx, request):
                text = adding.pop("to the request", None)
                return replace(request, messages=[*request.messages, user(text)]) if text else request

        def look(ctx: RunContext, key: str):
            return found(ctx) if callable(found := self.look(key)) else found

        if self.api == "messages":
            model = AnthropicModel("scripted", provider=AnthropicProvider(anthropic_client=client))
        else:
            kind = OpenAIChatModel if self.api == "chat" else OpenAIResponsesModel
            model = kind("scripted", provider=OpenAIProvider(openai_client=client))
        instructions, capabilities = adding.pop("to the instructions", "Help."), [Adder(), RemitCapability(self.guard)]
        return Agent(model, instructions=instructions, tools=[look], capabilities=capabilities)

    async def converse(self, messages, streams):
        # A front end sends its newest message as the last of the history.
        prompt, history = (None, []) if self.resends else (messages[-1].parts[0].content, messages[:-1])
        options = {"message_history": [*self.history, *history], "conversation_id": "chat"}
        if not streams:
            result = await self.agent().run(prompt, **options)
            return result, result.output
        async with self.agent().run_stream(prompt, **options) as result:
            return result, "".join([piece async for piece in result.stream_text(delta=True, debounce_by=None)])

    def turn(self, messages, *, streams):
        self.history += messages if self.resends else []
        result, shown = asyncio.run(self.converse(messages, streams))
        self.history = [*self.history, *result.new_messages()] if self.resends else result.all_messages()
        return shown
