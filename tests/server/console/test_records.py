"""The overview, and the lists of decisions, incidents and runs."""

import re

import pytest
from playwright.sync_api import expect

from remit.gate.clock import DAY
from tests.server.console.browsing import look_again, press, sign_in, table_rows, toast, visit
from tests.server.harness import call, event, refund


def deny_many(bot, count):
    for number in range(count):
        bot.decide(call("refund.create", {"order": f"B{number}", "amount": 900}, f"run{number}"))


def test_the_first_page_draws_verdicts_by_day_and_the_rules_that_ask(page, site, bot):
    site.clock.ahead = -3 * DAY
    bot.decide(refund(900))
    site.clock.ahead = 0
    for amount in (1, 201, 202):
        bot.decide(refund(amount))
    bot.decide(event("output", content="An apology"))
    sign_in(page, site.member)
    expect(page.get_by_role("img", name="1 allow, 3 ask, 0 deny")).to_be_visible()
    expect(page.get_by_role("img", name="0 allow, 0 ask, 1 deny")).to_be_visible()
    expect(page.locator(".ranking .line")).to_have_text(["refund_size2 asks", "answers1 ask"])
    page.get_by_role("link", name="refund_size").click()
    expect(table_rows(page)).to_have_text([re.compile("amount 202"), re.compile("amount 201")])


def test_notes_add_up_and_leave_the_status(page, site, bot):
    path = f"/platform/decisions/{bot.decide(refund(900))['id']}"
    sign_in(page, site.admin, "incidents")
    page.get_by_role("link", name="refund.create").click()
    page.get_by_label("Add a note").fill("Finance paid it.")
    site.approver(f"PATCH {path}/incident", {"note": "A known customer.", "status": "false_positive"})
    look_again(page)
    expect(page.locator("blockquote")).to_contain_text(["A known customer."])
    press(page, "Save the note")
    expect(page.locator("blockquote")).to_contain_text(["A known customer.Approver", "Finance paid it.Admin"])
    assert site.admin(f"GET {path}")["incident"] == "false_positive"

    page.get_by_label("Add a note").fill("Done.")
    page.get_by_label("Status").select_option("Resolved")
    press(page, "Save the note")
    expect(page.locator("blockquote")).to_have_count(3)
    expect(toast(page)).to_have_text("Your note was added.")
    visit(page, "incidents/resolved")
    expect(table_rows(page)).to_contain_text(["3 notes: Done."])


def test_one_denial_is_found_among_many(page, site, bot):
    deny_many(bot, 40)
    other = site.deploy(name="mailer")
    other.decide(event("output", content="The secret plan"))
    sign_in(page, site.approver, "incidents")
    expect(table_rows(page)).to_have_count(41)
    expect(table_rows(page).nth(1)).to_contain_text(re.compile('order "B39" amount 900.*run39'))
    page.get_by_label("Search").fill("B17")
    expect(table_rows(page)).to_contain_text(["run17"])
    expect(table_rows(page)).to_have_count(1)
    page.get_by_label("Search").clear()
    page.get_by_label("Agent").select_option(label="mailer")
    expect(table_rows(page)).to_have_text([re.compile("The secret plan")])
    page.reload()
    expect(table_rows(page)).to_have_text([re.compile("The secret plan")])
    page.get_by_label("Rule").fill("refund_size")
    expect(page.get_by_text("Nothing fits these filters")).to_be_visible()


def test_observe_mode_shows_what_would_have_been_stopped(page, site):
    bot = site.deploy(mode="observe")
    denied, *_ = [bot.decide(refund(amount)) for amount in (600, 200, 1)]
    sign_in(page, site.approver, "decisions")
    expect(page.locator("td .badges")).to_have_text(["Observed", "Would askRan anyway", "Would denyRan anyway"])
    for place, text in {
        "incidents": "Would denyRan anyway",
        "runs": "2 would be stopped, but ran",
        f"runs/{bot.id}/r1": "Would askRan anyway",
        f"decisions/{denied['id']}": "nothing was stopped",
    }.items():
        visit(page, place)
        expect(page.locator("main")).to_contain_text(text)


@pytest.mark.usefixtures("any_screen")
def test_going_back_returns_to_the_same_place(page, site, bot):
    deny_many(bot, 80)
    sign_in(page, site.approver, "incidents")
    press(page, "Show more")
    link = table_rows(page).filter(has_text='"B12"').get_by_role("link").first
    link.scroll_into_view_if_needed()
    before = link.bounding_box()
    link.click()
    expect(page.locator(".values").first).to_contain_text("B12")
    bot.decide(refund(999))
    page.go_back()
    expect(link).to_be_focused()
    assert (link.bounding_box(), table_rows(page).count()) == (before, 80)
    press(page, "Show newer records")
    expect(table_rows(page).first).to_contain_text("999")
