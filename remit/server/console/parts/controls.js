// Buttons, forms, dialogs and toasts. A failure is always shown, and what was typed stays.

import { fill, h } from "../core/dom.js";
import { refreshAll } from "../core/live.js";
import { prose, sentence } from "../core/words.js";

export const MAX_NAME_CHARACTERS = 512;
export const MAX_NOTE_CHARACTERS = 2000;
const SECOND_TAP_MILLISECONDS = 600;

export function toast(text, tone = "good") {
  const element = h(`.toast.${tone}`, sentence(text));
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), tone === "good" ? 5000 : 12_000);
}

/** One action at a time. Disabling the button instead would take the keyboard's focus from it. */
async function whileBusy(element, action, onFailure) {
  if (element.ariaBusy) return;
  element.ariaBusy = true;
  try {
    await action();
  } catch (error) {
    onFailure(error);
  }
  element.ariaBusy = null;
}

export function button(label, action, style = "plain", properties = {}) {
  const onclick = ({ currentTarget, detail }) => {
    if (detail > 1) return; // A double click must not reach the button that has just moved under it.
    whileBusy(currentTarget, action, (error) => toast(error.message, "bad"));
  };
  return h(`button.${style}`, { type: "button", onclick, ...properties }, label);
}

/** An action that changes something on the server. The page is brought up to date even if it fails. */
export const changing = (action) => (values) => action(values).finally(() => void refreshAll());

export const field = (label, control, hint) =>
  h("label.field", h("span", label), control, hint && h("small.quiet", prose(hint)));

export const nameInput = (properties) =>
  h("input", { maxLength: MAX_NAME_CHARACTERS, autocomplete: "off", ...properties });

export const select = (options, properties = {}) =>
  h(
    "select",
    properties,
    Object.entries(options).map(([value, label]) => h("option", { value }, label)),
  );

/** `action` gets the named controls' values. Enter in a field sends the form only if it is the only field. */
export function form(controls, label, action, { style = "primary", beside } = {}) {
  const problem = h("p.notice.bad", { role: "alert" });
  const submit = h(`button.${style}`, label);
  const element = h("form", controls, h(".submit", problem, h(".actions", submit, beside)));
  element.addEventListener("input", () => fill(problem));
  element.onkeydown = (event) => {
    const isOneOfSeveral =
      event.target.matches("input") && element.querySelectorAll("input, select, textarea").length > 1;
    if (event.key === "Enter" && isOneOfSeveral) event.preventDefault();
  };
  element.onsubmit = (event) => {
    event.preventDefault();
    fill(problem);
    const values = Object.fromEntries(new FormData(element));
    whileBusy(
      submit,
      () => action(values),
      (error) => fill(problem, sentence(error.message)),
    );
  };
  return element;
}

/** `content` is given the function that closes it. The focus starts on a field or the title, never on a button. */
export function dialog(title, content) {
  const element = h("dialog", { ariaLabel: title }, h("h2", { tabIndex: -1 }, title));
  element.addEventListener("close", () => element.remove());
  element.append(content(() => element.close()));
  document.body.append(element);
  element.showModal();
  element.querySelector("input, textarea")?.focus();
  return element;
}

/** A dialog whose form changes something on the server. */
export const ask = (title, controls, label, action, style = "primary") =>
  dialog(title, (close) => {
    const send = changing((values) => action(values).then(close));
    const element = form(controls, label, send, { style, beside: button("Cancel", close) });
    const submit = element.querySelector(".submit button");
    submit.disabled = true; // It may lie under a finger that is about to tap again.
    setTimeout(() => (submit.disabled = false), SECOND_TAP_MILLISECONDS);
    return element;
  });

export function showSecret(title, text, secret) {
  const shown = h("code.secret", secret);
  const copy = async () => {
    getSelection().selectAllChildren(shown);
    if (!navigator.clipboard) return; // Browsers offer it only over HTTPS and on loopback.
    await navigator.clipboard.writeText(secret);
    fill(copier, "Copied");
  };
  const copier = button("Copy", copy, "primary");
  dialog(title, (close) => h(".stack", h("p", prose(text)), shown, h(".actions", copier, button("Done", close))));
}
