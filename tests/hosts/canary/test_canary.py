"""Put a canary in every kind of message, part and result, over several turns, and read what the model's server got.

Each place gets its own canary, between a word that says what kind of place it is and a number: `said-0007`. That label
shows where the text arrived. The order of the turns, and which are streamed, is drawn from a seed.
"""

import random
import re
from base64 import b64decode
from contextlib import suppress
from importlib import import_module
from itertools import count, zip_longest

import pytest

import remit
from tests.hosts.canary.chat import PICTURE_BASE64
from tests.hosts.canary.model import THOUGHT, ModelServer

RULES = {
    "mask": r"rule canary on input, context, output { redact /CANARY\d+/ }",
    "deny": 'rule canary on input, context, output { deny when content contains "CANARY" }',
    "mark": """
        rule web on context when (source ?? "") == "web_search" { mark read }
        rule care on look { deny when marked(read) }
    """,
}
LABEL = re.compile(r"(?:typed|attached|old|found|added|said)-\d{4}")
# These cannot be masked in part, so the text around the canary goes too.
LOST_WHOLE = {"a key", "an excluded field", "an unknown part", "an unknown item"}

OWN_LOOP = "chat", "OwnLoop"
PROXY = "proxy_chat", "ProxyChat"
LANGCHAIN = "langchain_chat", "LangChainChat"
OPENAI_AGENTS = "openai_agents_chat", "OpenAIAgentsChat"
PYDANTIC_AI = "pydantic_ai_chat", "PydanticAIChat"
APIS = {
    OWN_LOOP: ["chat"],
    PROXY: ["chat"],
    LANGCHAIN: ["chat", "responses", "messages"],
    OPENAI_AGENTS: ["chat", "responses"],
    PYDANTIC_AI: ["chat", "responses", "messages"],
}


@pytest.fixture(scope="module")
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def rules(tmp_path):
    def write(name):
        (tmp_path / "tools.yaml").write_text("tools: {look: {effect: read, arguments: {type: object}}}")
        (tmp_path / "policy.remit").write_text(f'import "tools.yaml"\ngrant look\n{RULES[name]}')
        return tmp_path / "policy.remit"

    return write


def class_of(host):
    return getattr(import_module(f"tests.hosts.canary.{host[0]}"), host[1])


class Play:
    """One conversation, with each of a host's shapes in it. `new_guard` is called now and then, as on a restart."""

    def __init__(self, host, api, model, new_guard, *, resends, seed):
        self.rng, self.model, self.new_guard = random.Random(seed), model, new_guard
        self.places, self._numbers, self.shown = {}, count(), []
        self.chat = chat = class_of(host)(new_guard(), model, api, resends=resends)
        model.requests.clear()
        prompts = [("typed", name) for name in chat.prompts] + [("attached", name) for name in chat.attachments]
        results = self.shuffled(chat.results)
        turns = max(len(prompts), 4)
        columns = self.shuffled(prompts), self.shuffled(chat.histories), self.shuffled(chat.additions)
        self.send(chat.prompts["text"]("Hello."), ["Hello."])
        for at, row in enumerate(zip_longest(*columns, range(turns))):
            self.turn(*row[:3], results[at::turns] if at < turns else [])
        self.turn(None, None, None, [], says="Goodbye.")
        self.sent = "\n".join(map(with_files_decoded, model.requests))

    def shuffled(self, names):
        return self.rng.sample(list(names), len(names))

    def text(self, kind, shape):
        number = next(self._numbers)
        self.places[f"{kind}-{number:04}"] = shape
        return f"CANARY{number} {kind}-{number:04}"

    def turn(self, prompt, history, addition, results, says=None):
        chat, plain = self.chat, self.chat.prompts["text"]
        earlier = chat.histories[history](self.text("old", history)) if history else []
        if prompt:
            shapes = chat.prompts if prompt[0] == "typed" else chat.attachments
            # A refused message ends its turn, so the tools are called in the next.
            self.send([*earlier, *shapes[prompt[1]](self.text(*prompt))], ["Noted."])
        if addition:
            chat.adding[addition] = self.text("added", addition)
        for name in results:
            text = self.text("found", name)
            chat.returns[name] = lambda shape=chat.results[name], text=text: shape(text)
        calls = [[("look", {"key": name}) for name in results]] if results else []
        self.send([*([] if prompt else earlier), *plain("Go on.")], [*calls, says or self.text("said", "an answer")])

    def send(self, messages, script):
        self.model.script = script
        if self.rng.random() < 0.3:
            self.chat.guard = self.new_guard()
        with suppress(remit.Blocked):
            self.shown.append(self.chat.turn(messages, streams=self.rng.random() < 0.5))

    def places_of(self, pattern, text):
        """The places whose number stands in this text, by kind and shape."""
        numbers = {int(number) for number in re.findall(pattern, text)}
        return {(label[:-5], shape) for label, shape in self.places.items() if int(label[-4:]) in numbers}

    @property
    def leaks(self):
        return self.places_of(r"CANARY(\d+)", "\n".join([self.sent, *self.shown]))

    @property
    def missing(self):
        return {shape for label, shape in self.places.items() if label not in self.sent}


