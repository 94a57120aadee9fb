"""Editing an agent's rules, and the baseline."""

import json
import random
import re

import pytest
from playwright.sync_api import expect

import remit
from remit_compiler.lints import find_warnings
from tests.server.console.browsing import confirm, enter_token, look_again, press, secret, sign_in, toast, visit
from tests.server.harness import ACTOR, SOURCES, User, call, edited, refund

POLICY = SOURCES["policy.remit"]


@pytest.fixture
def bot(site):
    return site.deploy(sources=SOURCES)


@pytest.fixture
def ruleset(page):
    return page.get_by_label("Text of policy.remit")


def live_rules(site, bot):
    return site.admin(f"GET {bot.path}")["sources"]["policy.remit"]


def save(page, label="Save"):
    press(page, "Review changes")
    press(page.get_by_role("dialog"), label)


def test_an_agent_is_created_but_never_by_enter_in_a_field(page, site, ruleset):
    sign_in(page, site.member, "agents/new")
    page.evaluate("addEventListener('submit', () => document.title = 'sent')")
    page.get_by_label("Name", exact=True).fill("shop")
    page.keyboard.press("Enter")
    assert page.title() != "sent"
    expect(page.locator(".trial")).to_contain_text("A large refund needs a second look.")
    assert site.member("GET /platform/agents")["agents"] == []

    press(page, "Create the agent")
    press(page, "Issue agent key")
    agent = User(site.url, secret(page))
    assert agent("POST /v1/runtime/events", call("refund.create", {"amount": 101}))["status"] == "pending"
    expect(page.get_by_text("Only an admin manages it.")).to_be_visible()


def test_an_edit_outlasts_a_click_away_a_reload_and_a_lapsed_sign_in(page, site, bot, ruleset):
    text, prompts = POLICY.replace("> 100", "> 50"), []
    page.on("dialog", lambda prompt: (prompts.append(prompt.type), prompt.accept()))
    sign_in(page, site.admin, f"agents/{bot.id}/edit")
    ruleset.click()
    ruleset.fill(text)
    page.get_by_label("Purpose").fill("Refunds")
    visit(page, f"agents/{bot.id}")
    page.get_by_role("link", name="Go on editing").click()
    expect(ruleset).to_have_value(text)
    page.reload()
    expect(page.get_by_text("These are changes that you had not saved.")).to_be_visible()
    assert prompts == ["beforeunload"]

    page.context.clear_cookies()
    look_again(page)
    enter_token(page.get_by_role("dialog", name="Your sign-in has lapsed"), site.admin)
    save(page)
    expect(toast(page)).to_have_text("Revision 2 is in force.")
    assert (live_rules(site, bot), site.admin(f"GET {bot.path}")["purpose"]) == (text, "Refunds")
    assert page.evaluate("sessionStorage.length") == 0


@pytest.mark.usefixtures("any_screen")
def test_errors_link_to_their_lines_and_changes_show_before_saving(page, site, bot, ruleset):
    bot.decide(refund(150))
    sign_in(page, site.admin, f"agents/{bot.id}/edit")
    ruleset.fill("\n" * 80 + POLICY.replace("args.amount > 100", "args.amuont > 100"))
    press(page, "Review changes")
    expect(page.get_by_role("alert").filter(has_text="Nothing was saved")).to_be_visible()
    press(page, "policy.remit, line 90")
    assert ruleset.evaluate("area => area.value.slice(area.selectionStart)").startswith("amuont")
    expect(page.locator(".marker").first).to_be_in_viewport()
    expect(page.locator(".numbers").first).to_contain_text("\n90\n")

    sources = edited("> 100", "> 200")
    sources["policy.remit"] += "let unused = 1\nlet spare = 2\n"
    ruleset.fill(sources["policy.remit"])
    codes = [each.code for each in find_warnings(remit.compile_sources(sources).compiled)]
    assert len(codes) > 1
    expect(page.locator(".checks .report .badge")).to_have_text([*codes, "Risk"])
    press(page, "Review changes")
    review = page.get_by_role("dialog")
    expect(review.locator("del")).to_contain_text(["args.amount > 100"])
    expect(review.locator("ins")).to_contain_text(["args.amount > 200", "let unused"])
    expect(review).to_contain_text("It lets through more than the live rules do.")
    expect(review).to_contain_text("1 would be treated more loosely")
    assert live_rules(site, bot) == POLICY


def test_a_tried_event_gets_what_the_key_would(page, site, bot, ruleset):
    for _ in range(10):
        bot.decide(refund(100))
    sign_in(page, site.member, f"agents/{bot.id}/edit")
    answer = page.locator(".trial")
    page.get_by_label("An event to try").fill(json.dumps(refund(5)))
    expect(answer).to_contain_text("The agent's key would getDeny")
    assert bot.decide(refund(5))["verdict"] == "deny"

    held = []
    page.route("**/drafts", lambda route: held.append(route), times=1)
    with page.expect_request("**/drafts"):
        ruleset.fill(POLICY.replace("limit 1000", "limit 2000"))
    expect(answer).to_be_empty()
    held[0].continue_()
    expect(answer).to_contain_text("The agent's key would getAllow")
    page.get_by_label("An event to try").fill(json.dumps(refund(5, actor=ACTOR)))
    expect(answer).to_contain_text("The agent's key would be refused.")


