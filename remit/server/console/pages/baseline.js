// The organisation's rules, which lie under every agent's own.

import { api, get, hasRole, ifMatch } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { href } from "../core/routes.js";
import { when } from "../core/words.js";
import { editor, hasUnsavedEdit } from "../editor/editor.js";
import { fileListings } from "../editor/files.js";
import { versionOf } from "../editor/versions.js";
import { ask, button, toast } from "../parts/controls.js";
import { card, dotted, empty, heading, notice } from "../parts/layout.js";

const PURPOSE = "Rules that every agent is held to, whatever its own say.";

const baselineEditor = () =>
  editor({
    name: "baseline",
    home: ["baseline"],
    saveLabel: "Save",
    async load() {
      const baseline = await get("baseline");
      const latest = versionOf(baseline);
      return {
        title: "Edit the baseline",
        subtitle: PURPOSE,
        live: latest,
        latest,
        author: baseline.author_name,
        time: baseline.created,
      };
    },
    check(body) {
      if (!body.sources) throw new Error("there are no rules yet");
      return api("POST", "baseline/check", { body });
    },
    review: () => notice("wait", "It applies to every agent at once, and voids their permits."),
    async save(body, { live }) {
      const saved = await api("PUT", "baseline", { body, headers: ifMatch(live.revision) });
      toast("the baseline is in force");
      for (const change of saved.state_changes) toast(change, "wait");
      return ["baseline"];
    },
  });

function remove({ revision }) {
  const text = h("p", "Each agent is then held to its own rules alone. The baseline's text is not kept.");
  ask(
    "Remove the baseline?",
    text,
    "Remove",
    () => api("DELETE", "baseline", { headers: ifMatch(revision) }),
    "danger",
  );
}

function draw(baseline) {
  const { sources, revision, author_name: author, created } = baseline;
  const actions = hasRole("admin") && [
    sources && button("Remove", () => remove(baseline), "danger"),
    h("a.button.primary", { href: href(["baseline", "edit"]) }, sources ? "Edit" : "Write a baseline"),
  ];
  return [
    heading("Baseline", PURPOSE, actions),
    hasUnsavedEdit("baseline") && notice("info", "You have changes to the baseline that are not saved."),
    sources
      ? card(
          null,
          h("p.quiet", dotted(`Revision ${revision}`, author, when(created))),
          fileListings(versionOf(baseline).files),
        )
      : empty("There is no baseline", "Only an admin can set one."),
  ];
}

export const baselineSection = (action) =>
  action === "edit" && hasRole("admin") ? baselineEditor() : live(() => get("baseline"), draw);
