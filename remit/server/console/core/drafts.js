// Text that has been typed and not yet sent. It is kept for each person, for as long as the tab is open.

import { session } from "./api.js";

const keyOf = (name) => `${session.person.id} ${name}`;

export const readDraft = (name) => JSON.parse(sessionStorage.getItem(keyOf(name)));

/** An empty value drops the draft. False if the browser has no room for it. */
export function keepDraft(name, value) {
  try {
    if (value) sessionStorage.setItem(keyOf(name), JSON.stringify(value));
    else sessionStorage.removeItem(keyOf(name));
    return true;
  } catch {
    return false;
  }
}

export const hasDraft = (prefix) => Object.keys(sessionStorage).some((key) => key.startsWith(keyOf(prefix)));

/** The properties of a text field whose text is kept. */
export const drafted = (name) => ({
  value: readDraft(name) ?? "",
  oninput: (event) => keepDraft(name, event.target.value),
});
