// An event's values. An approver answers for every part of a call, so what is long is folded, and never cut off.

import { h } from "../core/dom.js";
import { count } from "../core/words.js";

const LINE_CHARACTERS = 60;
const UNFOLDED = { characters: 500, lines: 8, fields: 20 };
const SHOWN_ELSEWHERE = ["event_id", "run_id", "kind", "tool", "source", "time", "arguments"];

export function spell(value) {
  if (typeof value === "string" && value) return value;
  const line = JSON.stringify(value);
  return line.length <= LINE_CHARACTERS ? line : JSON.stringify(value, null, 2);
}

export function folded(text) {
  const start = text.slice(0, UNFOLDED.characters).split("\n", UNFOLDED.lines).join("\n");
  if (start === text) return h("pre", text);
  return h(
    ".fold",
    h("pre.start", start.replace(/[\r\p{Cs}]$/u, ""), "…"),
    h("details", h("summary", `All ${count(text.length, "character")}`), h("pre", { tabIndex: 0 }, text)),
  );
}

function valueList(selector, fields) {
  const rows = Object.entries(fields).map(([name, value]) => [h("dt", name), h("dd", folded(spell(value)))]);
  const more = rows.splice(UNFOLDED.fields);
  return [
    rows.length > 0 && h(selector, rows),
    more.length > 0 && h("details", h("summary", count(more.length, "more field")), h(selector, more)),
  ];
}

export function eventValues(event) {
  const { content, result, ...others } = Object.fromEntries(
    Object.entries(event).filter(([name]) => !SHOWN_ELSEWHERE.includes(name)),
  );
  const isMap = Object.getPrototypeOf(event.arguments ?? 0) === Object.prototype;
  const payload = Object.entries({ arguments: isMap ? undefined : event.arguments, content, result });
  return [
    isMap && valueList("dl.values", event.arguments),
    valueList("dl.values", Object.fromEntries(payload.filter(([, value]) => value !== undefined))),
    valueList("dl.values.quiet", others),
  ];
}
