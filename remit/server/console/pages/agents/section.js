// Which of the agents' pages an address leads to.

import { hasRole } from "../../core/api.js";
import { agentPage } from "./agent.js";
import { agentEditor, newAgentEditor } from "./edit.js";
import { agentsPage } from "./list.js";
import { revisionPage } from "./revisions.js";

export function agentsSection(id, tab, number) {
  if (!id || id === "archived") return agentsPage(Boolean(id));
  const mayEdit = !hasRole("auditor");
  if (id === "new" && mayEdit) return newAgentEditor();
  if (tab === "edit" && mayEdit) return agentEditor(id);
  return tab === "revisions" && number ? revisionPage(id, number) : agentPage(id, tab);
}
