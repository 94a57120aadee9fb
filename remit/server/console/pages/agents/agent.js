// One agent: its state, and tabs for its settings and keys, rules, revisions and memory.

import { api, get, hasRole, session } from "../../core/api.js";
import { h } from "../../core/dom.js";
import { live } from "../../core/live.js";
import { href } from "../../core/routes.js";
import { SETTINGS, prose, when } from "../../core/words.js";
import { warningList } from "../../editor/changes.js";
import { hasUnsavedEdit } from "../../editor/editor.js";
import { fileListings } from "../../editor/files.js";
import { NO_MODEL } from "../../editor/settings.js";
import { versionOf } from "../../editor/versions.js";
import { ask, button, changing } from "../../parts/controls.js";
import { badge, card, dotted, facts, heading, notice, tabs } from "../../parts/layout.js";
import { keysCard } from "./keys.js";
import { agentPath, condition, lastEvent, receipts } from "./list.js";
import { memoryTab } from "./memory.js";
import { revisionsTab } from "./revisions.js";

function actions(agent) {
  const setState = (body) => () => api("PATCH", `${agentPath(agent.id)}/state`, { body });
  const confirm = (label, text, body, style) =>
    button(label, () => ask(`${label} ${agent.name}?`, h("p", text), label, setState(body), style), "plain", {
      key: label,
    });
  if (hasRole("auditor")) return null;
  if (agent.archived) return confirm("Bring back", "It comes back paused, and needs new keys.", { archived: false });
  return [
    confirm(
      "Archive",
      "It is paused, and its keys stop working. Its records and revisions stay.",
      { archived: true },
      "danger",
    ),
    agent.paused
      ? confirm("Resume", "Its events are decided by its rules again.", { paused: false })
      : button("Pause", changing(setState({ paused: true })), "danger"),
    h("a.button.primary", { href: href(["agents", agent.id, "edit"]) }, "Edit"),
  ];
}

function notices(agent) {
  const { id, staged, paused_by_name: pausedBy } = agent;
  const onward = (label, ...parts) => h("a.button", { href: href(["agents", id, ...parts]) }, label);
  return [
    agent.paused &&
      !agent.archived &&
      notice("bad", `This agent is paused${pausedBy ? ` by ${pausedBy}` : ""}, so every event is denied.`),
    staged &&
      notice(
        "info",
        [`Revision ${staged.revision} waits for an admin. ${staged.author_name} staged it `, when(staged.created), "."],
        onward("Review it", "revisions", staged.revision),
      ),
    hasUnsavedEdit(id) &&
      notice("info", "You have changes to this agent that are not saved.", onward("Go on editing", "edit")),
  ];
}

function summary(agent) {
  const json = (value) => value && h("code", JSON.stringify(value));
  const lacksModel = agent.scoring && !session.person.has_model;
  const warnings = [...(lacksModel ? [{ message: NO_MODEL }] : []), ...agent.warnings];
  const settings = facts([
    ["Owner", agent.owner_name],
    ["Revision", dotted(agent.revision, agent.author_name, when(agent.revised))],
    [SETTINGS.approvers, agent.approvers ? badge(agent.approvers) : "Any approver"],
    ["Runs", agent.trusted_runs ? "Opened by its executor" : "Named by the agent"],
    [SETTINGS.scoring, lacksModel ? badge("No model", "wait") : agent.scoring ? "On" : "Off"],
    [SETTINGS.model, agent.model],
    [SETTINGS.framework, agent.framework],
    [SETTINGS.actor, json(agent.actor)],
    [SETTINGS.facts, json(agent.facts)],
    ["Last event", lastEvent(agent)],
    ["Receipts", receipts(agent)],
    ["Id", h("code", agent.id)],
    ["Plan", h("code", agent.digest)],
  ]);
  return [
    warnings.length > 0 && card("Warnings", warningList(warnings)),
    h(".columns", card("Settings", settings), keysCard(agent)),
  ];
}

function rules(agent) {
  const text =
    "It was published as a plan. To be sure of its rules, compare its digest with the one that `remit compile` writes.";
  return card(null, agent.sources ? fileListings(versionOf(agent).files) : h("p.quiet", prose(text)));
}

export function agentPage(id, tab = "summary") {
  const address = (tab) => href(["agents", id, tab]);
  const links = [
    ...["Summary", "Rules", "Revisions", "Memory"].map((label) => [label, address(label.toLowerCase())]),
    ["Decisions", href(["decisions"], { agent: id })],
  ];
  const draw = (agent) => [
    heading([agent.name, " ", condition(agent)], agent.purpose, actions(agent)),
    notices(agent),
    tabs(links, address(tab)),
    tab === "summary" && summary(agent),
    tab === "rules" && rules(agent),
  ];
  return [
    live(() => get(agentPath(id)), draw),
    tab === "revisions" && revisionsTab(id),
    tab === "memory" && memoryTab(id),
  ];
}
