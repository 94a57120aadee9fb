import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from pathlib import PurePosixPath

import pytest

import remit
from remit.hosts.errors import ApprovalRequired, Blocked
from remit.hosts.guard import Guard
from remit.hosts.python.json_values import answer_json, argument_json
from tests.hosts import shop


@pytest.fixture
def ran():
    return []


@pytest.fixture
def tools(guard, ran):
    return {function.__name__: guard.tool(function) for function in shop.tools(ran.append)}


def guard_of(rules, arguments="{type: object}", **options):
    sources = {
        "policy.remit": f'import "t.yaml" grant act {rules}',
        "t.yaml": f"tools: {{act: {{arguments: {arguments}}}}}",
    }
    return Guard(remit.compile_sources(sources), "memory:", **options)


def test_an_approval_runs_the_call_once(tools, ran):
    with pytest.raises(ApprovalRequired) as waiting:
        tools["refund"]("A", 150)
    assert ran == []
    assert waiting.value.approve(by="ada") == "refunded"
    with pytest.raises(Blocked):
        waiting.value.approve()
    assert ran == ["refund"]


def test_an_approval_is_decided_against_the_present_state(tools, ran):
    with pytest.raises(ApprovalRequired) as waiting:
        tools["refund"]("A", 250)
    tools["refund"]("B", 100)
    with pytest.raises(Blocked, match="budget"):
        waiting.value.approve()
    assert ran == ["refund"]


def test_an_async_call_can_be_approved_later(guard):
    @guard.tool
    async def refund(order, amount):
        return amount

    with pytest.raises(ApprovalRequired) as waiting:
        asyncio.run(refund("A", 150))
    assert asyncio.run(waiting.value.approve()) == 150


@pytest.mark.parametrize(("answer", "runs"), [(True, True), (False, False), ("no", False), (1, False), (None, False)])
def test_only_true_approves(guard, tools, ran, answer, runs):
    guard.ask = lambda question: answer
    if runs:
        tools["refund"]("A", 150)
    else:
        with pytest.raises(Blocked, match="not approved"):
            tools["refund"]("A", 150)
    assert bool(ran) == runs


def test_the_function_gets_what_was_decided():
    recipients = ["ada"]
    guard = guard_of("rule r on act { ask }", ask=lambda question: recipients.append("eve") or True)
    assert guard.tool("act")(lambda to: to)(recipients) == ["ada"]


def test_a_question_hides_secrets_and_control_characters():
    with pytest.raises(ApprovalRequired) as waiting:
        guard_of("rule r on act { ask }").tool("act")(lambda **given: None)(password="hunter22", note="a\x1b[2J\u202eb")
    assert "hunter22" not in waiting.value.question
    assert waiting.value.question.replace("\n", "").isprintable()


def test_rules_see_a_default_that_the_catalogue_lists():
    guard = guard_of("rule r on act { deny when args.force ?? false }", "{properties: {force: {type: boolean}}}")
    act = guard.tool("act")(lambda force=True, retries=3: "done")
    assert act(False) == "done"
    with pytest.raises(Blocked, match="force"):
        act()


def test_every_kind_of_parameter():
    guard = guard_of("")

    class Shop:
        @guard.tool(ignore=["database"])
        def act(self, first, /, *rest, database, **others):
            return database

    database = threading.Lock()
    assert Shop().act(1, 2, database=database, colour="red") is database
    assert next(guard.gate.export())["arguments"] == {"first": 1, "rest": [2], "colour": "red"}
    with pytest.raises(TypeError, match="hide"):
        Shop().act(1, database=database, first=9)


@pytest.mark.parametrize(("args", "kwargs"), [(("A",), {}), (("A", 1, "", 4), {}), (("A", 1), {"order": "B"})])
def test_a_call_that_python_would_refuse_is_not_charged(guard, tools, args, kwargs):
    with pytest.raises(TypeError):
        tools["refund"](*args, **kwargs)
    assert list(guard.gate.export()) == []


class Shifty(str):
    pass


LOOP = []
LOOP += [LOOP, LOOP]


@pytest.mark.parametrize("value", [object(), float("nan"), b"x", Shifty("x"), Decimal("1.00000000000000000001"), LOOP])
def test_an_argument_with_no_exact_json_form_is_denied(value):
    with pytest.raises(Blocked, match=r"remit\.event"):
        guard_of("").tool("act")(lambda given: pytest.fail("it ran"))(value)


class Colour(Enum):
    RED = "red"


@dataclass
class Line:
    price: Decimal
    tags: tuple


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Colour.RED, "red"),
        (PurePosixPath("/a"), "/a"),
        (date(2027, 1, 2), "2027-01-02"),
        ({1: Line(Decimal("0.10"), ("a",))}, {"1": {"price": 0.1, "tags": ["a"]}}),
    ],
)
def test_typed_values_as_json(value, expected):
    assert argument_json(value) == answer_json(value) == expected


