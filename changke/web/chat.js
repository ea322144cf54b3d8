// The chat page.

import { get, route } from "./api.js";
import { onLanguageChange, setUpAppearance, suggestLanguage } from "./appearance.js";
import { followTheEnd } from "./bubbles.js";
import { Conversation } from "./chat-conversation.js";
import { Demo } from "./chat-demo.js";
import { loadDraft, saveDraft } from "./chat-draft.js";
import { openDrawer } from "./chat-drawer.js";
import { isEmbedded, isShown, restart, tellShopPage, untilShownChanges } from "./chat-frame.js";
import { drawMatters, NO_MATTERS, readMatters } from "./chat-matters.js";
import { drawNews, markSeen, newsElsewhere, NO_NEWS, readNews } from "./chat-news.js";
import { forgetId, isGuest, signIn } from "./chat-sign-in.js";
import { drawThread, ignoreSecondTaps } from "./chat-thread.js";
import { Tray } from "./chat-tray.js";
import { isBeingRead, keepVeiled } from "./chat-veil.js";
import { Composer } from "./composer.js";
import { byId } from "./dom.js";
import { guarded, openGate, startPage } from "./feedback.js";
import { initial } from "./format.js";
import { FAST_MS, Poll, SLOW_MS } from "./poll.js";
import { addWords, t } from "./words.js";

let config = null;
let demo = null;
let conversation = null;
let matters = NO_MATTERS;
let news = NO_NEWS;
let answeredUnseen = false;

const toTheEnd = followTheEnd(byId("thread"));
const tray = new Tray(() => conversation.userId, keepDraft);
const composer = new Composer(byId("composer"), () => sendOnce(), () => !tray.isEmpty);
const sendOnce = guarded(sendDraft);
const isOpen = () => document.body.dataset.stage === "open";
const isExpectingNews = () => conversation?.isWithStaff || matters.actions.length > 0;
const thread = new Poll(refreshThread, () => (isExpectingNews() ? FAST_MS : SLOW_MS));
const surroundings = new Poll(refreshSurroundings, () => (matters.actions.length ? SLOW_MS / 3 : 2 * SLOW_MS));
const inbox = new Poll(refreshNews, () => (news.with_staff ? 2 * FAST_MS : SLOW_MS));

const on = {
  send,
  retry: () => conversation.deliver().then(afterTurn),
  takeBack,
  rate: (rating) => conversation.rate(rating).then(() => thread.now()),
  leaveQueue: () => conversation.leaveQueue().then(() => thread.now()),
  play: (customer) => guarded(() => play(customer))(),
};

function send(message, more) {
  const sending = conversation.send(message, more);
  if (!sending) return false;
  toTheEnd();
  composer.focus();
  sending.then(afterTurn);
  return true;
}

async function sendDraft() {
  if (!tray.isEmpty && !(await tray.uploaded())) return;
  const [text, attachments] = [composer.text.trim(), tray.ids];
  if ((text || attachments.length) && send(text, { attachments })) setDraft("", []);
}

function afterTurn() {
  answeredUnseen = !isBeingRead();
  thread.now();
  inbox.now();
}

function takeBack() {
  const { message, attachments = [] } = conversation.takeBack();
  setDraft([message, composer.text].filter(Boolean).join("\n"), [...attachments, ...tray.ids]);
  composer.focus();
  thread.now();
}

function setDraft(text, photos) {
  composer.text = text;
  tray.ids = photos;
}

function keepDraft() {
  if (isOpen()) saveDraft(conversation.userId, { text: composer.text, photos: tray.ids, outgoing: conversation.outgoing });
}

async function refreshThread() {
  if (!isOpen() || !isShown) return;
  const { transcript } = conversation;
  const before = transcript.messages.at(-1)?.id;
  const fresh = await conversation.refresh();
  if (transcript.messages.at(-1)?.id !== before) surroundings.now();
  if (fresh.some(({ role, name }) => role === "staff" || name)) inbox.now();
}

