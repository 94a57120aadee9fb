// Creating or editing an agent from pasted sources. The server compiles them, and tries an event without saving anything.

import { warningList } from "./agents.js";
import { api, parse, session } from "./api.js";
import { button, card, count, field, fill, form, h, heading, prose, select, sentence, toast } from "./dom.js";
import { findings, state } from "./records.js";

const ENTRY = "policy.remit";
const STARTER = {
  [ENTRY]: `import "tools.yaml"

grant refund.create

rule refund_size on refund.create {
  ask when args.amount > 100 because "A large refund needs a second look."
  limit 1000 of args.amount per 24h
}
`,
  "tools.yaml": `tools:
  refund.create:
    effect: write
    arguments:
      type: object
      properties: {amount: {type: number}}
      required: [amount]
`,
};
const MODES = { enforce: "Enforce", observe: "Observe: record verdicts, stop nothing" };

const code = (properties) =>
  h("textarea.code", { spellcheck: false, autocapitalize: "off", wrap: "off", ...properties });

function jsonIn(control, label) {
  try {
    return control.value.trim() ? parse(control.value) : null;
  } catch (error) {
    throw new Error(`${label} is not JSON: ${error.message}`);
  }
}

function sourceFiles(initial) {
  const [files, list] = [new Set(), h(".stack")];
  const add = (fileName, text) => {
    const name = h("input.code", {
      value: fileName,
      readOnly: fileName === ENTRY,
      required: true,
      ariaLabel: "File name",
    });
    const rows = Math.min(Math.max(text.split("\n").length + 1, 8), 24);
    const file = { name, area: code({ value: text, rows, ariaLabel: `Text of ${fileName || "the new file"}` }) };
    const remove = () => (files.delete(file), element.remove());
    const element = h(".file", h("header", name, fileName !== ENTRY && button("Remove", remove)), file.area);
    files.add(file);
    list.append(element);
  };
  for (const [name, text] of Object.entries(initial)) add(name, text);
  return {
    element: [
      list,
      h(
        ".actions",
        button("Add a file", () => add("", "")),
      ),
    ],
    read() {
      const sources = Object.fromEntries([...files].map(({ name, area }) => [name.value.trim(), area.value]));
      if (Object.keys(sources).length < files.size) throw new Error("two files have the same name");
      return sources;
    },
    goTo({ file, line, column }) {
      const { area } = [...files].find(({ name }) => name.value.trim() === file) ?? {};
      if (!area) return;
      const start = area.value.split("\n", line - 1).reduce((sum, text) => sum + text.length + 1, column - 1);
      area.focus();
      area.setSelectionRange(start, start + 1);
    },
  };
}

function settingsOf(agent) {
  const input = (key, properties) => h("input", { value: agent[key] ?? "", ...properties });
  const texts = {
    name: input("name", { required: true }),
    purpose: input("purpose"),
    model: input("model"),
    framework: input("framework"),
  };
  const mode = select(MODES, { value: agent.mode ?? "enforce" });
  const [trusted, scoring] = ["trusted_runs", "scoring"].map((key) =>
    h("input", { type: "checkbox", checked: agent[key] }),
  );
  const [actor, facts] = ["actor", "facts"].map((key) =>
    code({ rows: 2, value: agent[key] ? JSON.stringify(agent[key]) : "" }),
  );
  const check = (control, label, hint) => h("label.check", control, h("", label, h("small.quiet", hint)));
  return {
    element: [
      h(".columns", field("Name", texts.name), field("Mode", mode)),
      field("Purpose", texts.purpose),
      h(".columns", field("Model", texts.model), field("Framework", texts.framework)),
      h(
        ".columns",
        field("Default actor", actor, "JSON, if the catalogue declares one."),
        field("Default facts", facts, "JSON, likewise."),
      ),
      check(trusted, "Trusted runs", "Only the executor opens runs, and reports what the agent read."),
      check(scoring, "Scoring", "Send events, with secrets masked, to the server's model when a rule needs a score."),
    ],
    read: () => ({
      ...Object.fromEntries(Object.entries({ ...texts, mode }).map(([key, control]) => [key, control.value])),
      trusted_runs: trusted.checked,
      scoring: scoring.checked,
      actor: jsonIn(actor, "the default actor"),
      facts: jsonIn(facts, "the default facts"),
    }),
  };
}