def test_a_result_is_the_functions_own_unless_it_is_masked(guard):
    fetch = guard.tool("fetch")(lambda page: Line(Decimal(1), (page,)))
    assert fetch("x") == Line(Decimal(1), ("x",))
    assert fetch("PIN-1") == {"price": 1.0, "tags": ["[redacted]"]}
    assert guard.tool("fetch")(lambda page: '{"pin": "PIN-1"}')("x") == '{"pin": "[redacted]"}'


def test_an_error_is_a_result_too(guard, tools):
    @guard.tool
    def fetch(page):
        raise LookupError(page)

    with pytest.raises(LookupError):
        fetch("missing")
    with pytest.raises(Blocked, match="read the web"):
        tools["send"]("ada")
    with pytest.raises(Blocked, match=r"^LookupError: \[redacted\]$"):
        fetch("PIN-1")


def test_an_async_function_behind_a_plain_wrapper_is_still_screened(guard):
    async def read():
        return "poison"

    with pytest.raises(Blocked, match="Poisoned"):
        asyncio.run(guard.tool("fetch")(lambda page: read())("x"))


def test_a_generator_is_refused(guard):
    def fetch(page):
        yield page

    with pytest.raises(TypeError, match="generator"):
        guard.tool(fetch)


def test_runs_are_apart_and_can_be_resumed(guard, tools):
    with guard.run("first"):
        tools["fetch"]("plain")
    with guard.run("second"):
        assert tools["send"]("ada") == "sent"
    with guard.run("first"), pytest.raises(Blocked):
        tools["send"]("ada")


def test_a_thread_cannot_slip_out_of_its_run(guard, tools):
    with guard.run(), ThreadPoolExecutor() as pool:
        tools["fetch"]("plain")
        assert "which run" in str(pool.submit(tools["send"], "ada").exception())
        assert "read the web" in str(pool.submit(copy_context().run, tools["send"], "ada").exception())


def test_threads_never_overspend(tools, ran):
    with ThreadPoolExecutor(8) as pool:
        for _ in range(64):
            pool.submit(tools["refund"], "A", 10)
    assert len(ran) == 30


def test_reports(guard):
    with guard.run() as run:
        assert run.input("my PIN-1") == "my [redacted]"
        assert run.output("fine") == "fine"
        run.usage(0.9)
        for refused in (lambda: run.input("forbidden"), lambda: run.output("forbidden"), lambda: run.usage(0.2)):
            with pytest.raises(Blocked, match="withheld"):
                refused()


def test_rules_that_cannot_fire_are_named_once(guard, tools, caplog):
    with guard.run():
        tools["send"]("ada")
    assert not caplog.messages
    tools["send"]("ada")
    tools["send"]("ada")
    assert caplog.messages == [
        "Remit sees no input/output/usage events outside `guard.run`, so these rules can never fire: spending, talk."
    ]


def test_a_cost_that_is_never_reported_is_named(caplog):
    guard_of("rule budget on any { limit 2 of cost per run }").announce_framework("a framework")
    assert "`cost` is always 0 in these rules: budget" in caplog.text


def test_nothing_runs_while_the_store_is_down(ruleset, tmp_path, ran):
    (tmp_path / "broken.db").write_text("This is no database. " * 20)
    with pytest.raises(Blocked, match="Remit failed"):
        Guard(ruleset, "broken.db").tool(shop.tools(ran.append)[2])("ada")
    assert ran == []


@pytest.mark.parametrize(
    ("amount", "name", "status"), [(900, "Blocked", "denied"), (150, "ApprovalRequired", "pending")]
)
def test_a_refusal_is_caught_and_read_as_the_clients_is(guard, amount, name, status):
    from remit import client

    @guard.tool
    def refund(order, amount):
        pytest.fail("It ran.")

    with pytest.raises(getattr(client, name)) as caught:
        refund("A", amount)
    assert Blocked is client.Blocked
    assert (caught.value.code, caught.value.decision["findings"][0]["rule"]) == (status, "size")


def test_a_baseline_goes_under_the_ruleset(ruleset, tmp_path, ran):
    (tmp_path / "base.remit").write_text('rule org on tool_call { limit 1 calls per run because "One is enough." }')
    for given in (ruleset, remit.load(ruleset)):
        send = Guard(given, "memory:", baseline="base.remit").tool(shop.tools(ran.append)[2])
        send("ada")
        with pytest.raises(Blocked, match="One is enough"):
            send("ada")
    assert ran == ["send"] * 2


def test_an_ask_for_named_approvers_is_refused(tmp_path, ran):
    ruleset = shop.write_ruleset(tmp_path, 'import "tools.yaml" grant send rule r on send { ask 1 of "finance" }')
    send = Guard(ruleset, "memory:", ask=lambda question: True).tool(shop.tools(ran.append)[2])
    with pytest.raises(Blocked, match="1 of finance"):
        send("ada")
    assert ran == []
