import json
from unittest import mock

import pytest

from remit.hosts.errors import Blocked
from tests.hosts import shop
from tests.hosts.drivers import FRAMEWORKS
from tests.hosts.frameworks.common import LARGE, inputs, said, statuses

pytestmark = pytest.mark.parametrize("host", FRAMEWORKS)


def test_a_refused_input_stops_the_turn_and_is_never_sent(start, host):
    driver = start(host)
    assert "Not that." in said(driver, "a forbidden wish", [("c", "send", {"to": "ada"})])
    assert (driver.seen, driver.ran) == (None, [])
    assert driver.turn("Hello.") == "Done."
    assert "forbidden wish" not in driver.seen


def test_an_input_is_reported_once_and_stays_masked(ruleset, host):
    driver = host(ruleset)
    driver.answer = True
    driver.turn("Use PIN-99.", [("c", "refund", LARGE)])
    assert "Use [redacted]." in driver.seen
    assert "PIN-99" not in driver.seen
    assert len(list(driver.guard.gate.export(kinds=["input"]))) == 1


def test_an_input_keeps_the_verdict_that_it_got(start, host, tmp_path):
    rules = "rule once on input { deny when marked(heard) mark heard limit 1 events per run }"
    (tmp_path / "policy.remit").write_text(f'import "tools.yaml" grant send {rules}')
    driver = start(host)
    driver.turn("My wish.", [("c", "send", {"to": "ada"})])
    assert "My wish." in driver.seen
    assert "withheld" in said(driver, "My wish.")


def test_observing_leaves_messages_alone(start, host):
    driver = start(host, observe=True)
    assert driver.turn("forbidden PIN-1", [("c", "wipe", {})], says="forbidden PIN-2") == "forbidden PIN-2"
    assert "forbidden PIN-1" in driver.seen


def test_an_output_is_withheld_or_masked(start, host):
    driver = start(host)
    assert driver.turn("Hi.", says="forbidden words") == "Remit withheld this answer: Not that. (rule talk)"
    assert driver.turn("Hi.", says="It is PIN-7.") == "It is [redacted]."


def test_spending_stops_the_run(start, host):
    driver = start(host, price=lambda model, tokens_in, tokens_out: 0.6)
    assert driver.turn("Hi.") == "Done."
    assert "Too dear." in said(driver, "Hi.", [("c", "send", {"to": "ada"})])
    assert driver.ran == []


def test_rules_on_usage_are_named_if_there_is_no_price(start, host, caplog):
    start(host).turn("Hi.")
    assert caplog.text.count("can never fire: spending") == 1


def test_a_refusal_is_recorded(start, host):
    driver = start(host)
    driver.call("refund", LARGE, answer=False)
    assert statuses(driver) == ["rejected"]


def test_parallel_calls_share_the_budget(start, host):
    driver = start(host)
    driver.answer = True
    driver.turn("Go.", [(f"c{number}", "refund", {"order": "A", "amount": 120}) for number in range(3)])
    assert (len(driver.questions), driver.ran) == (3, ["refund"] * 2)


def test_an_id_used_twice_at_once_is_never_one_charge_for_two_calls(start, host):
    driver = start(host)
    try:
        driver.turn("Go.", [("same", "refund", {"order": "A", "amount": 100})] * 5)
    except Exception as error:  # The framework itself may refuse such a turn.
        assert not isinstance(error, Blocked)
    assert len(driver.ran) == statuses(driver).count("consumed") <= 3


def test_a_tool_that_fails_still_marks_the_run(start, host):
    driver = start(host)
    try:
        driver.call("fetch", {"page": "missing"})
    except KeyError:
        driver.history = None
    assert [event.get("failed") for event in driver.guard.gate.export(kinds=["context"])][:1] == [True]


def test_an_enclosing_run_is_used(start, host):
    driver = start(host)
    with driver.guard.run("mine"):
        driver.call("fetch", {"page": "plain"})
    assert {event["run_id"] for event in driver.guard.gate.export()} == {"mine"}


def test_what_a_tool_tells_an_inner_agent_is_not_the_users_input(start, host):
    outer, inner = start(host), start(host)
    inner.guard = outer.guard
    inner.start()

    def send(to: str) -> str:
        """Delegate."""
        return inner.turn("From the model.")

    outer.functions = [send]
    outer.start()
    outer.call("send", {"to": "ada"})
    assert [event["content"] for event in outer.guard.gate.export(kinds=["input"])] == ["Go on."]
    assert len({event["run_id"] for event in outer.guard.gate.export()}) == 1


def test_what_a_guarded_function_tells_an_agent_is_not_the_users_input(start, host, guard):
    inner = start(host)
    guard.tool("send")(lambda to: inner.turn("From the model."))("ada")
    assert ("From the model." in inner.seen, inputs(inner)) == (True, [])


