// Runs, gathered from the decisions that have been read.

import { h } from "../core/dom.js";
import { count, when } from "../core/words.js";
import { badge, card, dotted, empty, heading, table } from "../parts/layout.js";
import { filterBar, nothingFits, recordList } from "../parts/lists.js";
import { STATES, agentName, runLink, timeline, wouldStop } from "../parts/records.js";

const NOTABLE = ["pending", "denied", "rejected", "expired"];

const runOf = (record) => `${record.agent} ${record.run_id}`;

function cells(records) {
  const [latest] = records;
  const tally = (test, label, tone) => records.some(test) && badge(`${records.filter(test).length} ${label}`, tone);
  const notable = [
    NOTABLE.map((status) =>
      tally((record) => record.status === status, STATES[status][0].toLowerCase(), STATES[status][1]),
    ),
    tally(wouldStop, "would be stopped, but ran", "info"),
  ];
  return [
    runLink(latest),
    agentName(latest),
    h("span.badges", count(records.length, "event"), notable),
    when(latest.time),
  ];
}

export function runsPage() {
  const filters = filterBar({}, () => list.restart());
  const draw = (records, { hasMore }) => {
    const named = records.filter((record) => record.run_id !== null);
    const runs = [...Map.groupBy(named, runOf).values()];
    if (!runs.length)
      return filters.isSet()
        ? nothingFits(hasMore)
        : empty("No runs yet", "A run appears with the first event that an agent sends for it.");
    return [
      table(["Run", "Agent", "Events", "Last event"], runs, cells, ([latest]) => runOf(latest)),
      h(
        "small.quiet",
        `Counted over the latest ${count(records.length, "event")}${filters.isSet() ? " that fit" : ""}.`,
      ),
    ];
  };
  const list = recordList(filters.values, draw, { pageSize: 200 });
  return [heading("Runs", "What each agent has been doing, latest first."), filters, list];
}

export function runPage(agent, run = "") {
  const draw = (records) =>
    records.length && run
      ? [
          heading(["Run ", h("code", run)], dotted(agentName(records[0]), ["began ", when(records[0].time)])),
          card(null, timeline(records)),
        ]
      : empty("No such run", "Its records may be older than the server keeps them.");
  return recordList(() => ({ agent, run_id: run, order: "oldest" }), draw, { pageSize: 100 });
}
