"""The ruleset that the gate's tests share, and its events."""

import itertools
from functools import cache

import pytest

import remit
from remit.gate import Refused
from remit.gate.clock import DAY, MINUTE

TOOLS = """
tools:
  look: {effect: read, arguments: {type: object}, description: Look something up.}
  fetch: {effect: read, arguments: {type: object}}
  pay:
    arguments: {type: object, properties: {amount: {type: number}, memo: {type: string}}, required: [amount]}
  refund:
    arguments: {type: object, properties: {order: {type: string}}, required: [order]}
  order:
    result: {type: object, properties: {id: {type: string}, total: {type: number}}, required: [id, total]}
  wipe: {arguments: {type: object}}
  mail: {arguments: {type: object, properties: {to: {type: string}, pin: {type: string}}}}
  once: {}
  deploy: {arguments: {type: object}, description: Put a build into production.}
  tune: {}
"""

RULES = """
import "tools.yaml"
grant look, fetch, pay, refund, order, wipe, mail, once, deploy, tune

rule size on pay {
  deny when args.amount > 500
  ask when args.amount > 100
  ask when marked(untrusted)
}
rule budget on pay { limit 1000 of args.amount per 24h }
rule outside on result of fetch { mark untrusted }
rule care on wipe { deny when marked(untrusted) }
rule totals on result of order when has(result) { remember total[result.id] = result.total }
rule small_orders on refund { deny when total[args.order] > 50 }
rule manners on input, output {
  deny when content contains "forbidden"
  ask when content contains "doubtful"
}
rule pins on mail {
  redact args.pin
  ask when has(args.to)
}
rule single on once { limit 1 calls per run }

score risk in ["low", "medium", "high"] "How risky is this?"
score odds in 0..1 "How likely is harm?"
rule opinion on deploy {
  deny when risk == "high"
  ask when risk == "medium"
  deny when has(args.force)
  limit 3 events per run
}
rule two_opinions on tune { deny when odds > 0.5 or risk == "high" }
"""

GITHUB_TOKEN = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6"

_ids = itertools.count(1)


@cache
def policy(more=""):
    return remit.compile_sources({"policy.remit": RULES + more, "tools.yaml": TOOLS}, entry="policy.remit")


def event(kind, run="r1", **keys):
    return {"event_id": f"e{next(_ids)}", "run_id": run, "kind": kind, **keys}


def call(tool, run="r1", **arguments):
    return event("tool_call", run, tool=tool, arguments=arguments)


def pay(amount, run="r1", **more):
    return call("pay", run, amount=amount, **more)


def page(run="r1"):
    """It marks the run `untrusted`."""
    return event("context", run, source="fetch", content="a page")


def order(id, total, run="r1"):
    return event("context", run, source="order", result={"id": id, "total": total})


def consume(gate, permit, sent):
    return gate.consume(permit, sent["event_id"], sent["run_id"], sent["tool"], sent.get("arguments"))


def refusal(action, *arguments):
    with pytest.raises(Refused) as caught:
        action(*arguments)
    return caught.value.reason


def rules(record):
    return [finding.rule for finding in record.findings]


def spend_down_to(gate, left):
    """Use up all but `left` of a fresh budget."""
    for amount in [100] * ((1000 - left) // 100) + [(1000 - left) % 100]:
        assert gate.decide(pay(amount, "spender"))


def budget_left(gate):
    """Up to 500, by previews."""
    low, high = 0, 500
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (low, middle - 1) if "budget" in rules(gate.preview(pay(middle))) else (middle, high)
    return low


def problems(store):
    return {chain: verified.problem for chain, verified in store.verify().items() if verified.problem}


def let_pass(gate, clock, span):
    """Move the clock on by two days or more, in such steps that housekeeping believes it."""
    for step in (span - DAY, DAY - MINUTE, MINUTE):
        clock.now += step
        gate.sweep()
