// "What we remember about you": facts and earlier conversations, to read, take away or erase.

import { download, get, remove, route } from "./api.js";
import { sessionList } from "./cards.js";
import { byId, fill, h, saveFile } from "./dom.js";
import { factList } from "./facts.js";
import { confirmed, guarded, toast } from "./feedback.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

const SESSIONS_LISTED = 10;

/** `onPick` gets the conversation to show next, which is null after an erasure. */
export async function openDrawer(userId, currentId, onPick) {
  const [memory, sessions] = await Promise.all([
    get(route`users/${userId}/memory`),
    get(route`users/${userId}/sessions?limit=${SESSIONS_LISTED}`),
  ]);
  const drawer = byId("drawer");
  const pick = (sessionId) => {
    drawer.close();
    onPick(sessionId);
  };
  const save = async () => saveFile(await download(route`users/${userId}/export`), "my-data.json");
  const erase = async () => {
    if (!(await confirmed(t("memory.erase_question"), t("memory.erase_confirm")))) return;
    await remove(route`users/${userId}/memory`);
    pick(null);
    toast(t("memory.erased"));
  };
  fill(
    byId("drawer-body"),
    h("p.lead", t("memory.lead")),
    factList(memory),
    sessions.length > 0 && [h("h3", t("memory.conversations")), sessionList(sessions, currentId, pick)],
  );
  fill(
    byId("drawer-buttons"),
    h("button.button.plain", { onclick: guarded(save) }, icon("download"), t("memory.export")),
    h("button.button.danger", { onclick: guarded(erase) }, t("memory.erase")),
  );
  drawer.showModal();
}
