// Editing an agent or the baseline. Every keystroke is kept as a draft, and nothing is saved before it has been shown.

import { session } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { hasDraft, keepDraft, readDraft } from "../core/drafts.js";
import { live, once } from "../core/live.js";
import { go } from "../core/routes.js";
import { when } from "../core/words.js";
import { ask, button, form, toast } from "../parts/controls.js";
import { card, heading, notice } from "../parts/layout.js";
import { textChanges } from "./changes.js";
import { checksPanel } from "./checks.js";
import { filesEditor } from "./files.js";
import { CONFLICT_MARK } from "./lines.js";
import { settingsEditor } from "./settings.js";
import { bodyOf, differ, isBlank, merge } from "./versions.js";

const DRAFTS = "edit ";

// A draft outlasts a reload, but not the tab.
addEventListener("beforeunload", (event) => session.person && hasDraft(DRAFTS) && event.preventDefault());

export const hasUnsavedEdit = (name) => readDraft(DRAFTS + name) !== null;

/**
 * The subject says what is edited:
 * - `name` names its draft, and `home` is where it is shown.
 * - `load()` gives how it stands: a `title` and `subtitle`, the `live` version (unless it is new), the `latest` version,
 *   which edits start from, that version's `author` and `time`, and any `notices`.
 * - `check(body, event)` compiles a draft, and `trial` is as for the checks' panel.
 * - `review(body, standing)` gives what to show before saving, and `saveLabel` names the button.
 * - `save(body, standing)` gives the address to go to.
 */
export const editor = (subject) => once(subject.load, (standing) => edit(subject, standing));

function edit(subject, opened) {
  const key = DRAFTS + subject.name;
  const draft = readDraft(key);
  const [fields, restored] = [h(".stack"), h(".stack")];
  let base = draft?.base ?? opened.latest;
  let settings, files, isTooLarge;

  const read = () => ({ revision: base.revision, settings: settings?.read() ?? {}, files: files.read() });
  const checks = checksPanel({
    check: async (event) => subject.check(bodyOf(read()), event),
    files: () => files,
    settings: () => read().settings,
    trial: subject.trial,
  });

  function keep() {
    const isKept = keepDraft(key, differ(base, read()) && { base, mine: read() });
    if (!isKept && !isTooLarge)
      toast("this edit is too large for the browser to keep, so save it before you leave the page", "bad");
    isTooLarge = !isKept;
  }

  function show(version) {
    settings = "name" in version.settings ? settingsEditor(version.settings) : null;
    files = filesEditor(version.files);
    const planNote =
      settings &&
      isBlank(base) &&
      h("p.quiet", "It was published as a plan, which stays in force unless you paste sources.");
    const cards = [card("Sources", planNote, files.element), settings && card("Settings", settings.element)];
    fill(fields, opened.live ? cards : cards.reverse()); // A new agent needs its name first.
    keep();
    checks.run();
  }

  function startFrom(latest, version) {
    base = latest;
    fill(restored);
    show(version);
    element.dispatchEvent(new Event("input"));
    return others.refresh();
  }

  const discard = (then) =>
    ask(
      "Discard your changes?",
      h("p", "What you have typed here will be lost."),
      "Discard",
      async () => then(),
      "danger",
    );

  function takeTheirs(latest) {
    const merged = merge(base, read(), latest);
    const [file, text] = merged.files.find(([, text]) => text.includes(CONFLICT_MARK)) ?? [];
    startFrom(latest, merged);
    if (!file) return toast("your changes are now on top of theirs");
    fill(
      restored,
      notice(
        "wait",
        "You both changed the same lines. Both versions are there, between marks: keep the one that is right.",
      ),
    );
    files.goTo({ file, line: text.split("\n").indexOf(CONFLICT_MARK) + 1, column: 1 });
  }

  const conflict = ({ latest, author, time }) =>
    h(
      "section.card.conflict",
      { role: "alert", key: latest.revision },
      h(
        "p",
        h("strong", `${author} saved revision ${latest.revision}`),
        " ",
        when(time),
        ", after you began. This is what changed:",
      ),
      textChanges(base, latest),
      h(
        ".actions",
        button("Merge it with my changes", () => takeTheirs(latest), "primary"),
        button("Discard my changes", () => discard(() => startFrom(latest, latest))),
      ),
    );
  const others = live(subject.load, (now) => [
    now.latest.revision !== base.revision && conflict(now),
    now.notices?.map((text) => notice("wait", text)),
  ]);

  async function save(body, standing) {
    const address = await subject.save(body, standing);
    keepDraft(key, null);
    go(address);
  }

  async function review() {
    const mine = read();
    const body = bodyOf(mine);
    const [standing, compiles] = await Promise.all([subject.load(), checks.run()]);
    if (standing.latest.revision !== base.revision) {
      await others.refresh();
      others.scrollIntoView({ block: "start" });
      throw new Error(`nothing was saved: first merge the change that ${standing.author} made`);
    }
    if (!compiles) {
      checks.element.scrollIntoView({ block: "nearest" });
      throw new Error("nothing was saved: see what the check found");
    }
    if (!standing.live) return save(body, standing);
    if (!differ(base, mine)) throw new Error("nothing has changed");
    const shown = isBlank(mine) ? { ...mine, files: standing.live.files } : mine;
    const content = [textChanges(standing.live, shown), subject.review(body, standing)];
    ask("Review your changes", content, subject.saveLabel, () => save(body, standing)).classList.add("wide");
  }

  const leave = () => {
    keepDraft(key, null);
    go(subject.home);
  };
  const cancel = button("Cancel", () => (differ(base, read()) ? discard(leave) : leave()));
  const element = form(
    h(".editor", fields, checks.element),
    opened.live ? "Review changes" : subject.saveLabel,
    review,
    { beside: cancel },
  );
  element.oninput = () => {
    keep();
    checks.outdate();
  };
  if (draft)
    fill(
      restored,
      notice(
        "info",
        "These are changes that you had not saved.",
        button("Discard them", () => discard(() => startFrom(base, base))),
      ),
    );
  show(draft?.mine ?? base);
  return [heading(opened.title, opened.subtitle), others, restored, element];
}
