// One decision: why, the event, the run around it, what people made of it, and its record.

import { api, get, hasRole } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafted, keepDraft } from "../core/drafts.js";
import { live } from "../core/live.js";
import { link } from "../core/routes.js";
import { exactTime, listed, prose, when } from "../core/words.js";
import { MAX_NOTE_CHARACTERS, changing, field, form, select, toast } from "../parts/controls.js";
import { badge, dotted, facts, notice } from "../parts/layout.js";
import {
  agentName,
  findingList,
  labelsOf,
  quorumProgress,
  runLink,
  state,
  states,
  timeline,
  title,
  wouldStop,
} from "../parts/records.js";
import { eventValues, folded, spell } from "../parts/values.js";
import { answerBar } from "./answering.js";

const EARLIER_EVENTS = 6;
const LATER_EVENTS = 12;
const LATER_MESSAGES = 5;
const WAIT_MILLISECONDS = 24 * 3600 * 1000;
const WHY = { ask: "Why it asks", deny: "Why it was denied", allow: "Warnings" };

async function load(id) {
  const record = await get(`decisions/${encodeURIComponent(id)}`);
  if (!record.run_id) return { record, messages: [] };
  const run = (filters) => get("decisions", { agent: record.agent, run_id: record.run_id, ...filters });
  const [earlier, later, messages] = await Promise.all([
    run({ until: record.time, limit: EARLIER_EVENTS, brief: true }),
    run({ since: record.time, limit: LATER_EVENTS, brief: true }),
    record.status === "pending" && run({ since: record.time, kind: "input", limit: LATER_MESSAGES }),
  ]);
  return { record, earlier, later, messages: messages ? messages.decisions.filter((each) => each.id !== id) : [] };
}

const section = (name, ...content) => h("section", { key: name }, h("h3", name), content);

function runAround(record, earlier, later) {
  const oldestFirst = (page) => page.decisions.filter(({ id }) => id !== record.id).reverse();
  const more = (text) => h("p.gap", link(["runs", record.agent, record.run_id], text));
  const upToIt = [...oldestFirst(earlier), record];
  return [
    earlier.next !== null && more("Earlier events…"),
    later.next === null
      ? timeline([...upToIt, ...oldestFirst(later)], record.id)
      : [timeline(upToIt, record.id), more("More events…"), timeline(oldestFirst(later))],
  ];
}

const quote = (text, ...about) => h("blockquote", text && folded(text), h("small.quiet", dotted(...about)));

const approvals = ({ quorums = [], answers }) => [
  quorums.map((quorum) =>
    h(
      ".line",
      badge(quorumProgress(quorum), quorum.approved_by.length < quorum.needed ? "wait" : "good"),
      h("span.quiet", dotted(listed(quorum.approved_by), quorum.rule)),
    ),
  ),
  answers.map(({ name, approves, note, time, lapsed }) =>
    quote(note, `${name} ${approves ? "approved" : "rejected"}`, when(time), lapsed && "no longer counts"),
  ),
];

function noteForm({ id }) {
  const draft = `incident ${id}`;
  const save = changing(async ({ note, status }) => {
    await api("PATCH", `decisions/${id}/incident`, { body: { note, ...(status && { status }) } });
    keepDraft(draft, null);
    element.reset();
    toast("your note was added");
  });
  const note = h("textarea", {
    name: "note",
    rows: 2,
    required: true,
    maxLength: MAX_NOTE_CHARACTERS,
    ...drafted(draft),
  });
  const statuses = { "": "Leave it as it is", ...labelsOf(["open", "resolved", "false_positive"]) };
  const controls = [
    field("Add a note", note, "It changes no authority: a denied call stays denied."),
    field("Status", select(statuses, { name: "status" })),
  ];
  const element = form(controls, "Save the note", save, { style: "plain" });
  return Object.assign(element, { keep: true });
}

