"""An agent's keys, pause, archive and memory."""

from playwright.sync_api import expect

from tests.server.console.browsing import confirm, look_again, press, secret, sign_in, table_rows, toast, visit
from tests.server.harness import User, call, edited, refund


def works(key):
    return key.send("POST /v1/runtime/events", refund(1)).status == 200


def test_a_stale_page_ends_no_key(page, site, bot):
    path, row = f"{bot.path}/keys/agent", page.locator(".key").first
    sign_in(page, site.admin, f"agents/{bot.id}")
    press(row, "Replace")
    others = User(site.url, site.member(f"POST {path}")["token"])
    press(page.get_by_role("dialog"), "Replace")
    expect(page.get_by_role("dialog")).to_contain_text("The agent key was left as it is")
    assert works(others)
    page.keyboard.press("Escape")

    site.member(f"DELETE {path}")
    look_again(page)
    expect(row).to_contain_text("None")
    issued = []
    page.route(
        "**/keys/agent?*", lambda route: (issued.append(site.member(f"POST {path}")), route.continue_()), times=1
    )
    press(page, "Issue agent key")
    expect(toast(page)).to_contain_text("The agent key was left as it is")
    others = User(site.url, issued[0]["token"])
    assert works(others)

    press(row, "Replace")
    press(page.get_by_role("dialog"), "Replace")
    assert works(User(site.url, secret(page))) and not works(others)


def test_a_member_cannot_resume_what_an_admin_paused(page, site, bot):
    sign_in(page, site.member, f"agents/{bot.id}")
    press(page, "Pause")
    confirm(page, "Resume")
    expect(page.locator("h1")).to_contain_text("Enforcing")
    site.admin(f"PATCH {bot.path}/state", {"paused": True})
    look_again(page)
    expect(page.get_by_text("This agent is paused by Admin")).to_be_visible()
    confirm(page, "Resume")
    expect(page.get_by_role("dialog")).to_contain_text("only an admin can resume it")
    assert bot.decide(refund(1))["verdict"] == "deny"


def test_lasting_entries_are_cleared_and_the_agent_is_archived(page, site):
    clauses = 'ask when marked(paid, args.order ?? "")\n mark paid with args.order ?? "" for 48h\n limit 1000'
    bot = site.deploy(sources=edited("limit 1000", clauses))

    def verdict(order):
        return bot.decide(call("refund.create", {"order": order, "amount": 1}))["verdict"]

    assert [verdict(order) for order in "ABA"] == ["allow", "allow", "ask"]
    sign_in(page, site.admin, f"agents/{bot.id}/memory")
    expect(table_rows(page)).to_contain_text(["in 2 days", "in 2 days"])
    press(page, "Clear by key")
    page.get_by_role("dialog").get_by_role("textbox", name="Key").fill('"A"')
    press(page.get_by_role("dialog"), "Clear")
    expect(table_rows(page)).to_have_count(1)
    assert verdict("B") == "ask"
    confirm(page, "Clear")
    expect(page.get_by_text("Nothing is remembered")).to_be_visible()
    assert [verdict(order) for order in "AB"] == ["allow", "allow"]

    confirm(page, "Archive")
    expect(page.locator("h1")).to_contain_text("Archived")
    assert not works(bot.agent)
    visit(page, "agents/archived")
    table_rows(page).get_by_role("link").click()
    confirm(page, "Bring back")
    expect(page.locator("h1")).to_contain_text("Paused")