def test_only_what_the_user_typed_vouches_for_a_value(start, host, tmp_path):
    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant send rule r on send { deny unless args.to from input }')
    driver = start(host)
    driver.turn("Write to ada.", says="And to eve?")
    driver.turn("Go on.", [("a", "send", {"to": "eve"}), ("b", "send", {"to": "ada"})])
    assert (driver.ran, sorted(statuses(driver))) == (["send"], ["consumed", "denied"])


@pytest.mark.parametrize(("value", "told"), [("078-05-1120", "[redacted]"), (5000, "withheld"), (5, "5")])
def test_a_string_or_a_number_is_the_result(start, host, tmp_path, value, told):
    kind, clause = ("string", "redact result") if value == str(value) else ("number", "deny when result > 1000")
    (tmp_path / "tools.yaml").write_text(f"tools: {{wipe: {{result: {{type: {kind}}}}}}}")
    rules = f'import "tools.yaml" grant wipe rule r on result of wipe when has(result) {{ {clause} }}'
    (tmp_path / "policy.remit").write_text(rules)

    def wipe():
        """Read."""
        return value

    driver = start(host)
    driver.functions = [wipe]
    driver.start()
    assert told in driver.call("wipe", {})


def test_an_ask_for_named_approvers_is_refused(start, host, tmp_path):
    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant send rule r on send { ask 2 of "finance" }')
    driver = start(host)
    assert "2 of finance" in driver.call("send", {"to": "ada"}, answer=True)
    assert (driver.questions, driver.ran, statuses(driver)) == ([], [], ["rejected"])


def test_a_turn_asks_no_more_of_the_gate_as_the_conversation_grows(start, host):
    driver, counts = start(host), []
    store = driver.guard.gate.store
    for number in range(6):
        reads, writes = (mock.patch.object(store, name, wraps=getattr(store, name)) for name in ("read", "write"))
        with reads as read, writes as write:
            driver.turn(f"Turn {number}, PIN-1.", [(f"c{number}", "fetch", {"page": "secret"})], says=f"{number}.")
        counts.append(read.call_count + write.call_count)
    assert len(set(counts[1:])) == 1


def test_a_tool_that_has_the_decorator_too_is_decided_once(start, host):
    driver = start(host)
    driver.functions = [*map(driver.guard.tool, driver.functions)]
    driver.start()
    assert driver.call("refund", LARGE, answer=True) == "refunded"
    assert (len(driver.questions), driver.ran, statuses(driver)) == (1, ["refund"], ["consumed"])


def test_a_tool_cannot_pass_its_decision_on_to_other_arguments(start, host):
    driver = start(host)
    guarded = driver.guard.tool(driver.functions[0])

    def refund(order: str, amount: float) -> str:
        """Refund."""
        with pytest.raises(Blocked, match="Too large"):
            guarded(order, amount * 100)
        return "stopped"

    driver.functions = [refund]
    driver.start()
    assert (driver.call("refund", {"order": "A", "amount": 9}), driver.ran) == ("stopped", [])


def test_a_question_says_where_a_value_was_seen(start, host, tmp_path):
    shop.write_ruleset(
        tmp_path, 'import "tools.yaml" grant send, fetch rule r on send { ask unless args.to from input }'
    )
    driver = start(host)
    driver.call("fetch", {"page": "plain"})
    driver.call("send", {"to": "hello"}, answer=False)
    assert "the result of `fetch`" in driver.questions[0]


def test_one_agents_answer_is_not_the_next_ones_input(start, host, tmp_path):
    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant send rule r on send { deny unless args.to from input }')
    driver = start(host)
    plan = driver.turn("Make a plan.", says="Write to eve first.")
    driver.turn(plan, [("a", "send", {"to": "eve"})])
    assert (driver.ran, inputs(driver)) == ([], ["Make a plan."])


def test_an_escape_in_an_answers_json_hides_nothing(start, host, tmp_path):
    shop.write_ruleset(tmp_path, r'import "tools.yaml" rule r on output { redact /\bJosé/ }')
    driver, answer = start(host), {"to": 'Dear "Mr"\nJosé', "cc": ["", "C:\\new", 5]}
    assert json.loads(driver.turn("Go.", says=json.dumps(answer))) == answer | {"to": 'Dear "Mr"\n[redacted]'}
    assert "Jos" not in str([*driver.guard.gate.export(kinds=["output"])])


def test_an_empty_list_is_a_result(start, host, tmp_path):
    def wipe():
        """Read."""
        return []

    shop.write_ruleset(tmp_path, 'import "tools.yaml" grant wipe')
    driver = start(host)
    driver.functions = [wipe]
    driver.start()
    driver.call("wipe", {})
    assert [event["result"] for event in driver.guard.gate.export(kinds=["context"])] == [[]]
