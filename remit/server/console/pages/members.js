// The people who can sign in, their groups, and invitations.

import { api, get, hasRole, session } from "../core/api.js";
import { h } from "../core/dom.js";
import { live } from "../core/live.js";
import { href } from "../core/routes.js";
import { when } from "../core/words.js";
import { ask, button, field, nameInput, select, showSecret } from "../parts/controls.js";
import { badge, heading, table } from "../parts/layout.js";

const ROLES = {
  member: "Member: manages their own agents",
  approver: "Approver: approves and rejects calls",
  auditor: "Auditor: reads everything, changes nothing",
  admin: "Admin: manages people and all agents",
};
const STATUSES = { active: ["Active", "good"], invited: ["Invited", "info"], lapsed: ["Invitation lapsed", "wait"] };
const EFFECTS_OF_REMOVAL = {
  member: "Their tokens stop working, and so do the agent keys of the agents that they own.",
  approver: "Their tokens stop working, and calls that they approved can no longer run.",
  auditor: "Their tokens stop working.",
  admin: "Their tokens stop working, and so do all open invitations and the agent keys of the agents that they own.",
};

const groupsField = (groups = []) =>
  field(
    "Groups",
    h("input", { name: "groups", value: groups.join(", "), autocomplete: "off" }),
    'Separated by commas. A rule names an approver\'s group with `ask 2 of "finance"`.',
  );

const groupsIn = (text) =>
  text
    .split(",")
    .map((group) => group.trim())
    .filter(Boolean);

function showInvitation({ name, token }) {
  const text = "Send them this link. It works once, within seven days, and is not shown again.";
  showSecret(`Invitation for ${name}`, text, new URL(href(["join", token]), location.href).href);
}

function invite() {
  const controls = [
    field("Name", nameInput({ name: "name", required: true })),
    field("Role", select(ROLES, { name: "role" })),
    groupsField(),
  ];
  ask("Invite someone", controls, "Create the invitation", ({ name, role, groups }) =>
    api("POST", "invitations", { body: { name: name.trim(), role, groups: groupsIn(groups) } }).then(showInvitation),
  );
}

function inviteAgain({ id, name, status }) {
  const text =
    status === "active"
      ? "Their present tokens stop working, and they are signed out. You get a link that gives them a new token."
      : "Any earlier link stops working, and you get a new one to send them.";
  const title = status === "active" ? `A new token for ${name}?` : `Invite ${name} again?`;
  ask(title, h("p", text), "Create the link", () => api("POST", `people/${id}/invitation`).then(showInvitation));
}

const setGroups = ({ id, name, groups }) =>
  ask(`Groups of ${name}`, groupsField(groups), "Save", (values) =>
    api("PATCH", `people/${id}`, { body: { groups: groupsIn(values.groups) } }),
  );

const remove = ({ id, name, role }) =>
  ask(`Remove ${name}?`, h("p", EFFECTS_OF_REMOVAL[role]), "Remove", () => api("DELETE", `people/${id}`), "danger");

function actions(person) {
  if (person.id === session.person.id) return h("span.quiet", "You");
  if (!hasRole("admin")) return null;
  return h(
    ".actions",
    person.role === "approver" && button("Groups", () => setGroups(person)),
    button(person.status === "active" ? "New token" : "Resend", () => inviteAgain(person)),
    button("Remove", () => remove(person), "danger"),
  );
}

const cells = (person) => [
  h("strong", person.name),
  ROLES[person.role].split(":")[0],
  person.groups.length > 0 &&
    h(
      "span.badges",
      person.groups.map((group) => badge(group)),
    ),
  badge(...STATUSES[person.status]),
  when(person.created),
  actions(person),
];

export const membersPage = () => [
  heading(
    "Members",
    "An admin is not an approver, and nobody approves their own agent's call.",
    hasRole("admin") && button("Invite", invite, "primary"),
  ),
  live(
    () => get("people"),
    ({ people }) => table(["Name", "Role", "Groups", "Status", "Added", ""], people, cells),
  ),
];
