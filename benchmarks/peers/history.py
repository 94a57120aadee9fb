"""Two jobs that need a history, each for Remit and for an engine that keeps one. Each gives a function from an event to
whether it is allowed, with a history of its own. Both peers evaluate in this process, and call no service.
"""

from __future__ import annotations

import json
import os
from typing import Any

import remit
from benchmarks.peers.engines import Allows

BUDGET = 50_000
DAILY_BUDGET = f"rule budget on pay {{ limit {BUDGET} of args.amount per 24h by args.user }}"

_PAY = {"properties": {"amount": {"type": "integer"}, "user": {"type": "string"}}, "required": ["amount", "user"]}
_TEXT = {"properties": {"text": {"type": "string"}}, "required": ["text"]}
_TOOLS = {"pay": {"arguments": _PAY}} | {tool: {"arguments": _TEXT} for tool in ("search", "read_inbox", "send")}


def with_rules(rules: str) -> remit.Policy:
    sources = {
        "tools.json": json.dumps({"tools": _TOOLS}),
        "policy.remit": f'import "tools.json" grant {", ".join(_TOOLS)} {rules}',
    }
    return remit.compile_sources(sources)


def _allows(rules: str) -> Allows:
    decide = with_rules(rules).engine().decide
    return lambda event: decide(event).verdict == "allow"


def payment(number: int, amount: int = 1) -> dict[str, Any]:
    arguments = {"amount": amount, "user": "ann"}
    return {"run_id": "r", "kind": "tool_call", "tool": "pay", "arguments": arguments, "time": 1_800_000_000 + number}


def remit_budget() -> Allows:
    return _allows(DAILY_BUDGET)


def dogwood_budget() -> Allows:
    from dogwood.native import NativeAuthorizer

    schema = (
        "namespace Shop { type Payment = { amount: Long, user: String }; entity User; entity Till;"
        ' action "Pay" appliesTo { principal: [User], resource: [Till], context: { input: Payment } }; }'
    )
    earlier = 'Shop::Action::"Pay"::request{ input.user: context.input.user, input.amount: amount }'
    policy = (
        'permit (principal, action == Shop::Action::"Pay", resource) when temporal {'
        f" exists (total: Long). ((sum_within(amount, 1d, {earlier})) == total && total <= {BUDGET}) }};"
    )
    authorize = NativeAuthorizer(policy, schema).authorize_request
    who = ("Shop::Action::Pay", 'Shop::User::"ann"', 'Shop::Till::"main"')
    return lambda event: bool(authorize(*who, event["arguments"]) == "Allow")


def call_of(tool: str, number: int) -> dict[str, Any]:
    return {"run_id": "r", "kind": "tool_call", "tool": tool, "arguments": {"text": f"note {number}"}}


def remit_no_send_after_read() -> Allows:
    return _allows("rule read on read_inbox { mark has_read } rule send on send { deny when marked(has_read) }")


def invariant_no_send_after_read() -> Allows:
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"  # By default it gives up after 100 pairs of calls.
    from invariant.analyzer import LocalPolicy

    policy = LocalPolicy.from_string(
        'raise "No send after a read" if:\n'
        "    (read: ToolCall) -> (send: ToolCall)\n    read is tool:read_inbox\n    send is tool:send\n"
    )
    history: list[dict[str, Any]] = []

    def allows(event: dict[str, Any]) -> bool:
        function = {"name": event["tool"], "arguments": event["arguments"]}
        call = {"id": str(len(history)), "type": "function", "function": function}
        message = {"role": "assistant", "content": "", "tool_calls": [call]}
        if policy.analyze_pending(history, [message]).errors:
            return False
        history.append(message)
        return True

    return allows
