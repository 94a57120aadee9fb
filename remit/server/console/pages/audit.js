// The audit chain of administration: who changed which agent, key or person.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { href } from "../core/routes.js";
import { exactTime, listed } from "../core/words.js";
import { heading, table } from "../parts/layout.js";

const PAGE_SIZE = 100;
const KEYS = {
  person: "a token",
  invitation: "an invitation",
  agent: "the agent key",
  executor: "the executor key",
};

/** An entry's detail is such as `revision 2 DIGEST`. */
const revision = (detail) => detail.split(" ", 2).join(" ");

/** For each action, its words, given the subject and the detail. */
const ACTIONS = {
  add_person: (name, role) => ["Added ", name, ` as ${role}`],
  remove_person: (name) => ["Removed ", name],
  set_groups: (name, groups) => ["Set the groups of ", name, ` to ${listed(JSON.parse(groups)) || "none"}`],
  issue_key: (name, kind) => (kind === "session" ? "Signed in" : [`Issued ${KEYS[kind]} for `, name]),
  renew_key: () => "Signed in again",
  revoke_key: (name, kind) => [`Ended ${KEYS[kind] ?? "a sign-in"} for `, name],
  create_agent: (name) => ["Created ", name],
  revise_agent: (name, detail) => [`Saved ${revision(detail)} of `, name],
  stage_revision: (name, detail) => [`Staged ${revision(detail)} of `, name],
  promote_revision: (name, detail) => [`Promoted ${revision(detail)} of `, name],
  withdraw_revision: (name, detail) => [`Withdrew ${revision(detail)} of `, name],
  pause: (name) => ["Paused ", name],
  resume: (name) => ["Resumed ", name],
  archive: (name) => ["Archived ", name],
  unarchive: (name) => ["Brought back ", name],
  set_baseline: (_, detail) =>
    detail.endsWith(" none") ? "Removed the baseline" : `Saved ${revision(detail)} of the baseline`,
  checkpoint: (number) => ["Deleted the entries up to ", number, ", which were past their retention"],
};

const BY_NO_PERSON = { operator: "The command line", gate: "The server" };

const cells = ({ number, time, who, name, action, subject_name: subject, detail }) => [
  h("span", ACTIONS[action]?.(h("strong", subject), detail) ?? `${action} ${subject} ${detail}`),
  BY_NO_PERSON[who] ?? name,
  exactTime(time),
  h("span.quiet", number),
];

/** `upTo` is the number of the page's newest entry. Without it, the page follows the end of the chain. */
export function auditPage(upTo) {
  async function load() {
    const { last, entries: oldest } = await get("audit", { limit: 1 });
    const end = Math.min(Number(upTo) || last, last);
    const after = Math.max(end - PAGE_SIZE, 0);
    const { entries } = await get("audit", { after, limit: end - after });
    return {
      entries: entries.filter(({ number }) => number <= end).reverse(),
      older: after >= oldest[0].number && after,
      newer: end < last && end + PAGE_SIZE,
    };
  }
  const turn = (label, number) => number && h("a.button", { href: href(["audit", number]) }, label);
  const draw = ({ entries, older, newer }) => [
    table(["What", "Who", "When", "Entry"], entries, cells, ({ number }) => number),
    (older || newer) && h(".actions.more", turn("Newer", newer), turn("Older", older)),
  ];
  return [
    heading("Audit", "Who changed agents, keys and people, latest first. A call's own page says who answered it."),
    live(load, draw),
  ];
}
