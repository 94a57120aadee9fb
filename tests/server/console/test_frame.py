"""Signing in, people and their roles, and what holds on every page."""

from playwright.sync_api import expect

from remit.gate.clock import DAY
from tests.server.console.browsing import PHONE, enter_token, look_again, press, secret, sign_in, table_rows, visit
from tests.server.harness import SOURCES, User, call, refund, web_page

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'


def test_the_page_has_a_strict_content_policy(site):
    policy = User(site.url).send("GET /").headers["Content-Security-Policy"]
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy


def test_signing_in_and_out(page, site, bot):
    page.route("**/platform/session", lambda route: route.fulfill(status=503, body=""), times=1)
    page.goto("/")
    expect(page.get_by_role("alert")).to_contain_text("This could not be loaded")
    look_again(page)
    enter_token(page, bot.agent)
    expect(page.get_by_role("alert")).to_have_text("That is an agent's key or an invitation, and not a person's token.")
    page.get_by_label("Token").fill(site.approver.token)
    page.keyboard.press("Enter")
    expect(page.locator("nav a")).to_have_text(["Overview", "Approvals", "Decisions", "Runs", "Incidents"])
    assert page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]") == ["", 0, 0]
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_focused()


def test_the_first_tab_works_after_a_sign_in_on_a_second(page, site, bot):
    sign_in(page, site.admin, f"agents/{bot.id}")
    second = page.context.new_page()
    second.goto("/")
    press(second, "Sign out")
    enter_token(second, site.admin)
    expect(second.locator(".person")).to_be_visible()
    look_again(page)
    press(page, "Pause")
    expect(page.get_by_text("This agent is paused")).to_be_visible()

    sign_in(second, site.approver)
    look_again(page)
    expect(page.locator(".person")).to_contain_text("Approver")
    press(page, "Sign out")
    expect(page.get_by_label("Token")).to_be_visible()


def test_an_invitation_is_resent_and_a_lost_token_replaced(page, site):
    def link_for_guest(label):
        page.request.post("/platform/session", headers={"Authorization": f"Bearer {site.admin.token}"})
        look_again(page)
        expect(page.locator(".person")).to_contain_text("Admin")
        visit(page, "members")
        press(page.get_by_role("row", name="Guest"), label)
        press(page, "Create the link")
        return secret(page)

    def accept(link):
        page.goto(link)
        press(page, "Accept the invitation")

    site.clock.ahead = -8 * DAY
    lapsed = site.admin("POST /platform/invitations", {"name": "Guest", "role": "approver"})["token"]
    site.clock.ahead = 0
    accept(f"/#/join/{lapsed}")
    expect(page.locator("main")).to_contain_text("ask an admin for a new invitation")
    enter_token(page, site.admin)
    expect(page.locator(".person")).to_contain_text("Admin")
    link = link_for_guest("Resend")
    accept(link)
    guest = User(site.url, secret(page))
    expect(page.locator(".person")).to_contain_text("Guest")
    assert "join" not in page.url

    accept(link)
    enter_token(page, guest)
    expect(page.locator(".person")).to_contain_text("Guest")
    accept(link_for_guest("New token"))
    assert User(site.url, secret(page))("GET /platform/session")["name"] == "Guest"
    assert guest.send("GET /platform/session").status == 401


def test_someone_is_invited_put_in_groups_and_removed(page, site):
    def groups_of_guest():
        return [each["groups"] for each in site.admin("GET /platform/people")["people"] if each["name"] == "Guest"]

    sign_in(page, site.admin, "members")
    press(page, "Invite")
    page.keyboard.type("Guest\n")
    page.get_by_label("Role").select_option("approver")
    page.get_by_label("Groups").fill("finance, support")
    press(page, "Create the invitation")
    assert "#/join/" in secret(page) and groups_of_guest() == [["finance", "support"]]
    row = page.get_by_role("row", name="Guest")
    press(row, "Groups")
    page.get_by_role("textbox", name="Groups").fill("legal")
    press(page, "Save")
    expect(row).to_contain_text("Approverlegal")
    press(row, "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(row).to_have_count(0)
    assert groups_of_guest() == []


def test_an_auditor_reads_every_page_where_text_stays_text_and_fits_a_phone(page, site):
    owner = site.person("member", MARKUP)
    bot = site.deploy(owner, name=MARKUP, purpose="w" * 300, sources={**SOURCES, "notes.txt": MARKUP})
    owner(f"PUT {bot.path}", {"purpose": MARKUP}, {"If-Match": "1"})
    bot.decide(web_page(MARKUP, MARKUP))
    asked = bot.decide(call("email.send", {"to": "w" * 300, "body": MARKUP}, MARKUP))
    denied = bot.decide(call(MARKUP, {MARKUP: 2**63 + 1}, MARKUP))
    bot.decide(refund(900, "w" * 300))
    page.set_viewport_size({**PHONE, "width": 340})
    sign_in(page, site.auditor, "baseline")
    places = [
        "overview",
        "approvals",
        f"approvals/{asked['id']}",
        "decisions",
        "runs",
        "incidents",
        "agents",
        "members",
        "audit",
    ]
    places += [f"agents/{bot.id}/{tab}" for tab in ("summary", "rules", "revisions", "revisions/2", "memory", "edit")]
    for place in [*places, f"decisions/{denied['id']}"]:
        visit(page, place)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main :is(img, b, button, textarea)").count() == 0, place
        assert page.evaluate("document.documentElement.scrollWidth") <= 340, place
    expect(page.locator(".values").first).to_contain_text(str(2**63 + 1))
    page.locator(".decision header a").click()
    expect(page.get_by_role("heading", name=f"Run {MARKUP}")).to_be_visible()


def test_an_auditor_pages_through_who_changed_what(page, site):
    bot = site.deploy(name="Shop")
    site.member(f"PUT {bot.path}", {"mode": "observe"}, {"If-Match": "1"})
    site.admin(f"POST {bot.path}/revisions/2/promote")
    for number in range(100):
        site.admin(f"PATCH {bot.path}/state", {"paused": number % 2 == 0})
    sign_in(page, site.auditor, "audit")
    expect(table_rows(page)).to_have_count(100)
    expect(table_rows(page).nth(1)).to_contain_text("Resumed ShopAdmin")
    page.get_by_role("link", name="Older").click()
    expect(table_rows(page).nth(1)).to_contain_text("Promoted revision 2 of ShopAdmin")
    expect(table_rows(page).nth(2)).to_contain_text("Staged revision 2 of ShopMember")
    expect(table_rows(page).last).to_contain_text("Added Admin as adminThe command line")
    expect(page.locator("main .more a")).to_have_text(["Newer"])
