// Asking staff for a few words, or for a yes, before something is done.

import { ApiError } from "./api.js";
import { h } from "./dom.js";
import { guarded } from "./feedback.js";
import { reasonFor } from "./staff-calls.js";
import { t } from "./words.js";

const LONGEST_TEXT = 8000;

/**
 * Opens a form, and gives `submit` its values by name. A failure keeps it open, with all that was typed.
 * Resolves once it is closed.
 */
export function ask({ title, lead, fields = [], action, tone = "primary", explain = reasonFor }, submit) {
  const trouble = h("p.trouble", { role: "alert", hidden: "" });
  const complain = (text) => Object.assign(trouble, { textContent: text, hidden: false });
  const onsubmit = guarded(async () => {
    const empty = [...form.querySelectorAll("[aria-required]")].find(({ value }) => !value.trim());
    if (empty) return complain(t("refusal.empty")) && empty.focus();
    if (!form.checkValidity()) return complain(t("refusal.invalid"));
    try {
      await submit(Object.fromEntries(new FormData(form)));
      dialog.close();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      complain(explain(error));
    }
  });
  const buttons = [
    h("button.button.plain", { onclick: () => dialog.close() }, t("common.cancel")),
    h(`button.button.${tone}`, { type: "submit" }, action),
  ];
  // The browser would word its own complaints in its language, not the page's.
  const form = h("form", { onsubmit, novalidate: "" }, fields, trouble, h("div.buttons", buttons));
  const dialog = h("dialog.question.asking", { "aria-label": title }, h("h2", title), lead && h("p.lead", lead), form);
  document.body.appendChild(dialog).showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.remove())));
}

export const field = (label, control) => h("label.field", h("span", label), control);

export function textField(name, label, { value, needed = false, rows = 3, longest = LONGEST_TEXT } = {}) {
  return field(label, h("textarea", { name, rows, maxlength: longest, "aria-required": needed || null }, value));
}
