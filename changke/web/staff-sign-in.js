// Staff come in by a link, or paste their token. With no secret, the service trusts whoever opens the page.

import { authorise, holderOf } from "./api.js";
import { h } from "./dom.js";
import { gate, guarded, openGate, toast } from "./feedback.js";
import { keepToken, linkToken } from "./link-token.js";
import { t } from "./words.js";

const linked = linkToken("staff");

/** Resolves with `{role, id}` once a member of staff is signed in. */
export async function signIn() {
  const me = (await identify(linked)) ?? (await askForToken());
  authorise(me.token, () => renew(me));
  return me;
}

export function signOut() {
  keepToken("staff", null);
  location.reload();
}

/** The same person carries on where they were, with their half-written replies. Anyone else starts afresh. */
async function renew(me) {
  const now = await askForToken();
  if (now.id !== me.id) return location.reload();
  openGate();
  return now.token;
}

async function identify(token) {
  const me = await holderOf(token);
  return me?.role === "customer" ? null : me;
}

function askForToken() {
  return new Promise((resolve) => {
    const input = h("input", { type: "password", autocomplete: "off", "aria-label": t("sign_in.token") });
    const onsubmit = guarded(async () => {
      const me = await identify(input.value.trim());
      if (!me) return toast(t("sign_in.bad_token"));
      keepToken("staff", me.token);
      resolve(me);
    });
    const enter = h("button.button.primary", { type: "submit" }, t("sign_in.in"));
    gate(t("sign_in.title"), t("sign_in.staff"), h("form", { onsubmit }, input, enter));
    input.focus();
  });
}
