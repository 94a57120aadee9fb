// Addresses, such as `#/agents/ID?filter=…`, and what each entry in the browser's history remembers.

import { queryString } from "./api.js";
import { h } from "./dom.js";

export function href(parts, filters = {}) {
  const query = String(queryString(filters));
  return `#/${parts.map((part) => encodeURIComponent(part)).join("/")}${query && `?${query}`}`;
}

export const link = (parts, ...children) => h("a", { href: href(parts) }, children);

function decode(part) {
  try {
    return decodeURIComponent(part);
  } catch {
    return part; // A link that was cut short leads to "not found".
  }
}

export function currentRoute() {
  const [path, query] = location.hash.slice(2).split("?");
  return { parts: path.split("/").map(decode), filters: Object.fromEntries(new URLSearchParams(query)) };
}

export function go(parts) {
  location.hash = href(parts);
}

/** Changes the address, and leaves the page and the history as they are. */
export const rewrite = (parts, filters) => history.replaceState(history.state, "", href(parts, filters));

const places = new Map();

/** An object in which the page notes how far it was read. Going back to the page gives the same object. */
export function currentPlace(initial = {}) {
  if (!places.has(history.state)) {
    history.replaceState(Math.random(), "");
    places.set(history.state, initial);
  }
  return places.get(history.state);
}
