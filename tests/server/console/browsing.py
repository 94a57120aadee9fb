"""What a person does in the console, in a word each."""

from playwright.sync_api import expect

DESKTOP = {"width": 1366, "height": 800}
PHONE = {"width": 375, "height": 700}


def press(scope, label):
    scope.get_by_role("button", name=label, exact=True).click()


def confirm(page, label):
    """Press a button, and the one of the same name in the dialog that it opens."""
    press(page, label)
    press(page.get_by_role("dialog"), label)


def enter_token(scope, person):
    scope.get_by_label("Token").fill(person.token)
    press(scope, "Sign in")


def sign_in(page, person, place=""):
    """With the cookie that the sign-in page would have got."""
    page.request.post(
        "/platform/session", headers={"Authorization": f"Bearer {person.token}"}, fail_on_status_code=True
    )
    page.goto(f"/#/{place}")
    page.locator("nav").wait_for(state="attached")


def visit(page, place):
    """Go to another page, and wait until it has loaded."""
    go = "hash => new Promise(done => { addEventListener('hashchange', () => done()); location.hash = hash })"
    page.evaluate(go, f"#/{place}")
    expect(page.locator("main :is(.live, .report)[aria-busy], main .report:empty")).to_have_count(0)


def look_again(page):
    """Refresh every view now, as coming back to the tab does, so that a test need not wait for the next poll."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def secret(page):
    """The token or link in the open dialog, which is then closed."""
    text = page.locator("dialog .secret").inner_text()
    press(page, "Done")
    return text


def toast(page):
    return page.locator(".toast").last


def answer_button(page, verb="Approve"):
    return page.locator(".answer").get_by_role("button", name=verb)


def queue_rows(page):
    return page.locator(".queue li a")


def table_rows(page):
    return page.locator("main tbody tr")
