// Making a call that changes something: once, and with its failure told in the page's language.

import { ApiError } from "./api.js";
import { explain, guarded, toast } from "./feedback.js";
import { language, named, t } from "./words.js";

const REFUSALS = { 404: "gone", 409: "changed", 422: "invalid" };

/** Why a call failed. The service's own message is English, so it is only ever an addition to an English page. */
export function reasonFor(error) {
  if (error.cause && named("refusal", error.cause) !== error.cause) return named("refusal", error.cause);
  if (error.status === 503) return t("refusal.unavailable");
  if (error.status < 400 || error.status >= 500 || [401, 403, 413, 429].includes(error.status)) return explain(error);
  const detail = language === "en" && error.message ? ` (${error.message})` : "";
  return named("refusal", REFUSALS[error.status] ?? "invalid") + detail;
}

/** An event handler that runs once at a time, and says why its call failed. */
export const reported = (call) =>
  guarded(async (event) => {
    try {
      await call(event);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      toast(reasonFor(error));
    }
  });

const unconfirmed = new Map();

/** Sends `body` with a `message_id` that stays the same until the service has answered it, so a retry is harmless. */
export async function once(send, path, body) {
  const key = JSON.stringify([path, body]);
  if (!unconfirmed.has(key)) unconfirmed.set(key, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const answer = await send(path, { ...body, message_id: unconfirmed.get(key) });
  unconfirmed.delete(key);
  return answer;
}

/** By the second click of a double click, another button may be under the pointer. */
export function ignoreSecondClicks() {
  const ignore = (event) => {
    if (event.detail < 2 || !event.target.closest(".button, .link")) return;
    event.preventDefault();
    event.stopPropagation();
  };
  document.addEventListener("click", ignore, { capture: true });
}
