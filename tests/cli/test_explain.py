import pytest

from tests.cli.shop import TOKEN, fetched, log, refund, ruleset

RULES = """\
rule outside on result of fetch {
  mark untrusted
}
rule care on refund {
  deny when args.amount > 500
  ask when marked(untrusted) and args.amount > 10 because "It has read the web."
  limit 100 of args.amount per run
}"""


@pytest.fixture
def explain(command):
    def text(rules, *events, flags=()):
        """Of the last event."""
        result = command("explain", ruleset(rules), log(*events), "--event", f"e{len(events)}", *flags)
        assert (result.exit_code, result.stderr) == (0, "")
        return result.stdout

    return text


def test_each_clause_with_its_values_counters_and_marks(explain):
    told = explain(RULES, refund(30), fetched(run_id="r2"), fetched(), fetched(), refund(20))
    assert (
        told
        == """\
refund, event e5 of run r1 (events.jsonl:5)
  {"amount": 20}

rule care
  deny when args.amount > 500  policy.remit:7:3  does not fire
    args.amount > 500 → false
      args.amount → 20
  ask when marked(untrusted) and args.amount > 10  policy.remit:8:3  fires: ask
    marked(untrusted) and (args.amount > 10) → true
      marked(untrusted) → true
        untrusted was set by result of fetch, event e3 of run r1 (events.jsonl:3)
      args.amount > 10 → true
        args.amount → 20
  limit 100 of args.amount per run  policy.remit:9:3  within the limit
    counted before this event: 30
    amount: args.amount → 20

Verdict: ask
  ask by care: It has read the web.
    policy.remit:8:3  ask when marked(untrusted) and args.amount > 10 because "It has read the web."
"""
    )


def test_a_mark_about_a_value_names_the_event_that_brought_that_value(explain):
    rules = """rule seen on result of fetch { mark named with content  remember last["page"] = content }
        rule known on refund { ask unless marked(named, args.note)  warn when last["page"] == "b" }"""
    told = explain(rules, fetched("a"), fetched("b"), refund(1, "a"))
    assert "named was set by result of fetch, event e1 " in told
    assert "last was set by result of fetch, event e2 " in told
    assert "named was" not in explain(rules, fetched("a"), refund(1, "z"))


def test_an_unknown_says_why(explain):
    told = explain("rule r on refund { deny when number(args.note) > 1 }", refund(1, "many"))
    assert "number(args.note) → unknown (" in told and 'args.note → "many"' in told


@pytest.mark.parametrize(("flags", "counted"), [([], 0), (["--approve"], 40)])
def test_earlier_asks_count_only_if_approved(explain, flags, counted):
    assert f"counted before this event: {counted}\n" in explain(RULES, fetched(), refund(40), refund(1), flags=flags)


def test_clauses_after_a_failed_check_are_not_reached(explain):
    told = explain(RULES, refund("5"))
    assert "not reached" in told and "deny by remit.arguments" in told and "does not fire" not in told


def test_secrets_and_what_redact_names_are_masked_in_every_part(explain):
    rules = """rule r on refund {
        redact /card-[0-9]+/
        redact args.amount
        warn when len(find(content, /card-[0-9]+/)) > 0 or lower(args.password ?? "") == "x" or args.amount > 1
    }"""
    call = refund(77777, f"card-4242 {TOKEN}")
    call["arguments"]["password"] = "Hunter2"
    told = explain(rules, call).lower()
    assert "[redacted]" in told
    assert not any(secret in told for secret in ("4242", TOKEN[4:].lower(), "hunter2", "77777"))


@pytest.mark.parametrize(
    "value", ['replace(args.note, /\\s/, "")', 'replace(args.note, /2/, "x")', "text(args.amount + 1)", 'last["page"]']
)
def test_a_masked_value_is_not_shown_once_reworked_or_repeated(explain, value):
    rules = f"""rule a on result of fetch {{ redact /[0-9 ]{{9}}/  remember last["page"] = content }}
        rule b on refund {{ redact args.amount  warn when {value} == "x" or last["page"] == "y" }}"""
    told = explain(rules, fetched("pin:8642 9753"), refund(86420, "it is 8642 9753"))
    assert 'it is [redacted]"' in told and "864" not in told and "9753" not in told


def test_an_event_is_found_by_its_place_and_a_second_of_that_name_is_noted(command):
    words = "explain", ruleset(RULES), log("oops", refund(1, event_id="x"), refund(900, event_id="x")), "--event"
    assert "remit.event: it is not JSON" in command(*words, "events.jsonl:1").stdout
    assert "Verdict: deny" in command(*words, "events.jsonl:3").stdout
    twice = command(*words, "x")
    assert "Verdict: allow" in twice.stdout and "the next is at events.jsonl:3" in twice.stderr
    absent = command(*words, "e9")
    assert absent.exit_code == 2 and "none of the 3 events has the id" in absent.stderr
