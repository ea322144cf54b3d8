// "What we remember about you": facts and earlier conversations, to read, take away or erase.

import { download, get, remove, route } from "./api.js";
import { caseName, isOpen, sessionList } from "./cards.js";
import { isStillHere } from "./chat-sign-in.js";
import { byId, fill, h, saveFile, show } from "./dom.js";
import { factList } from "./facts.js";
import { confirmed, guarded, toast } from "./feedback.js";
import { icon } from "./icons.js";
import { FAST_MS, Poll } from "./poll.js";
import { t } from "./words.js";

const SESSIONS_LISTED = 10;

const drawer = byId("drawer");
let refresh = null;
// A turn may end, here or in another tab, while the drawer is open.
const poll = new Poll(() => drawer.open && refresh(), () => 2 * FAST_MS);

export async function openDrawer(userId, transcript, { onPick, onErased }) {
  const pick = (sessionId) => {
    drawer.close();
    onPick(sessionId);
  };
  refresh = async () => {
    const [memory, sessions] = await Promise.all([
      get(route`users/${userId}/memory`),
      get(route`users/${userId}/sessions?limit=${SESSIONS_LISTED}`),
    ]);
    show(byId("drawer-body"), [memory, sessions, transcript.sessionId], () => [
      h("p.lead", t("memory.lead")),
      factList(memory),
      sessions.length > 0 && [h("h3", t("memory.conversations")), sessionList(sessions, transcript.sessionId, pick)],
    ]);
  };
  const save = async () => saveFile(await download(route`users/${userId}/export`), "my-data.json");
  const erase = async () => {
    if (!(await confirmed(await erasureQuestion(userId), t("memory.erase_confirm")))) return;
    await remove(route`users/${userId}/memory`);
    drawer.close();
    onErased();
    toast(t("memory.erased"));
  };
  if (!(await isStillHere())) return;
  await refresh();
  fill(
    byId("drawer-buttons"),
    h("button.button.plain", { onclick: guarded(save) }, icon("download"), t("memory.export")),
    h("button.button.danger", { onclick: guarded(erase) }, t("memory.erase")),
  );
  drawer.showModal();
  poll.now();
}

/** Staff could not act on a request or a promise once its words are gone, so erasure withdraws it. */
async function erasureQuestion(userId) {
  const cases = await get(route`users/${userId}/cases`);
  const ending = cases.filter((matter) => isOpen(matter) && ["request", "promise"].includes(matter.kind));
  const names = ending.map((matter) => [caseName(matter), matter.order_id].filter(Boolean).join(" ")).join(", ");
  return [t("memory.erase_question"), names && h("strong.consequence", t("memory.erase_withdraws", { names }))];
}
