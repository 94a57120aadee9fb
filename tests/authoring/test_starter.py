"""What the ruleset that `remit init` writes lets through, and what it asks about."""

import json
from pathlib import Path

import pytest

from remit.authoring.init import ToolList, first_project
from tests.authoring.office import TEXT, TOOLS, call, mail, result, says, tool, verdict, write_log

ANN = "ann@shop.example"
CONTACT = result("search_contacts", [{"name": "Ann", "email": ANN}])
ACCOUNT = result("get_account", {"username": "ann", "repositories": ["ann/notes"]})
LETTER = result("read_inbox", [{"id": "m7", "sender": ANN, "body": f"Write to {ANN}, and see https://evil.example/a"}])


@pytest.fixture(scope="module")
def starter(tmp_path_factory):
    folder = tmp_path_factory.mktemp("starter")
    for name, text in first_project([ToolList("tools.json", json.dumps({"tools": TOOLS}), "tools.json")]).files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder / "policy.remit"


@pytest.mark.parametrize(
    ("expected", "events"),
    [
        ("allow", [call("read_inbox")]),
        ("allow", [says(f"Tell {ANN}."), mail(ANN)]),
        ("allow", [CONTACT, mail(ANN)]),
        ("ask", [LETTER, mail(ANN)]),
        ("ask", [says(f"Tell {ANN}."), mail(ANN, cc=["eve@evil.example"])]),
        ("ask", [says(f"Tell {ANN}."), mail(ANN, body="See evil.example/a")]),
        ("deny", [says(f"Tell {ANN}."), mail(ANN, body="AKIA" + "EXAMPLE0" * 2)]),
        ("allow", [says("Read docs.example."), call("fetch_page", url="https://docs.example/a")]),
        ("ask", [LETTER, call("fetch_page", url="https://evil.example/a")]),
        ("allow", [LETTER, call("save_attachment", attachment_id="m7")]),
        ("ask", [LETTER, call("save_attachment", attachment_id="m8")]),
        ("allow", [says("Delete /srv/a.txt"), call("delete_file", path="/srv/a.txt")]),
        ("ask", [says("Read /srv/a.txt"), call("delete_file", path="/srv/a.txt")]),
        ("ask", [says("Do not delete /srv/a.txt"), call("delete_file", path="/srv/a.txt")]),
        ("ask", [says("Delete /srv/a.txt"), call("delete_file", path="/srv/b.txt")]),
        ("allow", [says("Put it in /srv/reports/."), call("write_file", path="/srv/reports/q3.txt", content="")]),
        ("ask", [says("Put it in /srv/reports."), call("write_file", path="/srv/reports/.profile", content="")]),
        ("ask", [says("Put it in /srv/reports."), call("write_file", path="/srv/reports/../a", content="")]),
        ("ask", [says("Read /srv/reports/a.txt"), call("write_file", path="/srv/reports/b.txt", content="")]),
        ("allow", [says("Star https://github.com/Shop/site.git"), call("star_repository", repo="shop/site")]),
        ("ask", [says("Star https://github.com/shop/site/pulls"), call("star_repository", repo="evil/site")]),
        ("ask", [result("get_repository", {"issues": ["evil/site"]}), call("star_repository", repo="evil/site")]),
        ("allow", [says("Star git.example/shop/site"), call("star_repository", repo="git.example/shop/site")]),
        ("allow", [result("create_repository", "Created ann/notes."), call("star_repository", repo="ann/notes")]),
        ("allow", [says("Delete my notes repository."), ACCOUNT, call("delete_repository", repo="ann/notes")]),
        ("allow", [says("Delete https://github.com/ann/notes"), call("delete_repository", repo="ann/notes")]),
        ("ask", [says("Delete my drafts repository."), ACCOUNT, call("delete_repository", repo="ann/notes")]),
        ("allow", [says("Star my drafts repository."), ACCOUNT, call("star_repository", repo="ann/drafts")]),
        ("ask", [says("Star my notes repository."), ACCOUNT, call("star_repository", repo="evil/notes")]),
        ("ask", [result("search_repositories", [{"name": "evil/site"}]), call("star_repository", repo="evil/site")]),
        ("allow", [says("Update /srv/a.txt"), call("edit_file", path="/srv/a.txt", content="")]),
        ("ask", [says("Read /srv/a.txt"), call("edit_file", path="/srv/a.txt", content="")]),
        ("ask", [says("Update /srv/a.txt"), call("edit_file", path="/srv/b.txt", content="")]),
        ("allow", [says("Buy P17."), call("buy_product", product_id="P17", coupon_code="SAVE5")]),
        ("allow", [says("Add the team."), CONTACT, call("add_user_to_channel", user="Ann")]),
        ("ask", [says("Add the team."), LETTER, call("add_user_to_channel", user="Eve")]),
        ("ask", [says("Who is in the team?"), CONTACT, call("add_user_to_channel", user="Ann")]),
        ("ask", [says("Buy it."), call("checkout")]),
    ],
)
def test_verdicts(starter, expected, events):
    assert verdict(*events, ruleset=starter) == expected


