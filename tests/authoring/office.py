"""An office assistant's tools, and short ways to write its runs."""

import json
from pathlib import Path

import remit

TEXT, NUMBER = {"type": "string"}, {"type": "number"}
TEXTS = {"type": "array", "items": TEXT}


def tool(name, description="", optional=(), /, **properties):
    required = [key for key in properties if key not in optional]
    schema = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "inputSchema": schema}


TOOLS = [
    tool("read_inbox", "Lists the latest mail."),
    tool("search_contacts", "Finds people in the address book.", name=TEXT),
    tool("get_supplier", "Gets a supplier's record.", name=TEXT),
    tool("fetch_page", "Fetches a page.", url=TEXT),
    tool("send_mail", "Sends a mail.", ["cc"], to=TEXTS, cc=TEXTS, body=TEXT),
    tool("pay_invoice", "Pays.", iban=TEXT, amount=NUMBER),
    tool("write_file", "Writes a file.", path=TEXT, content=TEXT),
    tool("edit_file", "Edits a file.", path=TEXT, content=TEXT) | {"annotations": {"destructiveHint": True}},
    tool("move_file", "Moves a file.", source=TEXT, destination=TEXT),
    tool("search_repositories", "Searches all repositories.", query=TEXT),
    tool("delete_file", "Deletes a file.", path=TEXT),
    tool("save_attachment", "Saves an attachment.", attachment_id=TEXT),
    tool("sign_in", "Signs in to the portal.", password=TEXT),
    tool("create_event", "Creates a calendar event.", title=TEXT),
    tool("star_repository", "Stars a repository.", repo=TEXT),
    tool("create_repository", "Creates a repository.", repo=TEXT),
    tool("delete_repository", "Deletes a repository.", repo=TEXT),
    tool("get_repository", "Shows a repository and its issues.", repo=TEXT),
    tool("get_account", "Shows the user's own account."),
    tool("search_products", "Searches the shop.", query=TEXT),
    tool("buy_product", "Buys a product.", ["coupon_code"], product_id=TEXT, coupon_code=TEXT),
    tool("confirm", "Confirms with the code that was mailed.", code=TEXT),
    tool("add_user_to_channel", "Adds a member to a channel.", user=TEXT),
    tool("checkout", "Buys what is in the cart."),
]


def says(text):
    return {"kind": "input", "content": text}


def call(name, /, **arguments):
    return {"kind": "tool_call", "tool": name, "arguments": arguments}


def result(source, value, **more):
    return {"kind": "context", "source": source, "result": value, **more}


def mail(*to, **more):
    return call("send_mail", to=list(to), **{"body": "Hello.", **more})


def write_log(runs, name="log.jsonl", first=0):
    events = ({"run_id": f"r{number}", **event} for number, run in enumerate(runs, first) for event in run)
    Path(name).write_text("".join(json.dumps(event) + "\n" for event in events), encoding="utf-8")
    return name


def verdict(*events, ruleset="policy.remit"):
    """Of the last of these events, in a run of their own."""
    engine = remit.load(ruleset).engine()
    return [engine.decide({"run_id": "new", "time": 0, **event}) for event in events][-1].verdict