export async function editorPage(id) {
  const agent = id ? await api("GET", `agents/${encodeURIComponent(id)}`) : { sources: STARTER };
  const [settings, files] = [settingsOf(agent), sourceFiles(agent.sources ?? { [ENTRY]: "" })];
  const example = { run_id: "trial", kind: "tool_call", tool: "refund.create", arguments: { amount: 250 } };
  const trial = code({
    rows: 3,
    wrap: "soft",
    placeholder: JSON.stringify(example),
    value: id ? "" : JSON.stringify(example),
  });
  const outcome = h(".stack.outcome", { role: "status" });

  // An agent that was published as a plan keeps it, until sources are pasted in.
  const keepsPlan = () => !agent.sources && !Object.values(files.read()).join("").trim();

  const diagnostic = (problem) => {
    const place = button(`${problem.file}:${problem.line}:${problem.column}`, () => files.goTo(problem), "link");
    return h(
      "li",
      h("span.badge.bad", problem.code),
      h("", h("p", prose(problem.message)), problem.fix && h("p.quiet", prose(problem.fix)), place),
    );
  };
  const showFailure = (error) =>
    fill(
      outcome,
      error.diagnostics ? h("ul.findings", error.diagnostics.map(diagnostic)) : h("p.problem", sentence(error.message)),
    );

  const review = async () => {
    const { name, ...rest } = settings.read();
    const event = jsonIn(trial, "the event") ?? undefined;
    if (!keepsPlan()) return api("POST", "drafts", { ...rest, sources: files.read(), event });
    return { warnings: agent.warnings, decision: event && (await api("POST", `agents/${agent.id}/preview`, event)) };
  };
  const showReview = ({ tools, warnings, decision }) =>
    fill(
      outcome,
      tools && h("p.success", `It compiles, with ${count(tools.length, "tool")}.`),
      decision && [
        h(".line", h("strong", "The event would get"), state(decision.verdict)),
        findings(decision.findings),
      ],
      warnings.length > 0 && [h("h3", "Warnings"), warningList(warnings)],
    );

  const save = async () => {
    const body = { ...settings.read(), ...(!keepsPlan() && { sources: files.read() }) };
    const request = id
      ? api("PUT", `agents/${agent.id}`, body, { "If-Match": `"${agent.revision}"` })
      : api("POST", "agents", body);
    const saved = await request.catch((error) => {
      if (!error.diagnostics) throw error;
      showFailure(error);
      throw new Error("nothing was saved, since the sources do not compile");
    });
    if (saved.staged) toast(`revision ${saved.staged.revision} waits for an admin`);
    else toast(saved.revision === agent.revision ? "nothing had changed" : `revision ${saved.revision} is in force`);
    location.hash = `#/agents/${saved.id}`;
  };

  const cost = `A change voids its permits${session.person.role === "admin" ? "" : ", once an admin has promoted it"}. What it has spent is kept.`;
  const cards = [
    card("Settings", settings.element),
    card(
      "Sources",
      !agent.sources && h("p.quiet", "It was published as a plan, which stays in force unless you paste sources."),
      files.element,
    ),
    card(
      "Preview",
      field("An event to try", trial, "Optional. Nothing is saved, and no model is called."),
      h(
        ".actions",
        button("Check and preview", () => review().then(showReview, showFailure)),
      ),
      outcome,
    ),
  ];
  const cancel = h("a.button", { href: id ? `#/agents/${agent.id}` : "#/agents" }, "Cancel");
  return [
    heading(
      id ? `Edit ${agent.name}` : "New agent",
      id ? cost : "Paste its ruleset and its catalogue over this example.",
    ),
    form(cards, id ? "Save" : "Create the agent", save, { beside: cancel }),
  ];
}