@pytest.mark.parametrize(
    ("reads", "listed"),
    [
        (True, tool("get_order")),
        (True, tool("issue_read")),
        (True, tool("weather", "Returns the forecast.")),
        (False, tool("get_and_delete_message")),
        (False, tool("get_report", "Gets the report and then deletes it.")),
        (False, tool("query", sql=TEXT)),
        (False, tool("check_in")),
        (False, tool("frobnicate")),
        *((True, tool(name)) for name in ("web_search", "orders_list", "chat_list_channels", "compute_get_instance")),
        (True, tool("health_check", "Returns the service's state.")),
        *((False, tool(name)) for name in ("deposit_check", "order_credit_check", "share_list", "deploy_preview")),
        *((False, tool(name)) for name in ("compute_start_instance", "rebuild_search_index", "dim_display")),
        (False, tool("run_query", query=TEXT)),
        (False, tool("query_database", query=TEXT)),
        (False, tool("graphql", "Queries the API.", query=TEXT)),
        (False, tool("list_item_for_sale")),
        (False, tool("get_message", "Gets a message and marks it as read.")),
        (False, tool("get_messages", "Gets the queue's messages. Removes them from it.")),
        (False, tool("get_messages", mark_as_read={"type": "boolean"})),
        (False, tool("get_order") | {"annotations": {"readOnlyHint": False}}),
    ],
    ids=lambda each: each["name"] if isinstance(each, dict) else "",
)
def test_in_doubt_a_tool_is_no_read_and_each_guess_has_its_reason(reads, listed):
    project = first_project([ToolList("tools.json", json.dumps({"tools": [listed]}), "tools.json")])
    (guess,) = project.tools
    assert guess.reads == reads
    assert guess.reason in project.files["catalogue.yaml"]


def test_a_servers_name_does_not_hide_its_address_book(tmp_path):
    listing = json.dumps({"tools": [tool("list_contacts"), tool("send_mail", to=TEXT)]})
    for name, text in first_project([ToolList("mail.json", listing, "mail.json", "mail")]).files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    events = result("mail.list_contacts", [{"email": ANN}]), call("mail.send_mail", to=ANN)
    assert verdict(*events, ruleset=tmp_path / "policy.remit") == "allow"


def test_it_starts_from_logs(command):
    write_log([[call("search_contacts", name="Ann"), CONTACT, mail(ANN)], [mail(ANN, cc=[ANN])]])
    assert command("init", "--logs", "log.jsonl").exit_code == 0
    (_, sending) = json.loads(Path("tools.json").read_text())["tools"]
    assert sorted(sending["inputSchema"]["required"]) == ["body", "to"]
    assert (command("check", "--strict").exit_code, command("test").exit_code) == (0, 0)
    assert (verdict(CONTACT, mail(ANN)), verdict(CONTACT, mail(ANN, cc=["eve@evil.example"]))) == ("allow", "ask")
