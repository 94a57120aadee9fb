// The bar under a call that asked: what it is, why it asks, and the buttons, or else who settled it.

import { api, get, session } from "../core/api.js";
import { h } from "../core/dom.js";
import { drafted, keepDraft, readDraft } from "../core/drafts.js";
import { refreshAll } from "../core/live.js";
import { listed, sentence, when } from "../core/words.js";
import { MAX_NOTE_CHARACTERS, button, toast } from "../parts/controls.js";
import { notice } from "../parts/layout.js";
import { gist, nameOf, quorumProgress, reason, title } from "../parts/records.js";

/** The buttons wait this long after the call appears or changes, so that a tap meant for something else misses them. */
const ARMING_MILLISECONDS = 1000;
const ANSWER_SECONDS = 15;

/** The tone and text that say what came of one's own answer. */
function resultOf(record) {
  const name = nameOf(record);
  if (record.status === "rejected") return ["good", `you rejected ${name}`];
  if (record.status === "denied")
    return ["bad", `${name} was not approved, since the rules now deny it: ${h("", reason(record)).textContent}`];
  if (record.status !== "pending") return ["good", `you approved ${name}`];
  if (hasAnswered(record))
    return ["good", `you approved ${name}, which now has ${listed(record.quorums.map(quorumProgress))}`];
  return ["wait", `${name} is not approved yet: it now asks for other reasons, so read it again`];
}

const hasAnswered = ({ answers, round }) =>
  answers.some((answer) => answer.by === session.person.id && answer.round === round && !answer.lapsed);

async function send(record, verb, note) {
  const path = `decisions/${record.id}`;
  try {
    return resultOf(
      await api("POST", `${path}/${verb}`, { body: { round: record.round, note }, seconds: ANSWER_SECONDS }),
    );
  } catch (error) {
    const failure = `${nameOf(record)} was not ${verb === "approve" ? "approved" : "rejected"} by you`;
    if (!error.unanswered) return ["bad", `${failure}: ${error.message}`];
    const now = await get(path).catch(() => null);
    if (now?.answers.slice(record.answers.length).some(({ by }) => by === session.person.id)) return resultOf(now);
    return ["bad", `your answer on ${nameOf(record)} may not have arrived: ${error.message}`];
  }
}

/** Who settled it, and how. */
function settlement(record) {
  const who = (approves) =>
    listed(record.answers.filter((each) => each.approves === approves && !each.lapsed).map((each) => each.name));
  const time = when(record.answers.at(-1)?.time);
  if (record.rejected_by) return notice("bad", [h("strong", `Rejected by ${who(false)}`), " ", time]);
  if (record.status === "expired")
    return notice("plain", [h("strong", "Expired"), " before it was approved. It did not run."]);
  if (record.status === "denied")
    return notice("bad", [h("strong", `Denied by the rules when ${who(true)} approved it`), " ", time]);
  return who(true) && notice("good", [h("strong", `Approved by ${who(true)}`), " ", time]);
}

/**
 * Gives the function that draws the bar for one call. `next` gives a link to show once the call is settled, and
 * `redraw` draws the call again.
 */
export function answerBar(id, next, redraw) {
  const draft = `note ${id}`;
  let armedFor, seen, message, sending;
  let notesSent = 0; // It keys the note's field, so that a note which was sent leaves an empty one.

  function arm(version) {
    if (seen === version) return;
    seen = version;
    setTimeout(() => {
      armedFor = version;
      redraw();
    }, ARMING_MILLISECONDS);
  }

  async function answer(record, verb) {
    if (sending) return;
    sending = true;
    const [tone, text] = await send(record, verb, readDraft(draft) ?? "");
    if (tone === "good") {
      keepDraft(draft, null);
      notesSent++;
    }
    message = tone === "good" ? null : { tone, text };
    toast(text, tone);
    await refreshAll();
    sending = false;
    redraw();
    if (document.activeElement === document.body) document.querySelector(".answer")?.focus();
  }

  function controls(record, isArmed, isStale) {
    const verdictButton = (label, style, disabled) =>
      button([label, " ", title(record)], () => answer(record, label.toLowerCase()), style, {
        disabled: disabled || !isArmed,
        ariaLabel: `${label} ${nameOf(record).replaceAll("`", "")}`,
      });
    if (record.cannot_answer) return notice("plain", sentence(record.cannot_answer));
    const note = {
      key: `note ${notesSent}`,
      placeholder: "A note for the agent (optional)",
      ariaLabel: "Note for the agent",
      maxLength: MAX_NOTE_CHARACTERS,
    };
    return [
      record.cannot_approve && notice("plain", sentence(record.cannot_approve)),
      h(
        ".verdict",
        h("input", { ...note, ...drafted(draft) }),
        verdictButton("Approve", "primary", isStale || Boolean(record.cannot_approve)),
        verdictButton("Reject", "danger", false),
      ),
    ];
  }

  /** `messages` are those that the user has written since the call asked, newest first. */
  return (record, messages, isStale) => {
    const isWaiting = record.status === "pending";
    if (!isWaiting && !record.answers.length && record.status !== "expired") return null;
    const version = `${record.round} ${messages[0]?.id}`;
    arm(version);
    const onward = (!isWaiting || record.cannot_approve) && next?.(record);
    return h(
      "footer.answer",
      { tabIndex: -1 },
      h(".recap", h(".call", h("strong", title(record)), " ", gist(record)), h("p.reason", reason(record))),
      isWaiting &&
        messages.length > 0 &&
        h(".notice.wait.since", h("strong", "The user has written since:"), gist(messages[0])),
      isWaiting && message && notice(message.tone, sentence(message.text)),
      isWaiting && controls(record, armedFor === version, isStale),
      (!isWaiting || onward) && h(".settled", !isWaiting && settlement(record), onward),
    );
  };
}