def test_two_admins_edits_are_merged(page, site, bot, ruleset):
    ann = site.person("admin", "Ann")
    sign_in(page, site.admin, f"agents/{bot.id}/edit")
    ruleset.fill(POLICY.replace("> 100", "> 50"))
    ann(f"PUT {bot.path}", {"sources": edited("limit 1000", "limit 900"), "purpose": "Hers"}, {"If-Match": "1"})
    press(page, "Review changes")
    conflict = page.locator(".conflict")
    expect(conflict.get_by_text("Ann saved revision 2")).to_be_in_viewport()
    expect(conflict.locator("ins")).to_contain_text(["Hers", "limit 900"])
    press(page, "Merge it with my changes")
    merged = POLICY.replace("> 100", "> 50").replace("limit 1000", "limit 900")
    expect(ruleset).to_have_value(merged)

    press(page, "Review changes")
    expect(page.get_by_role("dialog")).to_contain_text("On recent traffic")
    theirs = merged.replace("> 50 ", "> 70 ")
    ann(f"PUT {bot.path}", {"sources": {**SOURCES, "policy.remit": theirs}}, {"If-Match": "2"})
    press(page, "Save")
    expect(page.get_by_role("dialog")).to_contain_text("Someone changed it while you had this page open.")
    press(page.get_by_role("dialog"), "Cancel")
    press(page, "Merge it with my changes")
    expect(ruleset).to_have_value(re.compile(r"<<<<<<< yours\n.*> 50 .*\n=======\n.*> 70 .*\n>>>>>>> theirs"))
    ruleset.fill(merged)
    save(page)
    expect(toast(page)).to_have_text("Revision 4 is in force.")
    assert (live_rules(site, bot), site.admin(f"GET {bot.path}")["purpose"]) == (merged, "Hers")


def test_a_merge_loses_no_line_of_either_side(page):
    dice, cases = random.Random(1), []
    for _ in range(300):
        base = [f"line {number}" for number in range(dice.randrange(12))]
        sides = [
            [
                each
                for line in [*base, "end"]
                for each in dice.choices([[line], [], [f"{who} {line}", line]], [6, 1, 1])[0]
            ]
            for who in ("my", "their")
        ]
        cases.append(["\n".join(lines) for lines in (base, *sides)])
    page.goto("/")
    results = page.evaluate(
        """async cases => {
          const { mergeText } = await import("./console/editor/lines.js");
          return cases.map(([base, a, b]) => [mergeText(base, a, b), mergeText(base, a, base), mergeText(base, b, b)]);
        }""",
        cases,
    )
    for (base, mine, theirs), (merged, only_mine, both_theirs) in zip(cases, results, strict=True):
        assert (only_mine, both_theirs) == (mine, theirs)
        old, my, their, new = (set(text.splitlines()) for text in (base, mine, theirs, merged))
        assert (my | their) - old | my & their <= new and not new & (old - my - their)


def test_scoring_without_a_model_warns_and_a_published_plan_stays(page, site):
    bot = site.deploy()
    digest = site.admin(f"GET {bot.path}")["digest"]
    sign_in(page, site.admin, f"agents/{bot.id}/edit")
    page.get_by_label("Scoring").check()
    expect(page.get_by_text("This server has no model")).to_be_visible()
    save(page)
    expect(page.locator("dd").get_by_text("No model")).to_be_visible()
    agent = site.admin(f"GET {bot.path}")
    assert (agent["scoring"], agent["digest"]) == (True, digest)


def test_a_members_change_is_staged_promoted_and_undone(page, site, bot, ruleset):
    bot.decide(refund(150))
    sign_in(page, site.member, f"agents/{bot.id}/edit")
    ruleset.fill(POLICY.replace("> 100", "> 200"))
    save(page, "Send for review")
    expect(toast(page)).to_have_text("Revision 2 is staged, and waits for an admin.")
    page.get_by_role("link", name="Edit", exact=True).click()
    expect(ruleset).to_have_value(re.compile("> 200"))
    assert bot.decide(refund(150))["verdict"] == "ask"

    press(page, "Sign out")
    enter_token(page, site.admin)
    page.get_by_role("link", name="Agents").click()
    page.get_by_role("row", name="Change staged").get_by_role("link").click()
    page.get_by_role("link", name="Review it").click()
    expect(page.locator("ins")).to_contain_text(["> 200"])
    expect(page.locator(".scrolls tbody tr")).to_contain_text(["Ask→Allow", "Ask→Allow"])
    confirm(page, "Promote")
    expect(toast(page)).to_have_text("Revision 2 is in force.")
    assert bot.decide(refund(150))["verdict"] == "allow"

    page.get_by_role("link", name="Revisions").click()
    page.get_by_role("link", name="Revision 1").click()
    confirm(page, "Restore")
    expect(toast(page)).to_have_text("Revision 3 is in force.")
    assert live_rules(site, bot) == POLICY


def test_a_review_of_a_change_to_observe_mode_is_no_all_clear(page, site):
    bot = site.deploy(approvers="finance")
    bot.decide(refund(600))
    site.member(f"PUT {bot.path}", {"mode": "observe"}, {"If-Match": "1"})
    sign_in(page, site.admin, f"agents/{bot.id}/revisions/2")
    expect(page.locator(".notice.bad")).to_contain_text("nothing is stopped")
    for text in ("1 would be treated more loosely", "the group finance answers for it, and it has no approver"):
        expect(page.locator("main")).to_contain_text(text)
    expect(page.locator(".notice.good")).to_have_count(0)


def test_the_baseline_is_written_and_removed(page, site, bot, ruleset):
    sign_in(page, site.admin, "baseline")
    page.get_by_role("link", name="Write a baseline").click()
    ruleset.fill("rule quiet on output { deny when content contains }")
    expect(page.get_by_text("It does not compile.")).to_be_visible()
    ruleset.fill("rule no_writes on effect write { deny }")
    save(page)
    expect(page.locator("details .listing")).to_contain_text("no_writes")
    assert bot.decide(refund(1))["verdict"] == "deny"
    confirm(page, "Remove")
    expect(page.get_by_text("There is no baseline")).to_be_visible()
    assert bot.decide(refund(1))["verdict"] == "allow"
