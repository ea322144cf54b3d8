// Who is chatting: a token's subject, a guest, or, with no secret, whoever the visitor says.

import { authorise, get, post } from "./api.js";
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
  const me = (await identify(isEmbedded ? await tokenFromShopPage() : linked)) ?? (await asGuest(config));
  if (me?.role !== "customer") return signedOut();
  authorise(me.token, () => renew(me));
  return me.id;
}

async function identify(token) {
  if (!token) return null;
  authorise(token);
  try {
    return { ...(await get("me")), token };
  } catch (error) {
    if (error.status !== 401) throw error;
    authorise(null);
    return null;
  }
}

async function asGuest(config) {
  if (!config.guests) return null;
  const known = await identify(inTab.get("guest.token"));
  if (known) return known;
  const { token } = await post("guests");
  keepToken("guest", token);
  return identify(token);
}

async function renew(me) {
  const token = isEmbedded ? await tokenFromShopPage() : null;
  if (token && subjectOf(token) === me.id) return token;
  // Someone else has signed in to the shop, or a guest's time is up: nothing on this page is theirs.
  if (token || isGuest(me.id)) location.reload();
  return signedOut();
}

// Only to notice a change of customer. The service is what checks the token.
function subjectOf(token) {
  try {
    const bytes = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    return JSON.parse(new TextDecoder().decode(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)))).sub;
  } catch {
    return null;
  }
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
