"""Invitations, and removing people."""

from remit.gate.clock import DAY
from tests.server.harness import User, refund

ACCEPT = "POST /platform/invitations/accept"


def invite(site, name, role="approver", by=None):
    invitation = (by or site.admin)("POST /platform/invitations", {"name": name, "role": role})
    return User(site.url, invitation["token"], invitation["id"])


def status_of(site, person):
    return {each["id"]: each["status"] for each in site.admin("GET /platform/people")["people"]}.get(person.id)


def test_an_invitation_works_once(site):
    guest = invite(site, "Guest A")
    assert status_of(site, guest) == "invited"
    person = User(site.url, guest(ACCEPT)["token"])
    assert (person("GET /platform/session")["role"], status_of(site, guest)) == ("approver", "active")
    assert guest.send(ACCEPT).status == 401


def test_an_invitation_lasts_seven_days(fresh_site):
    early, late = invite(fresh_site, "Guest A"), invite(fresh_site, "Guest B")
    fresh_site.clock.ahead = 6 * DAY
    assert early.send(ACCEPT).status == 200
    fresh_site.clock.ahead = 7 * DAY
    assert (late.send(ACCEPT).status, status_of(fresh_site, late)) == (401, "lapsed")


def test_an_invitation_cannot_take_over_a_name(site):
    assert site.admin.send("POST /platform/invitations", {"name": "APPROVER", "role": "approver"}).status == 409


def test_removal_ends_every_token_that_the_person_was_shown(site):
    leaver = site.person("admin")
    bot, guest = site.deploy(leaver), invite(site, "Guest C", "admin", by=leaver)
    bot.decide(refund(1))
    site.admin(f"DELETE /platform/people/{leaver.id}")
    assert leaver.send("GET /platform/agents").status == guest.send(ACCEPT).status == 401
    assert bot.agent.send("POST /v1/runtime/events", refund(1)).status == 401
    assert status_of(site, leaver) is None and site.admin(f"GET {bot.path}")["owner_name"].startswith("admin")
    assert site.admin.send(f"DELETE /platform/people/{leaver.id}").status == 404


def test_an_admin_cannot_remove_themselves(site):
    assert site.admin.send(f"DELETE /platform/people/{site.admin.id}").status == 409


def test_inviting_again_replaces_a_lapsed_invitation_or_a_lost_token(fresh_site):
    site, guest = fresh_site, invite(fresh_site, "Guest")
    site.clock.ahead = 8 * DAY
    assert status_of(site, guest) == "lapsed"
    tokens = []
    for _ in range(2):
        again = User(site.url, site.admin(f"POST /platform/people/{guest.id}/invitation")["token"])
        tokens.append(User(site.url, again(ACCEPT)["token"]))
    assert [each.send("GET /platform/session").status for each in tokens] == [401, 200]
