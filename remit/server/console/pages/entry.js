// Signing in, and accepting an invitation.

import { acceptInvitation, session, signIn, signOut } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { refreshAll } from "../core/live.js";
import { go, rewrite } from "../core/routes.js";
import { prose, sentence } from "../core/words.js";
import { button, dialog, field, form, showSecret } from "../parts/controls.js";
import { card, notice } from "../parts/layout.js";

const LOST_TOKEN = "Lost your token? An admin can give you a new one under Members, or with `remit keys create`.";

const entry = (title, ...content) =>
  card(null, h("img", { src: "console/icon.svg", alt: "" }), h("h1", title), content);

function signInForm(action, beside) {
  const token = h("input", { name: "token", type: "password", autocomplete: "current-password", required: true });
  const hint = "It came with your invitation, or from `remit serve`.";
  return form(field("Token", token, hint), "Sign in", (values) => action(values.token), { beside });
}

export const signInPage = () =>
  h("main.entry", entry("Sign in to Remit", signInForm(signIn), h("small.quiet", prose(LOST_TOKEN))));

export function joinPage(invitation) {
  const enter = (token) => signIn(token).then(() => go([]));
  const refuse = (error) => {
    const ways =
      "If you accepted it, sign in with the token that it gave you. If not, ask an admin for a new invitation.";
    fill(page, entry("Sign in to Remit", notice("wait", [sentence(error.message), " ", ways]), signInForm(enter)));
  };
  // It takes a click, so that a mail scanner that opens the link does not use it up.
  const accept = async () => {
    const welcome = await acceptInvitation(invitation).catch((error) =>
      error.unanswered ? Promise.reject(error) : refuse(error),
    );
    if (!welcome) return;
    rewrite(["join"]);
    const text = "This is your token. Save it now: you sign in with it, and it is shown only once.";
    showSecret(`Welcome, ${welcome.name}`, text, welcome.token);
    await enter(welcome.token);
  };
  const text = h("p.quiet", "Accepting gives you a token of your own. The invitation works once.");
  const page = h("main.entry", entry("You are invited to Remit", form(text, "Accept the invitation", accept)));
  return page;
}

/** When the sign-in lapses, the page stays behind a dialog, with all that was typed in it. */
export function watchForLapse() {
  let prompt;
  const update = () => {
    if (!session.lapsed) {
      prompt?.close();
      return session.person && refreshAll();
    }
    const text = h("p", "Sign in again to carry on. What you typed has been kept.");
    prompt = dialog("Your sign-in has lapsed", () =>
      h(".stack", text, signInForm(signIn, button("Sign out", signOut))),
    );
    prompt.classList.add("lapsed");
    prompt.onclose = () => session.lapsed && update();
  };
  session.addEventListener("lapse", update);
}
