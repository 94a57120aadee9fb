import asyncio
import json

from agents import (
    Agent,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    SQLiteSession,
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    function_tool,
)
from openai import AsyncOpenAI

from remit.hosts.openai_agents import protect
from tests.hosts.canary.chat import PICTURE_URL, VALUES, Chat, Excluding, encoded, fail

PICTURE = {"type": "input_image", "image_url": PICTURE_URL, "detail": "auto"}


def user(content):
    return {"role": "user", "content": content}


def text_part(text):
    return {"type": "input_text", "text": text}


def text_file(text):
    return {"filename": "a.txt", "file_data": f"data:text/plain;base64,{encoded(text)}"}


def old_call(text, sent=""):
    id = f"old_{(text + sent)[-4:]}"
    return [
        {"type": "function_call", "call_id": id, "name": "look", "arguments": json.dumps({"key": sent})},
        {"type": "function_call_output", "call_id": id, "output": text},
    ]


class OpenAIAgentsChat(Chat):
    additions = ("to the request", "to the instructions", "to the instructions of a request", "by a handoff")

    def start(self):
        self.has_thoughts = self.api == "responses"
        self.prompts = {
            "text": lambda text: [user(text)],
            "parts and a picture": lambda text: [user([text_part("See"), PICTURE, text_part(text)])],
            "two messages": lambda text: [user(text), user("Well?")],
            "a prefill": lambda text: [user(text), {"role": "assistant", "content": "Sure,"}],
        }
        self.attachments = {
            "a text file": lambda text: [user([text_part("See this."), {"type": "input_file", **text_file(text)}])]
        }
        self.histories = {
            "an answer": lambda text: [{"role": "assistant", "content": text}],
            "a developer's message": lambda text: [{"role": "developer", "content": text}],
            "a result": old_call,
            "a call": lambda text: old_call("Found.", text),
        }
        self.results = VALUES | {
            "an error": lambda text: fail(LookupError(text)),
            "an excluded field": lambda text: Excluding(note=text),
            "a text part": lambda text: ToolOutputText(text=text),
        }
        if self.api == "responses":
            self.additions += ("to stored instructions",)
            self.attachments["an unknown part"] = lambda text: [user([{"type": "hologram", "caption": text}])]
            self.histories |= {
                "an unknown item": lambda text: [{"type": "hologram", "caption": text}],
                "a provider's search": lambda text: [
                    {"type": "file_search_call", "id": f"fs_{text[-4:]}", "queries": [], "results": [{"text": text}]}
                ],
            }
            self.results |= {
                "parts and a picture": lambda text: [ToolOutputText(text=text), ToolOutputImage(image_url=PICTURE_URL)],
                "a text file": lambda text: ToolOutputFileContent(**text_file(text)),
            }
        self.client = AsyncOpenAI(api_key="none", base_url=self.model.url, max_retries=0)
        self.session = None if self.resends else SQLiteSession("chat")

    def add_to_request(self, data):
        request = data.model_data
        if text := self.adding.pop("to the request", None):
            request.input.append(user(text))
        request.instructions = self.adding.pop("to the instructions of a request", request.instructions)
        return request

    async def converse(self, messages, streams):
        model = (OpenAIChatCompletionsModel if self.api == "chat" else OpenAIResponsesModel)("scripted", self.client)
        tool = function_tool(self.look, failure_error_function=lambda _, error: str(error))
        instructions = self.adding.pop("to the instructions", "Help.")
        agent = Agent("helper", instructions=instructions, model=model, tools=[tool])
        if text := self.adding.pop("to stored instructions", None):
            agent.prompt = {"id": "pmpt_1", "variables": {"note": text}}
        config = RunConfig(call_model_input_filter=self.add_to_request)
        if text := self.adding.pop("by a handoff", None):
            agent = Agent("desk", model=model, handoffs=[agent])
            self.model.script.insert(0, [("transfer_to_helper", {})])
            config.handoff_input_filter = lambda data: data.clone(input_history=(*data.input_history, user(text)))
        arguments = protect(agent, self.guard), self.history if self.resends else messages
        if not streams:
            result = await Runner.run(*arguments, run_config=config, session=self.session)
            return result, result.final_output
        result = Runner.run_streamed(*arguments, run_config=config, session=self.session)
        events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
        return result, "".join(each.delta for each in events if each.type == "response.output_text.delta")

    def turn(self, messages, *, streams):
        self.history += messages
        with self.guard.run("chat"):
            result, shown = asyncio.run(self.converse(messages, streams))
        self.history += [item.to_input_item() for item in result.new_items]
        return shown
