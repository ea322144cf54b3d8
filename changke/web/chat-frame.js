// The chat's side of embed.js. The service's frame-ancestors policy decides which pages may be its parent.

import { ApiError } from "./api.js";

const TOKEN_WAIT_MS = 15_000;

const shopOrigin = new URLSearchParams(location.search).get("embed");

export const isEmbedded = window.parent !== window && /^https?:\/\/[^/*]+$/.test(shopOrigin);

export const tellShopPage = (type) => isEmbedded && window.parent.postMessage({ type: `changke:${type}` }, shopOrigin);

/** A fresh token from the shop's page, or null if nobody is signed in there. */
export function tokenFromShopPage() {
  const waiting = new AbortController();
  return new Promise((resolve, reject) => {
    const fail = () => reject(new ApiError(0));
    const listen = ({ source, origin, data }) => {
      if (source !== window.parent || origin !== shopOrigin || data?.type !== "changke:token") return;
      if (data.failed) fail();
      else resolve(data.token);
    };
    window.addEventListener("message", listen, { signal: waiting.signal });
    setTimeout(fail, TOKEN_WAIT_MS);
    tellShopPage("need-token");
  }).finally(() => waiting.abort());
}
