// Who is chatting: a token's subject, a guest, or, with no secret, whoever the visitor says.

import { authorise, holderOf, post } from "./api.js";
import { dropDraft } from "./chat-draft.js";
import { isEmbedded, isShown, restart, tokenFromShopPage, untilShownChanges } from "./chat-frame.js";
import { h } from "./dom.js";
import { gate } from "./feedback.js";
import { keepToken, linkToken } from "./link-token.js";
import { inBrowser, inTab } from "./storage.js";
import { t } from "./words.js";

const linked = linkToken("chat");

/** `{customer, isGuest}`: whom the shop's page named when the frame started. Null if it was not asked. */
let atStart = null;

export const isGuest = (userId) => userId.startsWith("guest:");

/** The customer's id, or null once the page says that they must sign in. */
export async function signIn(config) {
  if (!config.auth) return inTab.get("customer") ?? askForId();
  const customer = await holder(isEmbedded ? await tokenFromShopPage() : linked);
  if (customer) noteSignIn();
  let me = customer ?? (config.guests ? await knownGuest() : null);
  if (!me && config.guests) {
    // A closed frame only watches for news, and a new guest has none.
    if (!isShown) return untilShownChanges().then(() => signIn(config));
    me = await newGuest();
  }
  if (isEmbedded) atStart = { customer, isGuest: Boolean(me) && !customer };
  if (me?.role !== "customer") return signedOut();
  authorise(me.token, () => renew(me));
  return me.id;
}

/** Asks the shop's page who is signed in now. If that has changed, the chat starts again and this returns false. */
export async function isStillHere() {
  if (!atStart) return true;
  const now = await holder(await tokenFromShopPage());
  if (isSame(now, atStart.customer) && !(atStart.isGuest && guestIsOver())) return true;
  restart();
  return false;
}

const holder = (token) => (token ? holderOf(token) : null);
const isSame = (one, other) => one?.id === other?.id && one?.role === other?.role;

// A sign-in ends the guests of every tab, so that none of their conversations comes back after the sign-out.
function noteSignIn() {
  keepToken("guest", null);
  inBrowser.set("signed_in_at", String(Date.now()));
}

const guestIsOver = () => inTab.get("guest.after") !== inBrowser.get("signed_in_at");
const knownGuest = () => (guestIsOver() ? null : holder(inTab.get("guest.token")));

async function newGuest() {
  const { token } = await post("guests");
  keepToken("guest", token);
  inTab.set("guest.after", inBrowser.get("signed_in_at"));
  return holder(token);
}

async function renew(me) {
  const now = isEmbedded ? await holder(await tokenFromShopPage()) : null;
  if (isSame(now, me)) return now.token;
  // Someone else has signed in to the shop, or a guest's time is up: nothing on this page is theirs.
  if (now || isGuest(me.id)) restart();
  return signedOut();
}

function signedOut() {
  keepToken("chat", null);
  dropDraft();
  const again = isEmbedded && h("button.button.primary", { onclick: restart }, t("common.retry"));
  gate(t("sign_in.title"), t("sign_in.customer"), again);
  return null;
}

function askForId() {
  return new Promise((resolve) => {
    const input = h("input", { required: "", maxlength: 200, pattern: ".*\\S.*", "aria-label": t("sign_in.customer_id") });
    const onsubmit = (event) => {
      event.preventDefault();
      inTab.set("customer", input.value.trim());
      resolve(input.value.trim());
    };
    const start = h("button.button.primary", { type: "submit" }, t("sign_in.start"));
    gate(t("sign_in.customer_id"), t("sign_in.no_secret"), h("form", { onsubmit }, input, start));
    input.focus();
  });
}

export function forgetId() {
  inTab.set("customer", null);
  restart();
}
