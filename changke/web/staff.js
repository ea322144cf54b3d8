// The staff console.

import { get, route } from "./api.js";
import { onLanguageChange, setUpAppearance, suggestLanguage } from "./appearance.js";
import { byId, show } from "./dom.js";
import { guarded, openGate, startPage } from "./feedback.js";
import { initial } from "./format.js";
import { Poll, SLOW_MS } from "./poll.js";
import { Desk } from "./staff-desk.js";
import { overview } from "./staff-overview.js";
import { drawQueue, readQueues } from "./staff-queues.js";
import { signIn, signOut } from "./staff-sign-in.js";
import { t } from "./words.js";

const QUEUES_MS = 3000;

const page = document.body.dataset;
let config = null;
let desk = null;
let queues = { tickets: [], approvals: [], cases: [] };
let figures = null;
let days = 7;

// The tab's title counts what is waiting, which matters most while staff are looking elsewhere.
const queuePoll = new Poll(refreshQueues, () => (document.hidden ? SLOW_MS : QUEUES_MS), { whileHidden: true });
const overviewPoll = new Poll(refreshOverview, () => SLOW_MS);

async function refreshQueues() {
  if (page.stage !== "open") return;
  queues = await readQueues();
  draw();
}

async function refreshOverview() {
  if (page.stage !== "open" || page.view !== "overview") return;
  const asked = days;
  figures = { ...(await get(route`overview?days=${asked}`)), days: asked };
  draw();
}

function draw() {
  const waiting = queues.tickets.filter(({ status }) => status === "waiting").length + queues.approvals.length;
  document.title = `${waiting ? `(${waiting}) ` : ""}${t("staff.title")}`;
  byId("shop").textContent = config?.shop ?? "";
  byId("mark").textContent = initial(config?.shop || t("staff.title"));
  if (!desk) return;
  for (const button of byId("views").children) {
    button.setAttribute("aria-current", button.value === page.view);
    if (queues[button.value]) button.querySelector("b").textContent = queues[button.value].length || "";
  }
  if (page.view === "overview") show(byId("overview"), figures, (shown) => overview(shown, overviewHandlers));
  else drawQueue(page.view, queues[page.view], desk.subject, (subject) => desk.open(subject));
  desk.draw();
}

function changeView(view) {
  page.view = view;
  desk.close();
  overviewPoll.now();
}

const overviewHandlers = {
  changeDays(wanted) {
    days = wanted;
    overviewPoll.now();
  },
  async openSession(sessionId) {
    const { user_id } = await get(route`sessions/${sessionId}`);
    page.view = "tickets";
    desk.open({ userId: user_id, sessionId });
  },
};

async function lookUp(event) {
  const userId = event.target.querySelector("input").value.trim();
  if (!userId) return;
  const [latest] = await get(route`users/${userId}/sessions?limit=1`);
  desk.open({ userId, sessionId: latest?.session_id ?? null });
}

setUpAppearance();
onLanguageChange(draw);
for (const button of byId("views").children) button.addEventListener("click", () => changeView(button.value));
byId("look-up").addEventListener("submit", guarded(lookUp));
byId("sign-out").addEventListener("click", signOut);
await startPage(async () => {
  config = await get("config");
  suggestLanguage(config.language);
  const me = await signIn();
  byId("me").textContent = me.role === "staff" ? me.id : "";
  byId("sign-out").hidden = !config.auth;
  queues = await readQueues();
  desk = new Desk(me, { onDraw: draw, onWork: () => queuePoll.now() });
  openGate();
  draw();
  queuePoll.now();
});
