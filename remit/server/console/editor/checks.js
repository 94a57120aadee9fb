// The panel beside the editor. After each pause in typing, the server compiles the draft and tries an event on it.

import { fill, h } from "../core/dom.js";
import { count, prose, relabelled, sentence } from "../core/words.js";
import { button, field } from "../parts/controls.js";
import { badge, card, notice } from "../parts/layout.js";
import { findingList, state } from "../parts/records.js";
import { warningList } from "./changes.js";
import { codeArea } from "./files.js";
import { jsonIn } from "./versions.js";

const TYPING_MILLISECONDS = 500;

function diagnosticList(diagnostics, files) {
  const item = (problem) => {
    const { code, severity, message, fix, file, line } = problem;
    const source = files.lineAt(problem);
    const place =
      source === undefined
        ? h("small.quiet", `${file}, line ${line}`)
        : button(`${file}, line ${line}`, () => files.goTo(problem), "link");
    return h(
      "li",
      badge(code, severity === "error" ? "bad" : "wait"),
      h(
        "",
        h("p", sentence(message)),
        fix && h("p.quiet", sentence(fix)),
        source?.trim() && h("pre.clipped", source.trim()),
        place,
      ),
    );
  };
  return h("ul.findings", diagnostics.map(item));
}

function compiled({ tools, diagnostics, warnings = [] }, files) {
  // The compiler's own warnings are among the diagnostics, with their lines, unless the rules came as a plan.
  const risks = warnings.filter(({ code }) => !diagnostics || !/^W\d/.test(code));
  const found = (diagnostics?.length ?? 0) + risks.length;
  const summary = `It compiles${tools ? `, with ${count(tools.length, "tool")}` : ""}.${found ? ` ${count(found, "warning")}:` : ""}`;
  return [
    notice(found ? "wait" : "good", summary),
    diagnostics && diagnosticList(diagnostics, files),
    warningList(risks),
  ];
}

function tried({ decision, refused }, { mode, scoring }) {
  const needs = decision.needs.length > 0 && scoring;
  return [
    refused && notice("bad", [h("strong", "The agent's key would be refused. "), sentence(relabelled(refused))]),
    h(
      ".line",
      h("strong", refused ? "The rules alone would say" : "The agent's key would get"),
      state(decision.verdict),
    ),
    findingList(decision.findings),
    mode === "observe" &&
      decision.verdict !== "allow" &&
      notice("info", "In observe mode it goes ahead, unless the agent is paused."),
    needs &&
      notice(
        "info",
        prose(
          `A real event would first be scored for \`${decision.needs.join("`, `")}\`, which may change the verdict.`,
        ),
      ),
  ];
}

/**
 * `check(event)` asks the server about the draft. `trial`, if events can be tried, has the `hint` and the properties of
 * their field. `run` gives whether the draft compiles.
 */
export function checksPanel({ check, files, settings, trial }) {
  const [report, answer] = [h(".stack.report", { role: "status" }), h(".stack.trial", { role: "status" })];
  const eventArea = trial && codeArea({ rows: 4, ...trial.properties });
  let [turns, timer] = [0];

  function readEvent() {
    try {
      const event = (eventArea && jsonIn(eventArea.value, "An event to try")) ?? undefined;
      if (event === undefined || event.constructor === Object) return event;
      throw new Error("an event is a JSON object");
    } catch (error) {
      fill(answer, notice("bad", sentence(error.message)));
    }
  }

  async function run() {
    clearTimeout(timer);
    const turn = ++turns;
    fill(answer);
    const result = await check(readEvent()).catch((error) => ({ error }));
    const { error } = result;
    if (turn !== turns) return !error;
    report.ariaBusy = null;
    if (error?.diagnostics)
      fill(report, notice("bad", "It does not compile."), diagnosticList(error.diagnostics, files()));
    else if (error)
      fill(
        report,
        notice(
          "bad",
          sentence(error.message),
          (error.unanswered || error.status === 401) && button("Check again", run),
        ),
      );
    else fill(report, compiled(result, files()));
    if (result.decision) fill(answer, tried(result, settings()));
    return !error;
  }

  /** The answer goes at once, since it was about other text. */
  function outdate() {
    turns++;
    report.ariaBusy = true;
    fill(answer);
    clearTimeout(timer);
    timer = setTimeout(run, TYPING_MILLISECONDS);
  }

  const element = h(
    ".checks",
    card("Check", report),
    trial && card("Try an event", field("An event to try", eventArea, trial.hint), answer),
  );
  return { element, run, outdate };
}
