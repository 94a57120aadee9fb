import asyncio

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, before_model
from langchain.tools import ToolRuntime
from langchain_anthropic import ChatAnthropic
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, ChatMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from remit.hosts.langchain import RemitMiddleware
from tests.hosts.canary.chat import PICTURE_BASE64, VALUES, Chat, Excluding, encoded, fail

PICTURE = {"type": "image", "mime_type": "image/png", "base64": PICTURE_BASE64}


def text_part(text):
    return {"type": "text", "text": text}


def attached(part):
    return [HumanMessage([text_part("See this."), part])]


def old_call(text, sent=""):
    id = f"old_{(text + sent)[-4:]}"
    return [
        AIMessage("", tool_calls=[{"id": id, "name": "look", "args": {"key": sent, "data": sent}}]),
        ToolMessage(text, tool_call_id=id),
    ]


def command(*messages):
    return lambda id: Command(update={"messages": [ToolMessage("Found.", tool_call_id=id), *messages]})


class LangChainChat(Chat):
    additions = ("to the state", "to the request", "to the instructions")

    def start(self):
        self.has_thoughts = self.api != "chat"
        self.prompts = {
            "text": lambda text: [HumanMessage(text)],
            "a tuple": lambda text: [("user", text)],
            "parts and a picture": lambda text: [HumanMessage([text_part("See"), PICTURE, text_part(text)])],
            "two messages": lambda text: [{"role": "user", "content": text}, HumanMessage("Well?")],
            "a prefill": lambda text: [HumanMessage(text), AIMessage("Sure,")],
        }
        file = {"type": "file", "mime_type": "text/plain", "filename": "a.txt"}
        self.attachments = {
            "a text file": lambda text: attached({**file, "base64": encoded(text)}),
            "a script": lambda text: attached({**file, "mime_type": "application/x-sh", "base64": encoded(text)}),
        }
        if self.api == "responses":
            self.attachments |= {
                "a data URL": lambda text: attached({"type": "file", "url": f"data:text/csv;base64,{encoded(text)}"}),
                "a file of no type": lambda text: attached({"type": "file", "file": {"file_data": encoded(text)}}),
            }
        self.histories = {
            "an answer": lambda text: [AIMessage(text)],
            "a result": old_call,
            "a call": lambda text: old_call("Found.", text),
        }
        if self.api == "messages":
            self.attachments |= {
                "text-plain": lambda text: attached({"type": "text-plain", "mime_type": "text/plain", "text": text}),
                "a document": lambda text: attached(
                    {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": text}}
                ),
                "a search result": lambda text: attached(
                    {"type": "search_result", "source": "a", "title": "A", "content": [text_part(text)]}
                ),
            }
        else:
            self.histories |= {
                "a system message": lambda text: [SystemMessage(text)],
                "another role": lambda text: [ChatMessage(text, role="developer"), AIMessage("Noted.")],
            }
        if self.api == "chat":
            self.histories |= {
                "a call that is no JSON": lambda text: [
                    AIMessage("", invalid_tool_calls=[{"id": "broken", "name": "look", "args": text, "error": None}])
                ],
                "a call in the older form": lambda text: [
                    AIMessage("", additional_kwargs={"function_call": {"name": "look", "arguments": text}})
                ],
            }
        if self.api != "responses":
            self.attachments["an unknown part"] = lambda text: attached({"type": "hologram", "caption": text})
        self.results = VALUES | {
            "an error": lambda text: fail(ToolException(text)),
            "an excluded field": lambda text: Excluding(note=text),
            "a document": lambda text: [Document(text)],
            "parts and a picture": lambda text: [text_part(text), PICTURE],
            "a message": lambda text: lambda id: ToolMessage(text, tool_call_id=id),
            "a command's dict": lambda text: (
                lambda id: Command(update={"messages": [{"role": "tool", "content": text, "tool_call_id": id}]})
            ),
            "a command's user message": lambda text: command(HumanMessage(text)),
        }
        options = {"model": "scripted", "api_key": "none", "base_url": self.model.url, "max_retries": 0}
        if self.api == "messages":
            self.client = ChatAnthropic(**options)
        else:
            self.client = ChatOpenAI(**options, use_responses_api=self.api == "responses")
        self.saver = None if self.resends else InMemorySaver()

    def agent(self):
        chat = self

        @before_model
        def add_to_state(state, runtime):
            return {"messages": [HumanMessage(text)]} if (text := chat.adding.pop("to the state", None)) else None

        class AddToRequest(AgentMiddleware):
            def wrap_model_call(self, request, handler):
                if text := chat.adding.pop("to the request", None):
                    request = request.override(messages=[*request.messages, HumanMessage(text)])
                if text := chat.adding.pop("to the instructions", None):
                    request = request.override(system_message=SystemMessage(text))
                return handler(request)

            async def awrap_model_call(self, request, handler):
                return await self.wrap_model_call(request, handler)

        def look(key: str, runtime: ToolRuntime):
            """Look something up."""
            return found(runtime.tool_call_id) if callable(found := chat.look(key)) else found

        tool = StructuredTool.from_function(look, handle_tool_error=True)
        middleware = [add_to_state, AddToRequest(), RemitMiddleware(self.guard)]
        return create_agent(self.client, [tool], middleware=middleware, checkpointer=self.saver)

    def turn(self, messages, *, streams):
        self.history += messages
        given, thread = (
            {"messages": self.history if self.resends else messages},
            {"configurable": {"thread_id": "chat"}},
        )
        if streams:
            events = list(self.agent().stream(given, thread, stream_mode=["messages", "values"]))
            state = next(value for mode, value in reversed(events) if mode == "values")
            tokens = [value[0] for mode, value in events if mode == "messages"]
            shown = "".join(token.text for token in tokens if isinstance(token, AIMessage))
        else:
            state = asyncio.run(self.agent().ainvoke(given, thread))
            shown = state["messages"][-1].text
        self.history += state["messages"][len(self.history) :]
        return shown
