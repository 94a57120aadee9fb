"""The main paths as they are deployed: two servers on PostgreSQL, a scorer, and in front a proxy that ends TLS."""

import pytest
from playwright.sync_api import expect

from tests.server.console.browsing import answer_button, confirm, enter_token, press, secret, toast
from tests.server.harness import User, call, threaded_site

RULES = """
score risk in ["low", "high"] "How risky is this refund?"
rule second_opinion on refund.create { ask when risk == "high" because "The model finds it risky." }
"""


def scorer(question):
    return {
        "score": "high" if question.data["event"]["arguments"]["amount"] == 13 else "low",
        "reason": "It is unlucky.",
    }


@pytest.fixture
def servers(postgres_url):
    with threaded_site(postgres_url, scorer=scorer) as one, threaded_site(postgres_url, scorer=scorer) as other:
        yield one, other


@pytest.fixture
def address(servers, proxy):
    return proxy(*servers)


def test_from_a_new_agent_to_an_approved_call_and_a_reviewed_incident(page, servers):
    site = servers[0]

    def become(person):
        press(page, "Sign out")
        enter_token(page, person)

    page.goto("/#/agents/new")
    enter_token(page, site.member)
    page.get_by_label("Name", exact=True).fill("shop")
    press(page, "Create the agent")
    press(page, "Issue agent key")
    agent = User(servers[1].url, secret(page))
    (cookie,) = page.context.cookies()
    assert cookie["secure"] and cookie["httpOnly"]

    page.get_by_role("link", name="Edit", exact=True).click()
    ruleset = page.get_by_label("Text of policy.remit")
    ruleset.fill(ruleset.input_value() + RULES)
    page.get_by_label("Scoring").check()
    expect(page.get_by_text("This server has no model")).to_have_count(0)
    press(page, "Review changes")
    press(page, "Send for review")
    page.get_by_role("link", name="Review it").click()
    become(site.admin)
    confirm(page, "Promote")
    expect(toast(page)).to_have_text("Revision 2 is in force.")

    become(site.approver)
    page.get_by_role("link", name="Approvals").click()
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    sent = call("refund.create", {"amount": 13})
    assert agent("POST /v1/runtime/events", sent)["status"] == "pending"
    expect(page.locator(".body")).to_contain_text("high · It is unlucky.")
    answer_button(page).click()
    expect(page.locator(".answer")).to_contain_text("Approved by Approver")
    assert agent("POST /v1/runtime/events", sent)["status"] == "approved"

    agent("POST /v1/runtime/events", call("refund.create", {"amount": 5000}))
    page.get_by_role("link", name="Incidents").click()
    page.get_by_label("Search").fill("5000")
    page.get_by_role("row", name="5000").get_by_role("link", name="refund.create").click()
    page.get_by_label("Add a note").fill("A test order.")
    press(page, "Save the note")
    expect(page.locator("blockquote")).to_contain_text("A test order.")
    for server in servers:  # Each had its share of the console's requests.
        assert b"/platform/decisions" in site.admin._replace(url=server.url)("GET /metrics")