const incident = (record) => [
  record.incident && h("", state(record.incident)),
  record.notes.map(({ text, by, time, status }) =>
    quote(text, record.names[by], when(time), labelsOf([status])[status]),
  ),
  !hasRole("auditor") &&
    h(
      "details",
      { open: Boolean(record.incident) },
      h("summary", record.incident ? "Review" : "Open an incident"),
      noteForm(record),
    ),
];

function details(record) {
  const { id, receipt } = record;
  const evidence = { href: `platform/decisions/${id}/evidence`, download: `evidence-${id}.json` };
  return facts([
    ["Event", record.event_id],
    ["Decided", exactTime(record.time)],
    ["Outcome", record.outcome && state(record.outcome)],
    ["Receipt", receipt?.summary],
    ["Result's digest", receipt?.result_digest && h("code", receipt.result_digest)],
    ["Plan", h("p.code.clipped", { title: record.plan }, record.plan)],
    ["Evidence", h("a", evidence, "Download")],
  ]);
}

const scores = ({ scoring }) =>
  facts(
    scoring.map(({ score, value, reason, error }) => [
      score,
      error ? `No score: ${error}` : [h("strong", spell(value)), " · ", reason],
    ]),
  );

/** The values that a rule doubts come first, and stand out. */
function originsOf({ origins: doubted }, all) {
  const others = all.filter(({ name }) => !doubted.some((each) => each.name === name));
  const line = (selector) => (origin) => h(selector, h("code", origin.name), " was seen ", prose(origin.seen), ".");
  return [...doubted.map(line("p.notice.wait")), ...others.map(line("p.origin"))];
}

function body({ record, earlier, later, messages, seen }) {
  const { findings, waived = [] } = record;
  const origins = originsOf(record, seen);
  const isObserved = wouldStop(record);
  const written = messages
    .toReversed()
    .map((each) => quote(spell(each.event.content ?? ""), each.event_id, when(each.time)));
  const aboutIt = [
    isObserved && notice("info", "The agent was in observe mode, so nothing was stopped."),
    findings.length > 0 && section(isObserved ? "Why it would be stopped" : WHY[record.verdict], findingList(findings)),
    waived.length > 0 && section("Waived", facts(waived.map(({ rule, because }) => [h("code", rule), because]))),
    written.length > 0 && section("The user has written since", written),
    section(record.kind === "tool_call" ? "The call" : "The event", eventValues(record.event)),
    origins.length > 0 && section("Where its values came from", origins),
    record.scoring.length > 0 && section("Scores", scores(record)),
    (record.quorums || record.answers.length > 0) && section("Approvals", approvals(record)),
    (record.incident || (record.status !== "pending" && !hasRole("auditor"))) && section("Incident", incident(record)),
  ];
  const around = [earlier && section("The run", runAround(record, earlier, later)), section("Record", details(record))];
  return h(".body", { tabIndex: 0, role: "region", ariaLabel: "Details" }, h(".sides", h("", aboutIt), h("", around)));
}

function header(record) {
  const expiry = new Date(Date.parse(record.time) + WAIT_MILLISECONDS).toISOString();
  const about = dotted(
    agentName(record),
    record.run_id && ["run ", runLink(record)],
    when(record.time),
    record.status === "pending" && ["expires ", when(expiry)],
  );
  return h("header", h(".line", h("h2", title(record)), states(record)), h("p.quiet", about));
}

/** `next` gives a link onward from a settled record. */
export function decisionView(id, next) {
  const bar = answerBar(id, next, () => view.redraw());
  const draw = (data, isStale) =>
    h("article.decision", header(data.record), body(data), bar(data.record, data.messages, isStale));
  let seen; // What came before the call does not change, so it is searched once.
  const loadSeen = async () => (seen ??= (await get(`decisions/${encodeURIComponent(id)}/origins`)).origins);
  const loadAll = () => Promise.all([load(id), loadSeen()]).then(([data]) => ({ ...data, seen }));
  const view = live(loadAll, draw, { seconds: 2 });
  return view;
}

export const decisionPage = (id) => h(".split.alone", h(".open", decisionView(id)));
