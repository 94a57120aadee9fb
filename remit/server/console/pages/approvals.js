// The approval queue: a list beside one open call. Only the person changes which call is open.

import { fill, h } from "../core/dom.js";
import { href, rewrite } from "../core/routes.js";
import { when } from "../core/words.js";
import { dotted, empty } from "../parts/layout.js";
import { filterBar, nothingFits, recordList } from "../parts/lists.js";
import { agentName, gist, quorumProgress, reason, title } from "../parts/records.js";
import { decisionView } from "./decision.js";

const SIDE_BY_SIDE = matchMedia("(width >= 64rem)");
const STEPS = { j: 1, k: -1 };

export function approvalsPage(id) {
  let [open, waiting] = [undefined, []];
  const pane = h(".open");
  const filters = filterBar({}, () => list.restart());
  const address = (record) => href(["approvals", record.id], filters.values());

  /** Of the records that this person can approve, the one that came after this one, or else the oldest. */
  const after = (record) => {
    const others = waiting.filter((each) => each.id !== record.id && !each.cannot_approve);
    return others.find((each) => each.time > record.time) ?? others[0];
  };

  function show(id) {
    open = id;
    const back = h("a.back", { href: href(["approvals"], filters.values()) }, "‹ Approvals");
    const next = (record) => after(record) && h("a.button", { href: address(after(record)) }, "Next waiting call");
    fill(pane, id && [back, decisionView(id, next)]);
  }

  const row = (record) =>
    h(
      "li",
      { key: record.id },
      h(
        "a",
        { href: address(record), ariaCurrent: record.id === open ? "true" : null },
        h(".line", h("strong", title(record)), h("small.quiet", when(record.time))),
        gist(record),
        h("p.reason", reason(record)),
        h("small.quiet", dotted(agentName(record), ...(record.quorums ?? []).map(quorumProgress))),
      ),
    );

  function draw(records, { total, hasMore }) {
    waiting = records;
    if (!open && records.length && SIDE_BY_SIDE.matches) {
      const first = records.find((record) => !record.cannot_approve) ?? records[0];
      rewrite(["approvals", first.id], filters.values());
      show(first.id);
    }
    pane.querySelector(".live")?.redraw();
    if (!records.length)
      return filters.isSet()
        ? nothingFits(hasMore)
        : empty("Nothing is waiting", "When a rule asks, the call waits here for an approver.");
    const summary = total === undefined ? `${records.length} found` : `${total.toLocaleString()} waiting`;
    return [h("small.quiet.summary", `${summary}, oldest first`), h("ul", records.map(row))];
  }

  const list = recordList(() => ({ ...filters.values(), status: "pending", order: "oldest" }), draw, {
    pageSize: 100,
    seconds: 2,
  });

  const reveal = () => list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });

  function follow(id) {
    const left = list.querySelector("[aria-current]");
    show(id);
    list.redraw();
    reveal();
    (open ? pane : left)?.focus();
  }

  function step(event) {
    const isTyping = event.target.matches("input, select, textarea") || event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || !Object.hasOwn(STEPS, event.key)) return;
    const at = waiting.findIndex((record) => record.id === open);
    const neighbour = at >= 0 && waiting[at + STEPS[event.key]];
    if (neighbour) location.hash = address(neighbour);
    else if (at < 0) pane.querySelector("footer a")?.click();
  }

  pane.tabIndex = -1;
  const page = h(".split", h("section.queue", h("header", h("h1", "Approvals"), filters), list), pane);
  show(id);
  list.firstLoad.then(reveal);
  return Object.assign(page, { follow, onKey: step });
}
