// The list of agents.

import { get, hasRole } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { live } from "../../core/live.js";
import { href, link } from "../../core/routes.js";
import { count, when } from "../../core/words.js";
import { hasUnsavedEdit } from "../../editor/editor.js";
import { badge, dotted, empty, heading, table, tabs } from "../../parts/layout.js";

export const agentPath = (id) => `agents/${encodeURIComponent(id)}`;

export function condition({ archived, paused, mode }) {
  if (archived) return badge("Archived");
  if (paused) return badge("Paused", "bad");
  return mode === "observe" ? badge("Observing", "info") : badge("Enforcing", "good");
}

export const lastEvent = (agent) => when(agent.last_event) ?? h("span.quiet", "None yet");

export const receipts = (agent) => (agent.receipts_seen ? "Seen" : h("span.quiet", "None yet"));

const cells = (agent) => [
  [link(["agents", agent.id], agent.name), h("small.quiet", dotted(`Revision ${agent.revision}`, agent.owner_name))],
  h(
    "span.badges",
    condition(agent),
    agent.staged && badge("Change staged", "info"),
    hasUnsavedEdit(agent.id) && badge("Unsaved edit"),
    agent.warnings.length > 0 && badge(count(agent.warnings.length, "warning"), "wait"),
  ),
  lastEvent(agent),
  receipts(agent),
];

export function agentsPage(archived) {
  const links = [
    ["In use", href(["agents"])],
    ["Archived", href(["agents", "archived"])],
  ];
  const draw = ({ agents }) => {
    if (agents.length) return table(["Agent", "State", "Last event", "Receipts"], agents, cells);
    if (archived) return empty("No archived agents", "An archived agent has no keys, and keeps its records.");
    return empty("No agents yet", "Create one from a ruleset here, or send one with remit publish.");
  };
  const create = !hasRole("auditor") && h("a.button.primary", { href: href(["agents", "new"]) }, "New agent");
  return [
    heading("Agents", "Each has its own rules, state and keys.", create),
    tabs(links, links[Number(archived)][1]),
    live(() => get("agents", { archived }), draw),
  ];
}
