// The server's routes, and who is signed in. The session's token stays in a cookie that no script can read.

import { relabelled } from "./words.js";

const READ_SECONDS = 15;
const WRITE_SECONDS = 60;

/** It fires `change` when `person` becomes someone else, and `lapse` when `lapsed` changes. */
export const session = Object.assign(new EventTarget(), { person: null, lapsed: false });

export const hasRole = (...roles) => roles.includes(session.person.role);

// A double would round a long account number, and the approver would then read another one.
const exactly = (_, value, context) =>
  typeof value === "number" && context && String(value) !== context.source ? JSON.rawJSON(context.source) : value;

export const parse = (text) => JSON.parse(text, exactly);

function explain(status, { error, message }) {
  if (error === "unavailable") return "the server cannot reach its database";
  if (status === 500) return "the server failed, and its log says why";
  if (status > 500 || !message) return "the server cannot be reached";
  if (status === 401) return "your sign-in has lapsed";
  if (status === 404) return "it does not exist, or you may not see it";
  if (status === 412) return "someone changed it while you had this page open";
  if (status === 413) return "it is larger than the server accepts";
  if (status === 429) return "too many sign-ins have failed, so wait a minute";
  return relabelled(message);
}

/** A failure has the answer's `status` and fields. One that is `unanswered` may have taken effect all the same. */
async function send(method, path, { body, headers, seconds = method === "GET" ? READ_SECONDS : WRITE_SECONDS } = {}) {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), seconds * 1000);
  let response, answer;
  try {
    response = await fetch(`platform/${path}`, {
      method,
      headers: { "Content-Type": "application/json", "X-CSRF-Token": session.person?.csrf ?? "", ...headers },
      body: body && JSON.stringify(body),
      signal: timeout.signal,
    });
    answer = parse(await response.text());
  } catch {
    throw Object.assign(new Error("the server did not answer"), { unanswered: true });
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return answer;
  const { status } = response;
  throw Object.assign(new Error(), answer, { status, message: explain(status, answer), unanswered: status >= 500 });
}

/** `options` are a `body`, `headers`, and how many `seconds` to wait. */
export async function api(method, path, options) {
  const { id, csrf } = session.person;
  try {
    return await send(method, path, options);
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) throw error;
    // A sign-in on another tab replaces the cookie, and with it the token that a change needs.
    const person = await readSession();
    if (person?.id === id && person.csrf !== csrf) return send(method, path, options);
    throw error;
  }
}

export const queryString = (filters) => new URLSearchParams(Object.entries(filters).filter(([, value]) => value));

export const get = (path, filters) => api("GET", filters ? `${path}?${queryString(filters)}` : path);

export const ifMatch = (revision) => ({ "If-Match": `"${revision}"` });

function setPerson(person) {
  const [changed, lapsed] = [person?.id !== session.person?.id, session.lapsed];
  Object.assign(session, { person, lapsed: false });
  if (lapsed) session.dispatchEvent(new Event("lapse"));
  if (changed) session.dispatchEvent(new Event("change"));
}

let signIns = 0;

/** Whose cookie the browser holds now, or null. */
export async function readSession() {
  const before = signIns;
  const person = await send("GET", "session").catch((error) => (error.status === 401 ? null : Promise.reject(error)));
  if (before !== signIns) return session.person; // The answer is about an earlier cookie.
  if (person) setPerson(person);
  else if (session.person && !session.lapsed) {
    session.lapsed = true;
    session.dispatchEvent(new Event("lapse"));
  }
  return person;
}

async function withToken(path, token, refusals) {
  if (!/^\w+$/.test(token.trim())) throw new Error("that is not a Remit token");
  return send("POST", path, { headers: { Authorization: `Bearer ${token.trim()}` } }).catch((error) => {
    throw Object.assign(error, { message: refusals[error.status] ?? error.message });
  });
}

export async function signIn(token) {
  const person = await withToken("session", token, {
    401: "that token is not known, or has been replaced",
    403: "that is an agent's key or an invitation, and not a person's token",
  });
  signIns++;
  setPerson(person);
}

export const acceptInvitation = (token) =>
  withToken("invitations/accept", token, {
    401: "this invitation has been used, or has lapsed",
    403: "this link holds no invitation",
  });

export async function signOut() {
  await api("DELETE", "session").catch((error) => error.status === 401 || Promise.reject(error));
  signIns++;
  setPerson(null);
}
