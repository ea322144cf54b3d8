// A sign-in link carries its token in the fragment, which no server or log sees.

import { inTab } from "./storage.js";

const inFragment = () => new URLSearchParams(location.hash.slice(1)).get("token");

/** The token of this tab, from the link that opened it. It leaves the address bar at once. */
export function linkToken(page) {
  const fresh = inFragment();
  if (fresh) {
    keepToken(page, fresh);
    history.replaceState(null, "", location.pathname + location.search);
  }
  // A link that is opened over the page changes only the fragment, and would not load it again.
  window.addEventListener("hashchange", () => inFragment() && location.reload());
  return fresh ?? inTab.get(`${page}.token`);
}

export const keepToken = (page, token) => inTab.set(`${page}.token`, token);
