// An agent's two keys. Each request names the key that was on the page, so a stale page ends no other.

import { api, hasRole, ifMatch } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { when } from "../../core/words.js";
import { ask, button, changing, showSecret } from "../../parts/controls.js";
import { badge, card } from "../../parts/layout.js";
import { agentPath } from "./list.js";

const KEYS = {
  agent: ["Agent key", "The agent's process proposes calls with it, and gets permits."],
  executor: ["Executor key", "The process that holds the tools consumes permits with it. Never give it to the agent."],
};

function actions(agent, kind) {
  const issued = agent.keys_issued[kind];
  const send = (method) =>
    api(method, `${agentPath(agent.id)}/keys/${kind}?replaces=${issued ?? "none"}`, {
      headers: ifMatch(agent.revision),
    }).catch((error) => {
      if (error.status !== 412) throw error;
      throw new Error(
        `the ${kind} key was left as it is: someone has changed it or the agent since this page was drawn, so look again`,
      );
    });
  const issue = async () =>
    showSecret(`New ${kind} key`, `It is shown only once. ${KEYS[kind][1]}`, (await send("POST")).token);
  const confirm = (verb, action) => () =>
    ask(
      `${verb} the ${kind} key?`,
      h("p", "The key that was issued ", when(issued), " stops working at once."),
      verb,
      action,
      "danger",
    );
  if (!issued) return button(`Issue ${kind} key`, changing(issue), "plain", { key: "issue" });
  return [
    button("Replace", confirm("Replace", issue)),
    button(
      "Revoke",
      confirm("Revoke", () => send("DELETE")),
      "danger",
    ),
  ];
}

export function keysCard(agent) {
  const row = ([kind, [label, purpose]]) => {
    const issued = agent.keys_issued[kind];
    const mayManage = !agent.archived && (kind === "agent" ? hasRole("admin", "member") : hasRole("admin"));
    return h(
      ".key",
      h(".line", h("strong", label), issued ? badge(["Issued ", when(issued)], "good") : badge("None")),
      h("p.quiet", purpose),
      mayManage
        ? h(".actions", actions(agent, kind))
        : hasRole("member") && !agent.archived && h("small.quiet", "Only an admin manages it."),
    );
  };
  return card("Keys", Object.entries(KEYS).map(row));
}
