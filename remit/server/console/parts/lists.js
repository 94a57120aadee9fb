// Lists of decisions that can be filtered and read a page at a time. The filters are kept in the address.

import { get, hasRole } from "../core/api.js";
import { h, patch } from "../core/dom.js";
import { live } from "../core/live.js";
import { currentPlace, currentRoute, rewrite } from "../core/routes.js";
import { button, select } from "./controls.js";
import { empty } from "./layout.js";

const MAX_PAGE = 200;
const TYPING_MILLISECONDS = 250;

/** A search's page may be short or empty and still have a next. So many are read for each record that is wanted. */
const PAGES_PER_RECORD = 0.4;

async function read(filters, wanted) {
  const records = [];
  let [page, pagesLeft] = [undefined, wanted * PAGES_PER_RECORD];
  do {
    const limit = Math.min(wanted - records.length, MAX_PAGE);
    page = await get("decisions", { ...filters, brief: true, limit, cursor: page?.next });
    records.push(...page.decisions);
  } while (page.next !== null && records.length < wanted && --pagesLeft > 0);
  return { records, hasMore: page.next !== null, total: page.total };
}

/**
 * A live view of the records that `filters()` selects. `draw` is given all that have been read so far, with `hasMore`
 * and any `total`. Once the reader has left the top of the list, newer records wait behind a button.
 */
export function recordList(filters, draw, { pageSize = 50, seconds } = {}) {
  const place = currentPlace();
  place.rows ??= pageSize;

  async function load() {
    const chosen = filters();
    if (chosen.order === "oldest") return read(chosen, place.rows);
    if (scrollY > 0 || place.scroll > 0 || place.rows > pageSize) place.until ??= place.afterNewest;
    const { until } = place;
    const [page, newer] = await Promise.all([
      read({ ...chosen, until }, place.rows),
      until && read({ ...chosen, since: until }, 1),
    ]);
    place.afterNewest = page.records[0] && new Date(Date.parse(page.records[0].time) + 1).toISOString();
    return { ...page, hasNewer: newer?.records.length > 0 };
  }

  const more = () => {
    place.rows += pageSize;
    return view.refresh();
  };
  const restart = () => {
    Object.assign(place, { rows: pageSize, until: undefined, afterNewest: undefined, scroll: 0 });
    scrollTo(0, 0);
    return view.refresh();
  };
  const view = live(
    load,
    ({ records, total, hasMore, hasNewer }) => [
      draw(records, { total, hasMore }),
      hasMore && h(".actions.more", button("Show more", more)),
      hasNewer && button("Show newer records", restart, "primary.newer"),
    ],
    { seconds },
  );
  return Object.assign(view, { restart });
}

async function agentNames() {
  const { agents } = await get(hasRole("approver") ? "summary" : "agents");
  return Object.fromEntries(agents.map(({ id, name }) => [id, name]));
}

/** It starts with what the address names, and gets the other agents when they have been read. */
function agentSelect(value = "") {
  const element = select(
    { "": "All agents", ...(value && { [value]: "One agent" }) },
    { name: "agent", ariaLabel: "Agent", value },
  );
  agentNames().then(
    (names) => {
      const chosen = element.value;
      patch(element, [...select({ "": "All agents", ...(chosen && { [chosen]: "One agent" }), ...names }).children]);
      element.value = chosen;
    },
    () => {}, // The list beside it says what is wrong.
  );
  return element;
}

/**
 * A search field, a choice of agent, and the `others`: for each filter's name, its label and perhaps its options.
 * The element's `values()` are the filters as they stand.
 */
export function filterBar(others, onChange) {
  const { filters } = currentRoute();
  const control = ([name, [label, options]]) => {
    const properties = { name, ariaLabel: label, value: filters[name] ?? "" };
    return options ? select(options, properties) : h("input", { type: "search", placeholder: label, ...properties });
  };
  const search = control(["search", ["Search"]]);
  const element = h(
    "form.filters",
    { role: "search" },
    search,
    agentSelect(filters.agent),
    Object.entries(others).map(control),
  );
  const values = () => Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, value.trim()]));

  let timer;
  const apply = () => {
    if (!element.isConnected) return;
    rewrite(currentRoute().parts, values());
    onChange();
  };
  element.oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(apply, target.matches("input") ? TYPING_MILLISECONDS : 0);
  };
  element.onsubmit = (event) => event.preventDefault();
  return Object.assign(element, { values, isSet: () => Object.values(values()).some(Boolean) });
}

export const nothingFits = (hasMore) =>
  hasMore
    ? empty("Nothing found so far", "There are more records to search.")
    : empty("Nothing fits these filters", "A search matches whole words of arguments, texts, tools and runs.");