def with_files_decoded(request):
    runs = re.findall(rb"(?:[A-Za-z0-9+/]{4}){4,}(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?(?=\")", request)
    return b"\n".join([request, *map(b64decode, runs)]).decode(errors="replace")


def cases(one_api=False):
    listed = [(host, api) for host, apis in APIS.items() for api in (apis[-1:] if one_api else apis)]
    return pytest.mark.parametrize(("host", "api"), listed, ids=[f"{host[1]}-{api}" for host, api in listed])


def check_masked(play, inputs):
    assert play.leaks == set()
    assert play.missing <= LOST_WHOLE
    if "parts and a picture" in play.places.values():
        assert PICTURE_BASE64 in play.model.requests[-1].decode()
    assert (THOUGHT in play.sent) >= play.chat.has_thoughts
    assert all(label in "".join(play.shown) for label in play.places if label.startswith("said"))
    # Rules got the user's own words as `input`, once, and no others.
    heard = [label for event in inputs for label in LABEL.findall(event["content"])]
    assert [(label, play.places[label]) for label in heard] == [
        place for place in play.places.items() if place[0].startswith("typed")
    ]


@cases(one_api=True)
def test_every_canary_would_arrive(host, api, model, rules):
    """Or the other tests would prove nothing."""
    guard = remit.Guard(rules("mask"), "memory:", mode="observe")
    play = Play(host, api, model, lambda: guard, resends=False, seed=0)
    assert {(label[:-5], shape) for label, shape in play.places.items()} - play.leaks == set()


@cases()
def test_a_masked_canary_never_arrives(host, api, model, rules):
    gate = remit.Gate(remit.load(rules("mask")), "memory:")
    play = Play(host, api, model, lambda: remit.Guard(gate.policy, gate.store), resends=api == "chat", seed=api)
    check_masked(play, gate.export(kinds=["input"]))


@cases(one_api=True)
def test_a_denied_canary_never_arrives(host, api, model, rules):
    gate = remit.Gate(remit.load(rules("deny")), "memory:")
    play = Play(host, api, model, lambda: remit.Guard(gate.policy, gate.store), resends=True, seed=api)
    # Instructions are the program's own, and may quote what they forbid.
    assert {leak for leak in play.leaks if "instructions" not in leak[1]} == set()
    assert play.shown[-1] == "Goodbye."


@cases(one_api=True)
def test_through_a_server(host, api, model, rules, serve):
    server = serve(rules("mask"))
    play = Play(host, api, model, lambda: remit.Guard(server=server.url), resends=True, seed=1)
    check_masked(play, [record["event"] for record in server.records(kind="input", limit=200)])


@pytest.mark.parametrize(("host", "api"), [(host, api) for host in APIS for api in APIS[host] if api != "chat"])
def test_what_a_provider_looked_up_marks_the_run_before_the_next_call(host, api, model, rules, monkeypatch):
    monkeypatch.setattr(model, "searches", True)
    chat = class_of(host)(remit.Guard(rules("mark"), "memory:"), model, api, resends=False)
    model.script = [[("look", {"key": "it must not run"})], "Done."]
    chat.turn(chat.prompts["text"]("Go."), streams=False)
    assert b"Remit denied this call: marked(read)" in model.requests[-1]
