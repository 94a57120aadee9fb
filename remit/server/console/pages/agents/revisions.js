// An agent's revisions, and one of them beside the live one, to promote, turn down or restore.

import { api, get, hasRole, ifMatch } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { live } from "../../core/live.js";
import { go, href, link } from "../../core/routes.js";
import { when } from "../../core/words.js";
import { REVIEW_SECONDS, effects, textChanges } from "../../editor/changes.js";
import { versionOf } from "../../editor/versions.js";
import { ask, button, toast } from "../../parts/controls.js";
import { badge, card, dotted, heading, notice, table } from "../../parts/layout.js";
import { agentPath } from "./list.js";

const STATUSES = {
  live: ["Live", "good"],
  staged: ["Staged", "info"],
  replaced: ["Replaced"],
  withdrawn: ["Withdrawn"],
};

export const consequence = () =>
  hasRole("admin")
    ? "It is in force at once, and voids the agent's permits. Its keys go on working."
    : "It waits until an admin promotes it. Until then, the live rules and keys go on working.";

/** Says what became of a change, and gives the address to go to. */
export function announce(agent) {
  const waits = agent.staged?.revision > agent.revision;
  toast(
    waits
      ? `revision ${agent.staged.revision} is staged, and waits for an admin`
      : `revision ${agent.revision} is in force`,
  );
  for (const change of agent.state_changes ?? []) toast(change, "wait");
  return ["agents", agent.id];
}

export function revisionsTab(id) {
  const cells = (each) => [
    link(["agents", id, "revisions", each.revision], `Revision ${each.revision}`),
    badge(...STATUSES[each.status]),
    each.author_name,
    when(each.created),
    each.promoted_by_name && dotted(each.promoted_by_name, when(each.promoted)),
  ];
  const draw = ({ revisions }) =>
    table(["Revision", "Status", "Author", "Made", "Promoted by"], revisions, cells, (each) => each.revision);
  return live(() => get(`${agentPath(id)}/revisions`), draw);
}

function actions(agent, { revision, status }) {
  const confirm = (label, verb, text, style) => {
    const send = () =>
      api("POST", `${agentPath(agent.id)}/revisions/${revision}/${verb}`, { headers: ifMatch(agent.revision) });
    return button(
      label,
      () => ask(`${label} revision ${revision}?`, h("p", text), label, async () => go(announce(await send())), style),
      style,
    );
  };
  if (hasRole("auditor") || agent.archived || status === "live") return null;
  if (status !== "staged") {
    const displaced = agent.staged ? ` Revision ${agent.staged.revision}, which is staged, is withdrawn.` : "";
    return confirm(
      "Restore",
      "restore",
      `Its rules and settings become a new revision. ${consequence()}${displaced}`,
      "primary",
    );
  }
  return [
    confirm(hasRole("admin") ? "Turn down" : "Withdraw", "withdraw", "The live revision stays in force.", "danger"),
    hasRole("admin") && confirm("Promote", "promote", consequence(), "primary"),
  ];
}

export function revisionPage(id, number) {
  const path = `${agentPath(id)}/revisions/${encodeURIComponent(number)}`;

  function draw([agent, revision]) {
    const [before, after] = [versionOf(agent), versionOf(revision)];
    const about = dotted(link(["agents", id, "revisions"], agent.name), revision.author_name, when(revision.created));
    return [
      heading([`Revision ${revision.revision} `, badge(...STATUSES[revision.status])], about, actions(agent, revision)),
      revision.status === "live"
        ? notice(
            "good",
            "This revision is in force.",
            h("a.button", { href: href(["agents", id, "rules"]) }, "Read its rules"),
          )
        : card(
            `Changes from the live revision, ${agent.revision}`,
            textChanges(before, revision.sources ? after : { ...after, files: before.files }),
          ),
    ];
  }

  // The review is slow, so it is read again only when the live revision has changed.
  let review;
  async function loadReview() {
    const { revision } = await get(agentPath(id));
    if (String(revision) === number) return null;
    if (review?.against !== revision) review = await api("GET", `${path}/review`, { seconds: REVIEW_SECONDS });
    return review;
  }

  return [
    live(() => Promise.all([get(agentPath(id)), get(path)]), draw),
    live(loadReview, (review) => review && card("What it would do", effects(review)), { patience: REVIEW_SECONDS }),
  ];
}
