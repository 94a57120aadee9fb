// Numbers, times and the server's messages, in a person's words.

import { fill, h } from "./dom.js";

/** What the console calls each of an agent's settings. */
export const SETTINGS = {
  name: "Name",
  mode: "Mode",
  purpose: "Purpose",
  approvers: "Approvers",
  model: "Model",
  framework: "Framework",
  actor: "Default actor",
  facts: "Default facts",
  trusted_runs: "Trusted runs",
  scoring: "Scoring",
};

export const count = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

/** A message whose `names` are code. */
export const prose = (text) => text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export const sentence = (text) =>
  prose(text.charAt(0).toUpperCase() + text.slice(1) + (/[.?!]$/.test(text) ? "" : "."));

/** One of the server's messages, with the labels of the console's fields in place of the API's names. */
export const relabelled = (text) =>
  text
    .replace(/`(\w+)`/g, (whole, name) => (Object.hasOwn(SETTINGS, name) ? `“${SETTINGS[name]}”` : whole))
    .replace("`note`", "the note")
    .replace("`sources`", "the ruleset")
    .replace("send this again", "try again");

const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

function relative(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const [unit, size] = UNITS.find(([, size]) => Math.abs(seconds) >= size) ?? [];
  if (!unit) return "just now";
  const span = count(Math.round(Math.abs(seconds) / size), unit);
  return seconds > 0 ? `${span} ago` : `in ${span}`;
}

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const exactTime = (time) => DATE_AND_TIME.format(new Date(time));

export const when = (time) => time && h("time", { dateTime: time, title: exactTime(time) }, relative(time));

setInterval(() => document.querySelectorAll("time").forEach((time) => fill(time, relative(time.dateTime))), 30_000);
