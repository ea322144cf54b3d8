// Telling the visitor what went wrong, and asking before what cannot be undone.

import { ApiError } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { t } from "./words.js";

const TOAST_MS = 6000;
const PROBLEMS = { 0: "unreachable", 401: "signed_out", 403: "forbidden", 413: "too_long", 429: "busy" };

export function explain(error) {
  if (PROBLEMS[error.status]) return t(`problem.${PROBLEMS[error.status]}`);
  return error.status >= 500 ? t("problem.server") : t("problem.refused", { reason: error.message });
}

export function toast(text) {
  const note = h("p.toast", { role: "alert" }, text);
  (document.querySelector("dialog[open]") ?? document.body).append(note);
  setTimeout(() => note.remove(), TOAST_MS);
}

/** An event handler that runs once at a time, and reports a failed call. */
export function guarded(work) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await work(event);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      toast(explain(error));
    } finally {
      busy = false;
    }
  };
}

export function confirmed(question, action, tone = "danger") {
  return new Promise((resolve) => {
    const choice = (value, style, text) => h(`button.button.${style}`, { type: "submit", value }, text);
    const buttons = [choice("no", "plain", t("common.cancel")), choice("yes", tone, action)];
    const dialog = h("dialog.question", h("p", question), h("form.buttons", { method: "dialog" }, buttons));
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
    document.body.appendChild(dialog).showModal();
  });
}

/** Puts a notice, and perhaps a form, in place of the page. */
export function gate(title, text, ...more) {
  for (const dialog of document.querySelectorAll("dialog[open]")) dialog.close();
  fill(byId("gate"), h("div.gate-card", h("h2", title), h("p", text), more));
  document.body.dataset.stage = "gate";
}

export const openGate = () => (document.body.dataset.stage = "open");

/** Starts a page, and offers a reload if the service cannot be reached. */
export async function startPage(start, reload = () => location.reload()) {
  try {
    await start();
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const again = h("button.button.primary", { onclick: reload }, t("common.retry"));
    gate(t("problem.title"), explain(error), again);
  }
}
