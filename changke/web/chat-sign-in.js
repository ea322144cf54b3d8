// Who is chatting: a token's subject, a guest, or, with no secret, whoever the visitor says.

import { authorise, holderOf, post } from "./api.js";
import { isEmbedded, tokenFromShopPage } from "./chat-frame.js";
import { h } from "./dom.js";
import { gate } from "./feedback.js";
import { keepToken, linkToken } from "./link-token.js";
import { inTab } from "./storage.js";
import { t } from "./words.js";

const linked = linkToken("chat");

export const isGuest = (userId) => userId.startsWith("guest:");

/** The customer's id, or null once the page says that they must sign in. */
export async function signIn(config) {
  if (!config.auth) return inTab.get("customer") ?? askForId();
  const me = (await holder(isEmbedded ? await tokenFromShopPage() : linked)) ?? (await asGuest(config));
  if (me?.role !== "customer") return signedOut();
  authorise(me.token, () => renew(me));
  return me.id;
}

const holder = (token) => (token ? holderOf(token) : null);

async function asGuest(config) {
  if (!config.guests) return null;
  const known = await holder(inTab.get("guest.token"));
  if (known) return known;
  const { token } = await post("guests");
  keepToken("guest", token);
  return holder(token);
}

async function renew(me) {
  const now = isEmbedded ? await holder(await tokenFromShopPage()) : null;
  if (now?.role === me.role && now.id === me.id) return now.token;
  // Someone else has signed in to the shop, or a guest's time is up: nothing on this page is theirs.
  if (now || isGuest(me.id)) location.reload();
  return signedOut();
}

function signedOut() {
  keepToken("chat", null);
  const again = isEmbedded && h("button.button.primary", { onclick: () => location.reload() }, t("common.retry"));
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
  location.reload();
}
