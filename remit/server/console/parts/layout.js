// The pieces that pages are laid out with.

import { h } from "../core/dom.js";

export const heading = (title, subtitle, ...actions) =>
  h("header.heading", h("", h("h1", title), subtitle && h("p.quiet", subtitle)), h(".actions", actions));

export const card = (title, ...children) => h("section.card", { key: title }, title && h("h2", title), children);

export const empty = (title, text) => h(".empty", h("strong", title), h("p.quiet", text));

/** A tone is `good`, `wait`, `bad`, `info` or `plain`. */
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export const notice = (tone, text, ...actions) => h(`.notice.${tone}`, h("p", text), h(".actions", actions));

export const dotted = (...parts) => parts.filter(Boolean).map((part, index) => [index > 0 && " · ", part]);

/** Pairs of a label and a value. One with no value is left out. */
export const facts = (pairs) =>
  h(
    "dl",
    pairs.map(([label, value]) => value && [h("dt", label), h("dd", value)]),
  );

/** `cellsOf` gives an item's cells. A row is paired with its item by `keyOf`, so its buttons never pass to another. */
export function table(columns, items, cellsOf, keyOf = (item) => item.id) {
  const cell = (content, index) => {
    const element = h("td", h("", content));
    element.dataset.label = columns[index];
    return element;
  };
  const head = columns.map((column) => h("th", column));
  const rows = items.map((item) => h("tr", { key: keyOf(item) }, cellsOf(item).map(cell)));
  return h("table", h("thead", h("tr", head)), h("tbody", rows));
}

/** Links, given as pairs of a label and an address. */
export const tabs = (links, current) =>
  h(
    ".tabs",
    links.map(([label, href]) => h("a", { href, ariaCurrent: href === current ? "page" : null }, label)),
  );
