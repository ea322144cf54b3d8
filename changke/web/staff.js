// The staff console.

import { get, route } from "./api.js";
import { onLanguageChange, setUpAppearance, suggestLanguage } from "./appearance.js";
import { byId, show } from "./dom.js";
import { openGate, startPage } from "./feedback.js";
import { initial, number } from "./format.js";
import { Poll, SLOW_MS } from "./poll.js";
import { Answers } from "./staff-answers.js";
import { ignoreSecondClicks, reported } from "./staff-calls.js";
import { Desk } from "./staff-desk.js";
import { overview } from "./staff-overview.js";
import { isList, Queue } from "./staff-queues.js";
import { signIn, signOut } from "./staff-sign-in.js";
import { addWords, t } from "./words.js";

const QUEUES_MS = 3000;

const page = document.body.dataset;
const searchBox = byId("look-up").querySelector("input");
let config = null;
let desk = null;
let queue = null;
let counts = {};
let figures = null;
let days = 7;

// The tab's title counts what is waiting, which matters most while staff are looking elsewhere.
const queuePoll = new Poll(refreshQueues, () => (document.hidden ? SLOW_MS : QUEUES_MS), { whileHidden: true });
const sheetPoll = new Poll(refreshSheet, () => SLOW_MS);
const answers = new Answers({ onChange: () => sheetPoll.now(), openSession });

async function refreshQueues() {
  if (page.stage !== "open") return;
  [counts] = await Promise.all([get("queues"), isList(page.view) && queue.refresh()]);
  draw();
}

async function refreshSheet() {
  if (page.stage !== "open") return;
  const asked = days;
  if (page.view === "overview") figures = { ...(await get(route`overview?days=${asked}`)), days: asked };
  if (page.view === "answers") await answers.refresh();
  draw();
}

function draw() {
  const waiting = counts.tickets_waiting + counts.approvals;
  document.title = `${waiting ? `(${waiting}) ` : ""}${t("staff.title")}`;
  byId("shop").textContent = config?.shop ?? "";
  byId("mark").textContent = initial(config?.shop || t("staff.title"));
  if (!desk) return;
  for (const button of byId("views").children) {
    button.setAttribute("aria-current", button.value === page.view);
    if (button.value in counts) button.querySelector("b").textContent = counts[button.value] ? number(counts[button.value]) : "";
  }
  byId("work").hidden = !isList(page.view);
  for (const name of ["overview", "answers"]) byId(name).hidden = page.view !== name;
  if (page.view === "overview") show(byId("overview"), figures, (shown) => overview(shown, overviewHandlers));
  else if (page.view === "answers") answers.draw();
  else queue.draw(counts, desk.subject);
  desk.draw();
}

function changeView(view, narrowing = {}) {
  page.view = view;
  searchBox.value = narrowing.words ?? "";
  if (isList(view)) queue.choose(view, narrowing);
  desk.close();
  (isList(view) ? queuePoll : sheetPoll).now();
}

const overviewHandlers = {
  changeDays(wanted) {
    days = wanted;
    sheetPoll.now();
  },
  openConversations: (narrowing) => changeView("conversations", narrowing),
};

async function openSession(sessionId) {
  const { user_id } = await get(route`sessions/${sessionId}`);
  changeView("conversations");
  desk.open({ userId: user_id, sessionId });
}

/** A customer who was found by name or id opens on their latest conversation, if they have had one. */
async function open(subject) {
  if (subject.sessionId) return desk.open(subject);
  const [latest] = await get(route`users/${subject.userId}/sessions?limit=1`);
  desk.open({ ...subject, sessionId: latest?.session_id ?? null });
}

await Promise.all([addWords("staff-words"), addWords("inspector-words")]);
setUpAppearance();
onLanguageChange(draw);
ignoreSecondClicks();
for (const button of byId("views").children) button.addEventListener("click", () => changeView(button.value));
byId("look-up").addEventListener("submit", reported(() => changeView("conversations", { words: searchBox.value.trim() })));
byId("sign-out").addEventListener("click", signOut);
await startPage(async () => {
  config = await get("config");
  suggestLanguage(config.language);
  const me = await signIn();
  byId("me").textContent = me.role === "staff" ? me.id : "";
  byId("sign-out").hidden = !config.auth;
  const onChange = () => {
    draw();
    return queuePoll.now();
  };
  queue = new Queue(me, { onChange, onOpen: (subject) => reported(() => open(subject))() });
  desk = new Desk(me, { onDraw: draw, onWork: onChange });
  openGate();
  onChange();
});
