// The one way in which every view loads, refreshes, and shows that it is out of date.
// Views poll, which works the same whichever server took a call. A refresh patches the page, so it keeps its place.

import { session } from "./api.js";
import { h, patch } from "./dom.js";
import { sentence } from "./words.js";

const TICK_MILLISECONDS = 500;

const views = new WeakMap();
const viewsOnPage = () => [...document.querySelectorAll(".live")].map((element) => views.get(element));

/** One warning for all the views on the page. */
export const staleWarning = h(".banner", { role: "alert" });

function warn() {
  const stale = viewsOnPage().find((view) => view.problem && view.loadedAt);
  const since = stale && `Out of date: last updated at ${new Date(stale.loadedAt).toLocaleTimeString()}. `;
  patch(staleWarning, stale && h("p", h("strong", since), sentence(stale.problem.message), " Trying again…"));
}

class View {
  element = h(".live", { ariaBusy: true }, h("p.loading", "Loading…"));
  #started = 0;
  #finished = 0;
  #dueAt = Infinity;
  #drawn;

  constructor(load, draw, { seconds = 5, patience = 6, inBackground = false }) {
    Object.assign(this, { load, draw, seconds, patience, inBackground });
    views.set(this.element, this);
    this.firstLoad = Promise.resolve().then(() => this.refresh()); // By then it is on the page.
  }

  get wantsRefresh() {
    return this.seconds < Infinity || Boolean(this.problem);
  }

  get isDue() {
    return Date.now() >= this.#dueAt && (this.inBackground || !document.hidden);
  }

  /** Of loads that overlap, an earlier one never overwrites a later one. */
  async refresh() {
    const turn = ++this.#started;
    this.#dueAt = Infinity;
    const timer = setTimeout(() => this.#finish(turn, new Error("the server is not answering")), this.patience * 1000);
    let data, problem;
    try {
      data = await this.load();
    } catch (error) {
      problem = error;
    }
    clearTimeout(timer);
    this.#finish(turn, problem, data);
  }

  #finish(turn, problem, data) {
    if (turn < this.#finished || !this.element.isConnected) return;
    if (!problem) Object.assign(this, { data, loadedAt: Date.now() });
    [this.#finished, this.problem] = [turn, problem];
    const isPassing = problem && (problem.unanswered || !problem.status);
    if (turn === this.#started)
      this.#dueAt = Date.now() + (isPassing ? Math.min(this.seconds, 3) : this.seconds) * 1000;
    const state = JSON.stringify([this.data, problem?.message]);
    if (state !== this.#drawn) this.redraw();
    this.#drawn = state;
    warn();
  }

  redraw() {
    const { element, problem, loadedAt } = this;
    if (!element.isConnected || !(loadedAt || problem)) return;
    element.ariaBusy = null;
    element.classList.toggle("stale", Boolean(problem && loadedAt));
    const failure = () => h("p.notice.bad", { role: "alert" }, "This could not be loaded. ", sentence(problem.message));
    patch(element, loadedAt ? this.draw(this.data, Boolean(problem)) : failure());
  }
}

/**
 * An element that shows `draw(await load(), isStale)`, and loads again every few `seconds`. `draw` makes new elements
 * each time. A load that takes longer than `patience` seconds counts as failed. The element can `refresh` and `redraw`.
 */
export function live(load, draw, options = {}) {
  const view = new View(load, draw, options);
  return Object.assign(view.element, {
    firstLoad: view.firstLoad,
    refresh: () => view.refresh(),
    redraw: () => view.redraw(),
  });
}

/** It is loaded and drawn once, so it may hold forms and other views. */
export function once(load, draw, options) {
  let loaded, drawn;
  const content = (data) =>
    drawn ? h("", { key: "once", keep: true }) : (drawn = h(".stack", { key: "once" }, draw(data)));
  return live(async () => (loaded ??= await load()), content, { ...options, seconds: Infinity });
}

/** Settles when every view on the page has been drawn, or has failed. */
export async function firstLoads() {
  const before = viewsOnPage();
  warn();
  await Promise.all(before.map((view) => view.firstLoad));
  if (viewsOnPage().some((view) => !before.includes(view))) await firstLoads();
}

export const refreshAll = () => Promise.all(viewsOnPage().map((view) => view.wantsRefresh && view.refresh()));

// While the sign-in has lapsed, polls would only count as failed sign-ins.
setInterval(() => session.lapsed || viewsOnPage().forEach((view) => view.isDue && view.refresh()), TICK_MILLISECONDS);
document.addEventListener("visibilitychange", () => document.hidden || refreshAll());
addEventListener("online", refreshAll);
