// A version: the settings and files of a revision, as the text that a person types. It is what a draft keeps.

import { parse } from "../core/api.js";
import { SETTINGS } from "../core/words.js";
import { mergeText } from "./lines.js";

export const ENTRY = "policy.remit";
const JSON_SETTINGS = ["actor", "facts"];

/** Of an agent, a kept revision or the baseline. Its `files` are pairs of a name and a text, the entry first. */
export function versionOf({ revision, sources, entry = ENTRY, ...rest }) {
  const given = rest.settings ?? rest;
  const typed = (name) =>
    JSON_SETTINGS.includes(name) && given[name] ? JSON.stringify(given[name]) : (given[name] ?? "");
  const names = Object.keys(SETTINGS).filter((name) => name in given);
  const files = Object.entries({ [entry]: "", ...sources }).map(([name, text]) => [name, text.replace(/\r\n?/g, "\n")]);
  return { revision, settings: Object.fromEntries(names.map((name) => [name, typed(name)])), files };
}

export const isBlank = ({ files }) => files.every(([, text]) => !text.trim());

export const differ = (one, other) =>
  Object.keys(one.settings).some((name) => one.settings[name] !== other.settings[name]) ||
  JSON.stringify(one.files) !== JSON.stringify(other.files);

export function jsonIn(text, label) {
  try {
    return text.trim() ? parse(text) : null;
  } catch {
    throw new Error(`“${label}” is not valid JSON`);
  }
}

/** The version as the API takes it. With blank files it names no rules, so that a published plan stays. */
export function bodyOf(version) {
  const { settings, files } = version;
  const sources = Object.fromEntries(files);
  if (Object.hasOwn(sources, "")) throw new Error("a file has no name");
  if (Object.keys(sources).length < files.length) throw new Error("two files have the same name");
  const sent = ([name, value]) => {
    if (JSON_SETTINGS.includes(name)) return [name, jsonIn(value, SETTINGS[name])];
    return [name, name === "approvers" ? value.trim() || null : value];
  };
  return {
    ...Object.fromEntries(Object.entries(settings).map(sent)),
    ...(!isBlank(version) && { sources, entry: files[0][0] }),
  };
}

/** My changes to `base`, on top of theirs. If both changed a setting, mine stands. */
export function merge(base, mine, theirs) {
  const setting = ([name, value]) => [name, value === base.settings[name] ? theirs.settings[name] : value];
  const texts = [base, mine, theirs].map(({ files }) => new Map(files));
  const files = [...new Set([...theirs.files, ...mine.files].map(([name]) => name))]
    .map((name) => [name, mergeText(...texts.map((each) => each.get(name) ?? ""))])
    .filter(([, text], index) => text || index === 0);
  return { revision: theirs.revision, settings: Object.fromEntries(Object.entries(mine.settings).map(setting)), files };
}
