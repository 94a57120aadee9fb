// What an agent's rules remember beyond a run.

import { api, get, hasRole } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { live } from "../../core/live.js";
import { when } from "../../core/words.js";
import { jsonIn } from "../../editor/versions.js";
import { ask, button, field, nameInput, toast } from "../../parts/controls.js";
import { badge, empty, table } from "../../parts/layout.js";
import { folded, spell } from "../../parts/values.js";
import { agentPath } from "./list.js";

const EVERY_KEY = "*";
const SHOWN_DIGITS = 12;
const EFFECT = "The rules then act as if it had never been noted, which may let through what they now stop.";

export function memoryTab(id) {
  const path = `${agentPath(id)}/memory`;

  async function clear(body) {
    await api("POST", `${path}/clear`, { body });
    toast(`\`${body.name}\` no longer has such an entry`);
  }

  function clearByKey(name) {
    const controls = [
      field("Name", nameInput({ name: "name", value: name, required: true })),
      field(
        "Key",
        h("input.code", { name: "key", required: true }),
        'As JSON, such as `"V-17"`, `42` or `["acme", 7]`.',
      ),
      h("p", EFFECT),
    ];
    ask(
      "Clear an entry by its key",
      controls,
      "Clear",
      async ({ name, key }) => clear({ name, key: jsonIn(key, "Key") }),
      "danger",
    );
  }

  const cells = (entry) => [
    h("code", entry.name),
    entry.id === EVERY_KEY ? "Any key" : h("code.quiet", { title: entry.id }, entry.id.slice(0, SHOWN_DIGITS)),
    entry.is_known ? (entry.value === null ? "Marked" : folded(spell(entry.value))) : badge("Unknown", "wait"),
    when(entry.until) ?? "Never",
    hasRole("admin") &&
      button(
        "Clear",
        () =>
          ask(
            `Clear this entry of ${entry.name}?`,
            h("p", EFFECT),
            "Clear",
            () => clear({ name: entry.name, id: entry.id }),
            "danger",
          ),
        "danger",
      ),
  ];

  function draw({ entries, more }) {
    if (!entries.length)
      return empty("Nothing is remembered", "Marks and values that a rule keeps for a time appear here.");
    return [
      h(
        ".heading",
        h(
          "p.quiet",
          "Keys are stored only as digests.",
          more && ` These are the first ${entries.length.toLocaleString()} entries.`,
        ),
        hasRole("admin") && button("Clear by key", () => clearByKey(entries[0].name)),
      ),
      table(["Name", "Key's digest", "Value", "Lapses", ""], entries, cells, (entry) => `${entry.name} ${entry.id}`),
    ];
  }

  return live(() => get(path), draw, { seconds: 15 });
}
