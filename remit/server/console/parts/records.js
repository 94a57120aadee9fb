// The parts of a decision's record, as every page shows them.

import { h } from "../core/dom.js";
import { href, link } from "../core/routes.js";
import { count, prose, sentence, when } from "../core/words.js";
import { badge, dotted } from "./layout.js";

/** The label and tone of each verdict, status, outcome and state of an incident. */
export const STATES = {
  allow: ["Allow", "good"],
  ask: ["Ask", "wait"],
  deny: ["Deny", "bad"],
  warn: ["Warn", "info"],
  allowed: ["Allowed", "good"],
  pending: ["Waiting", "wait"],
  approved: ["Approved", "good"],
  rejected: ["Rejected", "bad"],
  denied: ["Denied", "bad"],
  expired: ["Expired", "plain"],
  consumed: ["Ran", "good"],
  observed: ["Observed", "info"],
  succeeded: ["Succeeded", "good"],
  failed: ["Failed", "bad"],
  unknown: ["Outcome unknown", "plain"],
  outcome_unknown: ["No receipt", "wait"],
  open: ["Open", "wait"],
  resolved: ["Resolved", "good"],
  false_positive: ["False positive", "plain"],
};
const KINDS = { input: "User's message", context: "Text that was read", output: "Agent's reply", usage: "Usage" };
const NAMING_CHARACTERS = 60;

export const state = (word) => badge(...STATES[word]);

export const labelsOf = (words) => Object.fromEntries(words.map((word) => [word, STATES[word][0]]));

/** In observe mode, whether the rules would have stopped it. */
export const wouldStop = (record) => record.status === "observed" && record.verdict !== "allow";

function status(record) {
  if (!wouldStop(record)) return state(record.status);
  const anyway = record.kind === "tool_call" ? "Ran anyway" : "Let through";
  return [badge(`Would ${record.verdict}`, `${STATES[record.verdict][1]}.outline`), badge(anyway, "info")];
}

export const states = (record) =>
  h(
    "span.badges",
    record.status === "consumed" && record.approvers.length > 0 && state("approved"),
    status(record),
    record.outcome && record.outcome !== "succeeded" && state(record.outcome),
    record.findings.some(({ action }) => action === "warn") && badge("Warned", "info"),
  );

export const agentName = (record) => record.names[record.agent];

export const runLink = (record) => record.run_id !== null && link(["runs", record.agent, record.run_id], record.run_id);

export function title(record) {
  if (record.tool) return record.kind === "tool_call" ? h("code", record.tool) : ["Result of ", h("code", record.tool)];
  return KINDS[record.kind] ?? "Malformed event";
}

/** The start of its arguments or text, on one line. */
export const gist = (record) =>
  h(
    "p.gist",
    record.gist.map(([name, value]) => [name && h("span.quiet", h("bdi", name), " "), h("bdi", value), " "]),
  );

const shortened = (text) => (text.length > NAMING_CHARACTERS ? `${text.slice(0, NAMING_CHARACTERS)}…` : text);

/** Such as `refund.create (order "A-1", amount 250)`, for a message about it. */
export function nameOf(record) {
  const values = record.gist.slice(0, 3).map(([name, value]) => `${name} ${shortened(value)}`.trim());
  const [name, details] = [h("", title(record)).textContent, values.join(", ")].map((text) =>
    text.replaceAll("`", "'"),
  );
  return `\`${name}\`${details && ` (${details})`}`;
}

/** The messages of the findings that gave the verdict, or else of the warnings. */
export function reason({ findings, verdict }) {
  const deciding = findings.filter(({ action }) => action === (verdict === "allow" ? "warn" : verdict));
  return deciding.map(({ message }, index) => [index > 0 && " ", sentence(message)]);
}

export const findingList = (findings) =>
  h(
    "ul.findings",
    findings.map(({ action, message, rule, at, unknown }) =>
      h(
        "li",
        state(action),
        h(
          "",
          h("p", sentence(message)),
          unknown && h("p.quiet", "Unknown: ", prose(unknown)),
          h("small.quiet", dotted(rule, at)),
        ),
      ),
    ),
  );

export const quorumProgress = ({ group, needed, approved_by: given }) =>
  `${given.length} of ${count(needed, "approval")} from ${group}`;

/** `current` is the id of the record that is open. */
export const timeline = (records, current) =>
  h(
    "ol.timeline",
    records.map((record) => {
      const isCurrent = record.id === current;
      const name = isCurrent
        ? h("strong", title(record))
        : h("a", { href: href(["decisions", record.id]) }, title(record));
      const isPlainReport = record.kind !== "tool_call" && !record.findings.length;
      return h(
        "li",
        { key: record.id, ariaCurrent: isCurrent ? "step" : null },
        h(
          ".line",
          name,
          !isPlainReport && states(record),
          h("small.quiet.clipped", record.event_id, h("span.time", " · ", when(record.time))),
        ),
        !isCurrent && gist(record),
      );
    }),
  );
