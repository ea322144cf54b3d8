// What the customer has not yet got across, kept in the tab so that it outlasts a reload.

import { inTab } from "./storage.js";

/** `{text, photos, outgoing}`. A draft that was somebody else's is dropped. */
export function loadDraft(userId) {
  const draft = JSON.parse(inTab.get("draft"));
  if (draft?.userId === userId) return draft;
  dropDraft();
  return { text: "", photos: [], outgoing: null };
}

export const saveDraft = (userId, draft) => inTab.set("draft", JSON.stringify({ userId, ...draft }));

export const dropDraft = () => inTab.set("draft", null);
