// The chat's side of embed.js. The service's frame-ancestors policy decides which pages may be its parent.

import { ApiError } from "./api.js";

const TOKEN_WAIT_MS = 15_000;

const shopOrigin = new URLSearchParams(location.search).get("embed");
const fromShopPage = new EventTarget();
let asked = 0;

export const isEmbedded = window.parent !== window && /^https?:\/\/[^/*]+$/.test(shopOrigin);

/** False while the frame is closed, when it is there only to watch for news. */
export let isShown = !isEmbedded;

export const onShownChange = (listener) => fromShopPage.addEventListener("changke:shown", listener);

export const untilShownChanges = () =>
  new Promise((resolve) => fromShopPage.addEventListener("changke:shown", resolve, { once: true }));

export const tellShopPage = (type, more) =>
  isEmbedded && window.parent.postMessage({ type: `changke:${type}`, ...more }, shopOrigin);

/** The shop's page loads the frame again itself, so that it can offer a way out if that fails. */
export const restart = () => (isEmbedded ? tellShopPage("restart") : location.reload());

/** A fresh token from the shop's page, or null if nobody is signed in there. */
export function tokenFromShopPage() {
  const [waiting, request] = [new AbortController(), ++asked];
  return new Promise((resolve, reject) => {
    const fail = () => reject(new ApiError(0));
    // A late answer to an earlier request may name somebody who has since signed out.
    const listen = ({ detail }) => detail.request === request && (detail.failed ? fail() : resolve(detail.token));
    fromShopPage.addEventListener("changke:token", listen, { signal: waiting.signal });
    setTimeout(fail, TOKEN_WAIT_MS);
    tellShopPage("need-token", { request });
  }).finally(() => waiting.abort());
}

window.addEventListener("message", ({ source, origin, data }) => {
  if (!isEmbedded || source !== window.parent || origin !== shopOrigin) return;
  if (data?.type === "changke:shown") isShown = data.shown;
  fromShopPage.dispatchEvent(new CustomEvent(String(data?.type), { detail: data }));
});
