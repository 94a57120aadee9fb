// The first page: what needs a person, each agent's verdicts by day, and the rules that ask most.

import { get, hasRole } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { currentRoute, href } from "../core/routes.js";
import { count } from "../core/words.js";
import { badge, card, empty, heading, tabs } from "../parts/layout.js";
import { STATES } from "../parts/records.js";

const PERIODS = ["7", "14", "30", "90"];
const VERDICTS = ["allow", "ask", "deny"];
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const total = (agent) => sum(VERDICTS.flatMap((verdict) => agent[verdict]));
const share = (part, whole) => `${(100 * part) / whole}%`;

const tile = (number, label, address) => h("a.tile", { href: address }, h("strong", number.toLocaleString()), label);

function chart(agent, days) {
  const names = days.map((day) => DAY.format(new Date(day)));
  const highest = Math.max(...days.map((_, day) => sum(VERDICTS.map((verdict) => agent[verdict][day]))));
  const told = (day) => `${names[day]}: ${VERDICTS.map((verdict) => `${agent[verdict][day]} ${verdict}`).join(", ")}`;
  const column = (_, day) =>
    h(
      "",
      { role: "img", title: told(day) },
      VERDICTS.map(
        (verdict) =>
          agent[verdict][day] > 0 && h(`.fill.${verdict}`, { style: `height: ${share(agent[verdict][day], highest)}` }),
      ),
    );
  return h(
    "figure.chart",
    h("small.quiet", `${highest.toLocaleString()} a day`),
    h(".bars", days.map(column)),
    h("figcaption.quiet", h("small", names[0]), h("small", names.at(-1))),
  );
}

function agentCard(agent, days, isObserving) {
  const key = (verdict) =>
    h(
      "a",
      { href: href(["decisions"], { agent: agent.id, verdict }) },
      h(`span.fill.${verdict}`),
      `${STATES[verdict][0]} ${sum(agent[verdict]).toLocaleString()}`,
    );
  return h(
    "section.card",
    { key: agent.id },
    h(".line", h("h2", agent.name), isObserving && badge("Observing: nothing is stopped", "info")),
    chart(agent, days),
    h(".legend", VERDICTS.map(key)),
  );
}

function askingRules({ asking, agents }) {
  const row = ({ agent, rule, asks }) =>
    h(
      "li",
      h(
        ".line",
        h("a", { href: href(["decisions"], { agent, rule, verdict: "ask" }) }, h("code", rule)),
        h("small", count(asks, "ask")),
      ),
      h("small.quiet", agents.find(({ id }) => id === agent)?.name),
      h(".fill.ask", { style: `width: ${share(asks, asking[0].asks)}` }),
    );
  return card(
    "Rules that ask most",
    asking.length ? h("ol.ranking", asking.map(row)) : h("p.quiet", "No rule has asked in this time."),
  );
}

function draw([summary, managed]) {
  const agents = summary.agents.toSorted((one, other) => total(other) - total(one));
  const isObserving = ({ id }) => managed?.agents.some((agent) => agent.id === id && agent.mode === "observe");
  return [
    h(
      ".tiles",
      tile(summary.waiting, "Waiting for approval", href(["approvals"])),
      tile(summary.open_incidents, "Open incidents", href(["incidents"])),
      managed && tile(managed.agents.filter(({ staged }) => staged).length, "Staged changes", href(["agents"])),
      tile(sum(agents.map(total)), `Decisions in ${count(summary.days.length, "day")}`, href(["decisions"])),
    ),
    agents.length
      ? h(
          ".overview",
          h(
            ".charts",
            agents.map((agent) => agentCard(agent, summary.days, isObserving(agent))),
          ),
          askingRules(summary),
        )
      : empty("No decisions in this time", "Once an agent sends events, its verdicts are drawn here."),
  ];
}

export function overviewPage() {
  const days = PERIODS.find((period) => period === currentRoute().filters.days) ?? "14";
  const address = (days) => href(["overview"], { days });
  const periods = PERIODS.map((period) => [`${period} days`, address(period)]);
  const load = () => Promise.all([get("summary", { days }), hasRole("approver") ? null : get("agents")]);
  return [
    heading("Overview", "What the rules made of each agent's events, by UTC day.", tabs(periods, address(days))),
    live(load, draw, { seconds: 15, patience: 15 }),
  ];
}
