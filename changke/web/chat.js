// The chat page.

import { get, route } from "./api.js";
import { onLanguageChange, setUpAppearance, suggestLanguage } from "./appearance.js";
import { followTheEnd } from "./bubbles.js";
import { Conversation } from "./chat-conversation.js";
import { Demo } from "./chat-demo.js";
import { openDrawer } from "./chat-drawer.js";
import { isEmbedded, tellShopPage } from "./chat-frame.js";
import { drawMatters, NO_MATTERS, readMatters } from "./chat-matters.js";
import { forgetId, isGuest, signIn } from "./chat-sign-in.js";
import { drawThread } from "./chat-thread.js";
import { Composer } from "./composer.js";
import { byId } from "./dom.js";
import { guarded, openGate, startPage } from "./feedback.js";
import { initial } from "./format.js";
import { FAST_MS, Poll, SLOW_MS } from "./poll.js";
import { t } from "./words.js";

let config = null;
let demo = null;
let conversation = null;
let matters = NO_MATTERS;

const toTheEnd = followTheEnd(byId("thread"));
const composer = new Composer(byId("composer"), (text) => send(text) && (composer.text = ""));
const isExpectingNews = () => conversation?.isWithStaff || matters.actions.length > 0;
const thread = new Poll(refreshThread, () => (isExpectingNews() ? FAST_MS : SLOW_MS));
const surroundings = new Poll(refreshSurroundings, () => (matters.actions.length ? SLOW_MS / 3 : 2 * SLOW_MS));

const on = {
  send,
  retry: () => conversation.deliver().then(() => thread.now()),
  takeBack,
  rate: (rating) => conversation.rate(rating).then(() => thread.now()),
  leaveQueue: () => conversation.leaveQueue().then(() => thread.now()),
  play: (customer) => guarded(() => play(customer))(),
};

function send(text, actionId) {
  const sending = conversation.send(text, actionId);
  if (!sending) return false;
  toTheEnd();
  composer.focus();
  sending.then(() => thread.now());
  return true;
}

function takeBack() {
  composer.text = [conversation.takeBack(), composer.text].filter(Boolean).join("\n");
  composer.focus();
  thread.now();
}

async function refreshThread() {
  if (document.body.dataset.stage !== "open") return;
  const { transcript } = conversation;
  const before = transcript.messages.at(-1)?.id;
  const fresh = await conversation.refresh();
  if (transcript.messages.at(-1)?.id !== before) surroundings.now();
  if (before && fresh.some(({ role }) => role !== "user")) tellShopPage("news");
}

async function refreshSurroundings() {
  if (document.body.dataset.stage !== "open") return;
  const asked = conversation;
  const wasExpecting = isExpectingNews();
  const [open, inspection] = await Promise.all([readMatters(asked.userId), demo?.read(asked)]);
  if (asked !== conversation) return;
  matters = open;
  demo?.take(inspection);
  draw();
  if (!wasExpecting && isExpectingNews()) thread.now();
}

function draw() {
  const shop = config?.shop || t("chat.title");
  document.title = byId("shop").textContent = shop;
  for (const mark of document.querySelectorAll(".shop-mark")) mark.textContent = initial(shop);
  if (!conversation) return;
  byId("presence").textContent = t(isGuest(conversation.userId) ? "chat.as_guest" : "chat.presence");
  byId("send").disabled = Boolean(conversation.outgoing);
  drawThread(conversation, on);
  drawMatters(matters);
  demo?.draw(conversation, on);
}

async function openConversation(userId, sessionId) {
  const next = new Conversation(userId, sessionId, draw);
  await next.refresh();
  if (userId !== conversation?.userId) matters = NO_MATTERS;
  conversation = next;
  openGate();
  draw();
  toTheEnd();
  composer.focus();
  thread.now();
  surroundings.now();
}

async function carryOn(userId) {
  const [latest] = await get(route`users/${userId}/sessions?limit=1`);
  await openConversation(userId, latest?.session_id ?? null);
}

function play(customer) {
  suggestLanguage(customer.language);
  return carryOn(customer.user_id);
}

function listen() {
  const click = (id, work) => byId(id).addEventListener("click", guarded(work));
  const switchTo = (sessionId) => guarded(() => openConversation(conversation.userId, sessionId))();
  click("new", () => switchTo(null));
  click("remembered", () => openDrawer(conversation.userId, conversation.transcript.sessionId, switchTo));
  click("close-drawer", () => byId("drawer").close());
  click("close", () => tellShopPage("close"));
  click("change-customer", forgetId);
  click("earlier", () => {
    conversation.transcript.reachFurtherBack();
    return thread.now();
  });
  // Replies come so fast that the second half of a double click could land on the next button, which may be a yes.
  byId("prompt").addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
  onLanguageChange(draw);
}

setUpAppearance();
listen();
byId("close").hidden = !isEmbedded;
await startPage(async () => {
  config = await get("config");
  suggestLanguage(config.language);
  const { customers } = config;
  if (config.demo && !isEmbedded) demo = new Demo(customers);
  if (customers.length) return play(demo?.lastPlayed ?? customers[0]);
  byId("change-customer").hidden = config.auth;
  const userId = await signIn(config);
  if (userId) await carryOn(userId);
});
