// Staff come in by a link, or paste their token. With no secret, the service trusts whoever opens the page.

import { authorise, get } from "./api.js";
import { h } from "./dom.js";
import { gate, guarded, toast } from "./feedback.js";
import { keepToken, linkToken } from "./link-token.js";
import { t } from "./words.js";

const linked = linkToken("staff");
// Anything else could not go into a header.
const TOKEN = /^[\x21-\x7e]+$/;

/** Resolves with `{role, id}` once a member of staff is signed in. */
export async function signIn() {
  const me = (await identify(linked)) ?? (await askForToken());
  // Starting again, since the next token may be someone else's.
  authorise(me.token, async () => signOut());
  return me;
}

export function signOut() {
  keepToken("staff", null);
  location.reload();
}

async function identify(token) {
  if (token !== null && !TOKEN.test(token)) return null;
  authorise(token);
  try {
    const me = await get("me");
    return me.role === "customer" ? null : { ...me, token };
  } catch (error) {
    if (error.status !== 401 && error.status !== 403) throw error;
    return null;
  }
}

function askForToken() {
  return new Promise((resolve) => {
    const input = h("input", { type: "password", required: "", autocomplete: "off", "aria-label": t("sign_in.token") });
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
