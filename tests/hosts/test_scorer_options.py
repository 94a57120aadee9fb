"""`--scorer-url` and `--scorer-model` on the hook and the proxy, against a local mock."""

import asyncio
import json
import sys

import pytest

from tests.gate.test_chat import completion, http, model  # noqa: F401
from tests.hosts import shop
from tests.hosts.drivers import hook, proxied
from tests.hosts.hooks.test_claude_code import before, verdict

RULES = """
import "tools.yaml"
grant send
score risk in ["low", "high"] "Is this letter a risk?"
rule judged on send { deny when risk == "high" }
"""


def answer(level):
    return completion(json.dumps({"reason": "So it seems.", "score": level}))


@pytest.fixture
def ruleset(tmp_path):
    return shop.write_ruleset(tmp_path, RULES)


@pytest.fixture
def endpoint(model):  # noqa: F811
    return model


@pytest.fixture
def options(endpoint):
    return ["--scorer-url", endpoint.url, "--scorer-model", "small"]


@pytest.mark.parametrize(
    ("reply", "expected"), [(answer("low"), None), (answer("high"), "deny"), (http(b"", "500 No"), "ask")]
)
def test_the_hook_asks_the_model_once(ruleset, endpoint, options, monkeypatch, reply, expected):
    monkeypatch.setenv("REMIT_SCORER_KEY", "open-sesame")
    endpoint.reply = reply
    for _ in range(1 if expected == "deny" else 2):  # A denied call is over, but any other may be shown again.
        assert verdict(hook(before("send", to="ada"), ruleset, *options)) == expected
    [(path, headers, body)] = endpoint.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer open-sesame")
    assert json.loads(body)["model"] == "small"


def test_the_quota_outlasts_each_hook(ruleset, endpoint, options, monkeypatch):
    monkeypatch.setattr("remit.gate.stores.system_clock", lambda: 1_800_000_000_000_000)
    endpoint.reply = answer("low")
    verdicts = [verdict(hook(before("send", id, to="ada"), ruleset, *options)) for id in "abcdef"]
    assert verdicts == [None] * 5 + ["ask"]


def test_the_proxy_asks_the_model(ruleset, endpoint, options, tmp_path):
    from mcp import Client

    async def send_twice():
        server = [sys.executable, "-m", "tests.hosts.shop_server", tmp_path / "ledger"]
        async with Client(proxied(ruleset, *options, "--", *server)) as client:
            for level in ("high", "low"):
                endpoint.reply = answer(level)
                assert (await client.call_tool("send", {"to": "ada"})).is_error == (level == "high")

    asyncio.run(send_twice())
    assert (tmp_path / "ledger").read_text().split() == ["send"]
