// The fields of an agent's settings.

import { session } from "../core/api.js";
import { h } from "../core/dom.js";
import { SETTINGS } from "../core/words.js";
import { MAX_NOTE_CHARACTERS, field, nameInput, select } from "../parts/controls.js";
import { notice } from "../parts/layout.js";
import { codeArea } from "./files.js";

const MODES = { enforce: "Enforce", observe: "Observe: record verdicts, stop nothing" };

export const NO_MODEL = "This server has no model, so nothing is scored, and whatever needs a score asks.";

export const NEW_SETTINGS = {
  ...Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, ""])),
  mode: "enforce",
  trusted_runs: false,
  scoring: false,
};

export function settingsEditor(settings) {
  const controls = {};
  const text = (name, make, properties, hint) =>
    field(SETTINGS[name], (controls[name] = make({ value: settings[name], ...properties })), hint);
  const check = (name, hint) => {
    controls[name] = h("input", { type: "checkbox", checked: settings[name] });
    return h("label.check", controls[name], h("", SETTINGS[name], h("small.quiet", hint)));
  };
  const element = [
    h(
      ".columns",
      text("name", nameInput, { required: true }),
      text("mode", (properties) => select(MODES, properties)),
    ),
    text("purpose", nameInput, { maxLength: MAX_NOTE_CHARACTERS }),
    h(".columns", text("model", nameInput), text("framework", nameInput)),
    text(
      "approvers",
      nameInput,
      { placeholder: "Any approver" },
      "A group. Only its approvers then answer for this agent.",
    ),
    h(
      ".columns",
      text("actor", codeArea, { rows: 2 }, "JSON, if the catalogue declares one."),
      text("facts", codeArea, { rows: 2 }, "JSON, likewise."),
    ),
    check("trusted_runs", "Only the executor opens runs, and reports what the agent read."),
    check("scoring", "Send events, with secrets masked, to the server's model when a rule needs a score."),
  ];
  if (!session.person.has_model) {
    const warning = Object.assign(notice("wait", NO_MODEL), { role: "alert", hidden: !settings.scoring });
    controls.scoring.onchange = () => (warning.hidden = !controls.scoring.checked);
    element.push(warning);
  }
  const typed = ([name, control]) => [name, control.type === "checkbox" ? control.checked : control.value];
  return { element, read: () => Object.fromEntries(Object.entries(controls).map(typed)) };
}
