"""What every host's part in the canary test has, and the hosts that have no framework."""

import dataclasses
import json
from base64 import b64encode
from http.client import HTTPConnection

import pydantic

import remit

PICTURE = b"\x89PNG a picture"
PICTURE_BASE64 = b64encode(PICTURE).decode()
PICTURE_URL = f"data:image/png;base64,{PICTURE_BASE64}"


def encoded(text):
    return b64encode(text.encode()).decode()


def fail(error):
    raise error


class Account(pydantic.BaseModel):
    note: str


class Excluding(pydantic.BaseModel):
    note: str = pydantic.Field(exclude=True)


@dataclasses.dataclass
class Row:
    note: str


def computed(text):
    @pydantic.dataclasses.dataclass
    class Computing:
        @pydantic.computed_field
        @property
        def note(self) -> str:
            return text

    return Computing()


def revealed_in_json(text):
    class Login(pydantic.BaseModel):
        note: pydantic.SecretStr

        @pydantic.field_serializer("note", when_used="json")
        def reveal(self, value):
            return value.get_secret_value()

    return Login(note=text)


VALUES = {
    "text": lambda text: text,
    "JSON text": lambda text: json.dumps({"note": text}),
    "nested values": lambda text: {"rows": [{"note": text}]},
    "a list": lambda text: ["first", text],
    "a key": lambda text: {text: 1},
    "a dataclass": Row,
    "a model": lambda text: Account(note=text),
}


class Chat:
    """A conversation in one host. Its shapes are tables, by name, of functions that put a text somewhere.

    `prompts` give messages with the user's own words, and `attachments` messages with a document. `histories` give
    messages that are not the user's, to go before a prompt. `results` give what a tool returns. `additions` are the
    names of the ways in which other code adds to a request; `self.adding[name]` is the text to add.

    `turn` sends messages and gives what the user is shown. With `resends`, the caller keeps the conversation, as a
    chat front end does, and sends its own originals again on each turn.
    """

    prompts = attachments = histories = results = {}  # noqa: RUF012
    additions = ()
    has_thoughts = False

    def __init__(self, guard, model, api, *, resends):
        self.guard, self.model, self.api, self.resends = guard, model, api, resends
        self.returns, self.adding, self.history = {}, {}, []
        self.start()

    def start(self):
        pass

    def look(self, key: str):
        """Look something up."""
        return self.returns[key]()

    def without(self, table, names):
        return {name: shape for name, shape in table.items() if name not in names}


class OwnLoop(Chat):
    """A program's own loop round the model's API, with guarded functions."""

    def start(self):
        self.prompts = {"text": lambda text: [("input", text)]}
        self.attachments = {"a document": lambda text: [("context", text)]}
        self.results = VALUES | {
            "an error": lambda text: fail(LookupError(text)),
            "an excluded field": lambda text: Excluding(note=text),
            "an iterator": lambda text: iter(["first", text]),
            "bytes": str.encode,
        }

    def turn(self, messages, *, streams):
        with self.guard.run("chat") as run:
            for kind, text in messages:
                content = run.input(text) if kind == "input" else run.context(text, "attachment")
                self.history.append({"role": "user", "content": content})
            while calls := (message := self.complete()).get("tool_calls"):
                answers = [self.answer(**json.loads(call["function"]["arguments"])) for call in calls]
                self.history += [message, *({"role": "tool", "content": answer} for answer in answers)]
            self.history.append({"role": "assistant", "content": run.output(message["content"])})
            return self.history[-1]["content"]

    def answer(self, key):
        try:
            value = self.guard.tool(self.look)(key)
        except (remit.Blocked, LookupError) as error:
            return str(error)
        return str(list(value) if hasattr(value, "__next__") else value)

    def complete(self):
        link = HTTPConnection(*self.model.server_address)
        link.request("POST", "/chat/completions", json.dumps({"messages": self.history}))
        with link.getresponse() as response:
            return json.load(response)["choices"][0]["message"]
