// The frame, and which page goes in it.
// A page is a function from the parts of the address to its content. That may have `follow`, to handle a new address in
// its section itself, and `onKey`.

import { get, hasRole, readSession, session, signOut } from "./core/api.js";
import { fill, h } from "./core/dom.js";
import { firstLoads, live, once, staleWarning } from "./core/live.js";
import { currentPlace, currentRoute, href } from "./core/routes.js";
import { agentsSection } from "./pages/agents/section.js";
import { approvalsPage } from "./pages/approvals.js";
import { auditPage } from "./pages/audit.js";
import { baselineSection } from "./pages/baseline.js";
import { decisionPage } from "./pages/decision.js";
import { decisionsPage, incidentsPage } from "./pages/decisions.js";
import { joinPage, signInPage, watchForLapse } from "./pages/entry.js";
import { membersPage } from "./pages/members.js";
import { overviewPage } from "./pages/overview.js";
import { runPage, runsPage } from "./pages/runs.js";
import { button } from "./parts/controls.js";
import { icon } from "./parts/icons.js";
import { empty } from "./parts/layout.js";

const AGENT_READERS = ["admin", "member", "auditor"];
const OVERSEERS = ["admin", "auditor"];
const SECTIONS = {
  overview: { label: "Overview", page: overviewPage },
  approvals: { label: "Approvals", page: approvalsPage },
  decisions: { label: "Decisions", page: (id) => (id ? decisionPage(id) : decisionsPage()) },
  runs: { label: "Runs", page: (agent, run) => (agent ? runPage(agent, run) : runsPage()) },
  incidents: { label: "Incidents", page: incidentsPage },
  agents: { label: "Agents", roles: AGENT_READERS, page: agentsSection },
  baseline: { label: "Baseline", roles: AGENT_READERS, page: baselineSection },
  members: { label: "Members", roles: OVERSEERS, page: membersPage },
  audit: { label: "Audit", roles: OVERSEERS, page: auditPage },
};
const mayOpen = (key) => Object.hasOwn(SECTIONS, key) && (!SECTIONS[key].roles || hasRole(...SECTIONS[key].roles));

const app = document.getElementById("app");
let frame, shown;

function setTitle() {
  const label = frame && mayOpen(shown?.key) && SECTIONS[shown.key].label;
  document.title = `${frame?.waiting ? `(${frame.waiting}) ` : ""}${label ? `${label} · ` : ""}Remit`;
}

function makeFrame() {
  const { name, role } = session.person;
  const load = async () =>
    (await Promise.all([get("decisions", { status: "pending", brief: true, limit: 1 }), readSession()]))[0].total;
  const showCount = (waiting) => {
    if (frame) frame.waiting = waiting;
    setTitle();
    return waiting > 0 && h("span.count", waiting.toLocaleString());
  };
  const counter = live(load, showCount, { inBackground: true });
  const tabs = Object.keys(SECTIONS)
    .filter(mayOpen)
    .map((key) => h("a", { key, href: href([key]) }, icon(key), SECTIONS[key].label, key === "approvals" && counter));
  const main = h("main", { tabIndex: -1 });
  const sidebar = h(
    "aside",
    button("Skip to the page", () => main.focus(), "skip"),
    h(".brand", h("img", { src: "console/icon.svg", alt: "" }), "Remit"),
    h("nav", { ariaLabel: "Sections" }, tabs),
    h(".person", h("", h("strong", name), h("small.quiet", role)), button("Sign out", signOut)),
  );
  fill(app, h(".frame", sidebar, h(".content", staleWarning, main)));
  return { main, tabs, waiting: 0 };
}

async function showPage(key, parts) {
  if (shown?.key === key && shown.page.follow) {
    currentPlace(shown.place);
    return shown.page.follow(...parts);
  }
  if (shown) Object.assign(shown.place, { scroll: scrollY, link: document.activeElement.closest("main a")?.hash });
  frame ??= makeFrame();
  const { main, tabs } = frame;
  scrollTo(0, 0);
  const page = mayOpen(key)
    ? SECTIONS[key].page(...parts)
    : empty("No such page", "Your role has no page at this address.");
  const current = (shown = { key, page, place: currentPlace() });
  for (const tab of tabs) tab.ariaCurrent = tab.key === key ? "page" : null;
  tabs.find((tab) => tab.ariaCurrent)?.scrollIntoView({ block: "nearest", inline: "center" });
  setTitle();
  fill(main, page);
  main.focus({ preventScroll: true });

  await firstLoads();
  const { scroll, link } = current.place;
  if (current !== shown || scroll === undefined) return;
  scrollTo(0, scroll);
  [...main.querySelectorAll("a")].find((each) => each.hash === link)?.focus({ preventScroll: true });
}

function route() {
  const [key, ...parts] = currentRoute().parts;
  if (key !== "join" && session.person) return showPage(key || "overview", parts);
  frame = shown = undefined;
  setTitle();
  fill(app, key === "join" ? joinPage(parts[0] ?? "") : signInPage());
  app.querySelector("input")?.focus();
}

function start() {
  addEventListener("hashchange", () => {
    document.querySelectorAll("dialog:not(.lapsed, :has(.secret))").forEach((dialog) => dialog.close());
    route();
  });
  session.addEventListener("change", () => {
    frame = shown = undefined;
    dispatchEvent(new Event("hashchange"));
  });
  addEventListener("keydown", (event) => shown?.page.onKey?.(event));
  watchForLapse();
  route();
}

history.scrollRestoration = "manual";
fill(
  app,
  h(
    "main.entry",
    once(readSession, () => queueMicrotask(start)),
  ),
);
