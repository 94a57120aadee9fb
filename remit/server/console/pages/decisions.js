// The lists of all decisions, and of incidents.

import { h } from "../core/dom.js";
import { href, link } from "../core/routes.js";
import { count, when } from "../core/words.js";
import { dotted, empty, heading, table, tabs } from "../parts/layout.js";
import { filterBar, nothingFits, recordList } from "../parts/lists.js";
import { agentName, gist, labelsOf, reason, runLink, states, title } from "../parts/records.js";

const STATUSES = ["pending", "approved", "rejected", "expired", "denied", "allowed", "consumed", "observed"];
const INCIDENTS = labelsOf(["open", "resolved", "false_positive"]);
const BY_NAME = { tool: ["Tool"], rule: ["Rule"] };

function cells(record) {
  const { findings, note, notes } = record;
  const rules = new Set(findings.map(({ rule }) => rule));
  return [
    [link(["decisions", record.id], title(record)), gist(record)],
    states(record),
    findings.length + notes.length > 0 && [
      h("p.reason", reason(record)),
      h("small.quiet.clipped", dotted(...rules, note && `${count(notes.length, "note")}: ${note.text}`)),
    ],
    [agentName(record), h("small.clipped", runLink(record))],
    when(record.time),
  ];
}

function filteredList(otherFilters, fixed, whenEmpty) {
  const filters = filterBar(otherFilters, () => list.restart());
  const draw = (records, { hasMore }) => {
    if (records.length)
      return h(".records", table(["Event", "Status", "Why", "Agent and run", "When"], records, cells));
    return filters.isSet() ? nothingFits(hasMore) : whenEmpty();
  };
  const list = recordList(() => ({ ...filters.values(), ...fixed }), draw);
  return [filters, list];
}

export function decisionsPage() {
  const filters = {
    verdict: ["Verdict", { "": "Any verdict", ...labelsOf(["allow", "ask", "deny"]) }],
    status: ["Status", { "": "Any status", ...labelsOf(STATUSES) }],
    warn: ["Warnings", { "": "Warned or not", true: "Warned", false: "Not warned" }],
    ...BY_NAME,
  };
  return [
    heading("Decisions", "Every event that an agent sent, latest first. Secrets are masked."),
    filteredList(filters, {}, () => empty("No decisions yet", "Each event that an agent sends appears here.")),
  ];
}

export function incidentsPage(status = "open") {
  const links = Object.entries(INCIDENTS).map(([key, label]) => [label, href(["incidents", key])]);
  return [
    heading("Incidents", "What the rules denied, and what people made of it."),
    tabs(links, href(["incidents", status])),
    filteredList(BY_NAME, { incident: status }, () => empty("No incidents here", "Every denial opens an incident.")),
  ];
}
