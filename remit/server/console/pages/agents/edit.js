// The editor's two uses for agents: a new one, and a change to one.

import { api, get, hasRole, ifMatch } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { drafted } from "../../core/drafts.js";
import { once } from "../../core/live.js";
import { REVIEW_SECONDS, effects } from "../../editor/changes.js";
import { editor } from "../../editor/editor.js";
import { NEW_SETTINGS } from "../../editor/settings.js";
import { ENTRY, versionOf } from "../../editor/versions.js";
import { notice } from "../../parts/layout.js";
import { agentPath } from "./list.js";
import { announce, consequence } from "./revisions.js";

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
      properties: {amount: {type: number, minimum: 0}}
      required: [amount]
      additionalProperties: false
`,
};
const EXAMPLE = JSON.stringify({
  run_id: "trial",
  kind: "tool_call",
  tool: "refund.create",
  arguments: { amount: 250 },
});

const check = (agent) => (body, event) => api("POST", "drafts", { body: { ...body, name: undefined, agent, event } });

export function newAgentEditor() {
  const latest = versionOf({ revision: 0, settings: NEW_SETTINGS, sources: STARTER });
  const typed = drafted("trial new");
  return editor({
    name: "new",
    home: ["agents"],
    saveLabel: "Create the agent",
    trial: {
      properties: { ...typed, value: typed.value || EXAMPLE },
      hint: "Nothing is saved, and no model is called.",
    },
    load: async () => ({
      title: "New agent",
      subtitle: "Paste its ruleset and its catalogue over this example.",
      latest,
    }),
    check: check(undefined),
    save: async (body) => announce(await api("POST", "agents", { body })),
  });
}

/** A member goes on from their staged change, since their next one takes its place. */
async function standing(id) {
  const agent = await get(agentPath(id));
  const { staged } = agent;
  const kept = staged && !hasRole("admin") && (await get(`${agentPath(id)}/revisions/${staged.revision}`));
  const latest = kept?.sources || (kept && kept.digest === agent.digest) ? kept : agent;
  const displaces = `Revision ${staged?.revision}, by ${staged?.author_name}, is staged and is not a part of this text. Saving withdraws it.`;
  return {
    title: `Edit ${agent.name}`,
    subtitle: `Starting from revision ${latest.revision}, which is ${latest === agent ? "live" : "staged"}.`,
    live: versionOf(agent),
    latest: versionOf(latest),
    author: latest.author_name,
    time: latest === agent ? agent.revised : latest.created,
    notices: staged && latest === agent ? [displaces] : [],
  };
}

export const agentEditor = (id) =>
  editor({
    name: id,
    home: ["agents", id],
    saveLabel: hasRole("admin") ? "Save" : "Send for review",
    trial: {
      properties: { placeholder: EXAMPLE, ...drafted(`trial ${id}`) },
      hint: "It meets what the agent has spent and marked so far. Nothing is saved, and no model is called.",
    },
    load: () => standing(id),
    check: check(id),
    review: (body, { notices }) => [
      once(() => api("POST", `${agentPath(id)}/review`, { body, seconds: REVIEW_SECONDS }), effects, {
        patience: REVIEW_SECONDS,
      }),
      notices.map((text) => notice("wait", text)),
      h("p.quiet", consequence()),
    ],
    save: async (body, { live }) =>
      announce(await api("PUT", agentPath(id), { body, headers: ifMatch(live.revision) })),
  });
