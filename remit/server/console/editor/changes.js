// What a change does: to the text, by proof, and to the agent's recent traffic.

import { h } from "../core/dom.js";
import { href } from "../core/routes.js";
import { SETTINGS, count, listed, prose, relabelled, sentence } from "../core/words.js";
import { badge, dotted, notice, table } from "../parts/layout.js";
import { state } from "../parts/records.js";
import { editsBetween, linesOf } from "./lines.js";
import { isBlank } from "./versions.js";

const CONTEXT_LINES = 3;
const LABELS = ["name", "model", "framework"];

function fileDiff(name, oldText, newText) {
  const before = linesOf(oldText);
  const edits = editsBetween(before, linesOf(newText));
  const rows = [];
  let [at, number] = [0, 1]; // In the old text, and in the new.
  const row = (tag, sign, text, label = "") =>
    rows.push(h(tag, h("span.number", label), h("span.sign", sign), h("span", text)));
  const keepUpTo = (end) => {
    for (; at < end; at++) row("", "", before[at], number++);
  };
  edits.forEach(({ start, end, lines }, index) => {
    const skipped = Math.max(start - CONTEXT_LINES - at, 0);
    if (skipped) row(".quiet", "", "⋯");
    [at, number] = [at + skipped, number + skipped];
    keepUpTo(start);
    for (; at < end; at++) row("del", "−", before[at]);
    for (const text of lines) row("ins", "+", text, number++);
    keepUpTo(Math.min(end + CONTEXT_LINES, edits[index + 1]?.start ?? before.length));
  });
  return rows.length > 0 && h(".file", h("header.code", name), h(".listing", rows));
}

function settingText(name, value) {
  if (typeof value === "boolean") return value ? "On" : "Off";
  return value || (name === "approvers" ? "Any approver" : "None");
}

/** How one version differs from another. */
export function textChanges(before, after) {
  const settings = Object.keys(after.settings).filter((name) => before.settings[name] !== after.settings[name]);
  const cells = (name) => [
    SETTINGS[name],
    h("del", settingText(name, before.settings[name])),
    h("ins", settingText(name, after.settings[name])),
  ];
  const [old, now] = [new Map(before.files), new Map(after.files)];
  const [[oldEntry], [entry]] = [before.files[0], after.files[0]];
  const changes = [
    settings.length > 0 && table(["Setting", "Before", "After"], settings, cells, String),
    !isBlank(before) &&
      oldEntry !== entry &&
      notice("wait", prose(`The rules start from \`${entry}\`, and no longer from \`${oldEntry}\`.`)),
    ...[...new Set([...now.keys(), ...old.keys()])].map((name) => fileDiff(name, old.get(name), now.get(name))),
  ].filter(Boolean);
  return changes.length ? changes : h("p.quiet", "The settings and sources are the same.");
}

export const warningList = (warnings) =>
  h(
    "ul.findings",
    warnings.map(({ message }) => h("li", badge("Risk", "wait"), h("p", sentence(relabelled(message))))),
  );

/** A proof that leaves some of the change out is no all-clear. */
function proof({ result, may_loosen: mayLoosen, text }, coversAll) {
  const [tone, summary] = mayLoosen
    ? [
        "wait",
        result === "undecided"
          ? "It could not be proved that nothing is loosened."
          : "It lets through more than the live rules do.",
      ]
    : [
        coversAll ? "good" : "plain",
        result === "same"
          ? "Proved: the rules give every event the same verdict."
          : "Proved: the rules loosen nothing.",
      ];
  return [
    notice(tone, summary),
    h("details", { open: mayLoosen }, h("summary", "The proof's report"), h("pre.report", text)),
  ];
}

function traffic({ events, masked, loosened, tightened, changes }) {
  if (!events) return h("p.quiet", "The agent has sent no events yet.");
  const cells = (change) => [
    h("a", { href: href(["decisions", change.id]), target: "_blank" }, h("code", change.tool ?? change.event_id)),
    change.approval
      ? h("span.badges", state("ask"), `${change.approval} to approve`)
      : h("span.badges", state(change.old), "→", state(change.new)),
    dotted(...change.rules),
    change.run_id,
  ];
  const isCut = changes.length < loosened + tightened;
  return [
    h(
      "p",
      `Of its latest ${count(events, "event")}, ${loosened} would be treated more loosely, and ${tightened} more strictly.`,
      masked > 0 && ` Only masked text is kept of ${masked}, so their originals may have fared otherwise.`,
    ),
    changes.length > 0 && h(".scrolls", { tabIndex: 0 }, table(["Event", "Verdict", "Rules", "Run"], changes, cells)),
    isCut && h("small.quiet", `These are the first ${changes.length}.`),
  ];
}

/** The server's review of a change. */
export function effects(review) {
  const unproved = review.settings
    .filter(({ name }) => !LABELS.includes(name))
    .map(({ name }) => `“${SETTINGS[name]}”`);
  const others = [...review.tools, ...review.state];
  const stopsEnforcing = review.settings.some((setting) => setting.name === "mode" && setting.new === "observe");
  return [
    stopsEnforcing && notice("bad", "In observe mode nothing is stopped, not even by the baseline."),
    review.sources === null &&
      notice("wait", "These rules came as a compiled plan, so no text shows what changed in them."),
    others.map((text) => notice("wait", sentence(text))),
    h("h3", "For any event"),
    proof(review.proof, unproved.length === 0),
    unproved.length > 0 &&
      notice("wait", `The proof does not cover the change of ${listed(unproved)}, which may loosen more.`),
    h("h3", "On recent traffic"),
    traffic(review.traffic),
    review.warnings.length > 0 && [h("h3", "Warnings"), warningList(review.warnings)],
  ];
}

/** A proof and a replay take longer than other requests. */
export const REVIEW_SECONDS = 90;
