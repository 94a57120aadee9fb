"""The ruleset and tools that every adapter is tested with."""

from itertools import product

import remit.gate
from remit.hosts.gates.remote import RemoteGate

CATALOGUE = """
tools:
  refund:
    description: Refund an order.
    arguments:
      type: object
      properties: {order: {type: string}, amount: {type: number}, note: {type: string}}
      required: [order, amount]
  fetch:
    effect: read
    arguments: {type: object, properties: {page: {type: string}}, required: [page]}
  send:
    arguments: {type: object, properties: {to: {type: string}}, required: [to]}
  wipe: {}
"""
RULES = """
import "tools.yaml"
grant refund, fetch, send

rule size on refund {
  deny when args.amount > 500 because "Too large."
  ask when args.amount > 100 because "Large."
  limit 300 of args.amount per run because "The budget is spent."
}
rule outside on result of fetch {
  mark untrusted
  deny when content contains "poison" because "Poisoned."
  redact /PIN-[0-9]+/
}
rule care on send {
  deny when marked(untrusted) because "It has read the web."
}
rule talk on input, output {
  deny when content contains "forbidden" because "Not that."
  redact /PIN-[0-9]+/
}
rule spending on usage {
  limit 1.00 of cost per run because "Too dear."
}
"""
PAGES = {"plain": "hello", "bad": "some poison", "secret": "use PIN-1234 now"}


def write_ruleset(folder, rules=RULES):
    (folder / "tools.yaml").write_text(CATALOGUE)
    (folder / "policy.remit").write_text(rules)
    return str(folder / "policy.remit")


def tools(note_run):
    """Each calls `note_run` with its name first, so that a test knows whether it ran."""

    def refund(order: str, amount: float, note: str | None = None) -> str:
        """Refund an order."""
        note_run("refund")
        return "refunded"

    def fetch(page: str) -> str:
        """Read a page."""
        note_run("fetch")
        return PAGES[page]

    def send(to: str) -> str:
        """Send a letter."""
        note_run("send")
        return "sent"

    def wipe() -> str:
        """Delete everything."""
        note_run("wipe")
        return "wiped"

    return [refund, fetch, send, wipe]


def plant_crash(assign=setattr):
    """Make Remit itself fail on a call for the order `crash`."""
    for kind, name in product((remit.gate.Gate, RemoteGate), ("decide", "propose")):

        def crashing(gate, event, real=getattr(kind, name)):  # noqa: B008
            if event["kind"] == "tool_call" and "crash" in str(event["arguments"]):
                raise RuntimeError("planted")
            return real(gate, event)

        assign(kind, name, crashing)