async function refreshSurroundings() {
  if (!isOpen() || !isShown) return;
  const asked = conversation;
  const wasExpecting = isExpectingNews();
  const [open, inspection] = await Promise.all([readMatters(asked.userId), demo?.read(asked)]);
  if (asked !== conversation) return;
  matters = open;
  demo?.take(inspection);
  draw();
  if (!wasExpecting && isExpectingNews()) thread.now();
}

async function refreshNews() {
  if (!isOpen()) return;
  const asked = conversation;
  let unread = await readNews(asked.userId);
  if (isBeingRead() && unread.messages.length > 0) {
    await thread.now();
    unread = await markSeen(unread, asked.transcript);
  }
  if (asked !== conversation) return;
  news = unread;
  answeredUnseen &&= !isBeingRead();
  tellShopPage("news", { unread: news.messages.length + answeredUnseen, withStaff: news.with_staff });
  const elsewhere = newsElsewhere(news, asked.transcript.sessionId);
  // Nobody is moved out of a conversation that they have begun.
  if (elsewhere && asked.isBlank && !composer.text && tray.isEmpty) await openConversation(asked.userId, elsewhere.session_id);
  else draw();
}

function refreshAll() {
  composer.focus();
  for (const poll of [thread, surroundings, inbox]) poll.now();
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
  drawNews(newsElsewhere(news, conversation.transcript.sessionId), switchTo);
  tray.draw();
  demo?.draw(conversation, on);
  keepDraft();
}

async function openConversation(userId, sessionId) {
  const next = new Conversation(userId, sessionId, draw);
  await next.refresh();
  if (userId !== conversation?.userId) [matters, news] = [NO_MATTERS, NO_NEWS];
  conversation = next;
  openGate();
  draw();
  toTheEnd();
  refreshAll();
}

function switchTo(sessionId) {
  return guarded(() => openConversation(conversation.userId, sessionId))();
}

/** Opens the conversation with a message still to deliver, or else the one with news, or else the latest. */
async function carryOn(userId) {
  const { text, photos, outgoing } = loadDraft(userId);
  const [[latest], { messages }] = await Promise.all([get(route`users/${userId}/sessions?limit=1`), readNews(userId)]);
  await openConversation(userId, (outgoing?.body ?? messages.at(-1) ?? latest)?.session_id ?? null);
  setDraft(text, photos);
  if (outgoing) conversation.resume(outgoing)?.then(afterTurn);
}

function play(customer) {
  suggestLanguage(customer.language);
  return carryOn(customer.user_id);
}

function startAfresh() {
  setDraft("", []);
  switchTo(null);
}

function listen() {
  const click = (id, work) => byId(id).addEventListener("click", guarded(work));
  click("new", () => switchTo(null));
  click("remembered", () => openDrawer(conversation.userId, conversation.transcript, { onPick: switchTo, onErased: startAfresh }));
  click("close-drawer", () => byId("drawer").close());
  click("close", () => tellShopPage("close"));
  click("change-customer", forgetId);
  click("earlier", () => {
    conversation.transcript.reachFurtherBack();
    return thread.now();
  });
  byId("composer").addEventListener("input", keepDraft);
  ignoreSecondTaps();
  onLanguageChange(draw);
}

setUpAppearance();
listen();
if (isEmbedded) {
  document.body.classList.add("embedded");
  byId("close").hidden = false;
  tellShopPage("ready");
  await untilShownChanges();
}
await startPage(async () => {
  config = await get("config");
  suggestLanguage(config.language);
  const { customers } = config;
  if (config.demo && !isEmbedded) {
    await addWords("inspector-words");
    demo = new Demo(customers);
  }
  byId("change-customer").hidden = config.auth || customers.length > 0;
  const userId = customers.length ? null : await signIn(config);
  if (isEmbedded) keepVeiled(refreshAll);
  if (customers.length) await play(demo?.lastPlayed ?? customers[0]);
  else if (userId) await carryOn(userId);
}, restart);
