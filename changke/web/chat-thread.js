// Draws the conversation, and under it whatever the customer can answer with a button.

import { bubble, withTimes } from "./bubbles.js";
import { actionCard } from "./cards.js";
import { byId, h, show, showEach } from "./dom.js";
import { explain, guarded } from "./feedback.js";
import { icon } from "./icons.js";
import { t, wordIn } from "./words.js";

const DOUBLE_TAP_MS = 700;

/** Replies come so fast that the second half of a double tap could land on the next button: a yes, or a rating. */
export function ignoreSecondTaps() {
  const rest = (event) => {
    if (event.detail > 1) return event.stopPropagation();
    if (!event.target.closest("button")) return;
    // A touch screen often reports the second tap as a first, so for a moment nothing can be pressed.
    document.body.classList.add("resting");
    setTimeout(() => document.body.classList.remove("resting"), DOUBLE_TAP_MS);
  };
  for (const id of ["prompt", "suggestions"]) byId(id).addEventListener("click", rest, { capture: true });
}

/** `on` holds what the buttons do: send, retry, takeBack, rate and leaveQueue. */
export function drawThread(conversation, on) {
  const { transcript, unlisted, outgoing, reply } = conversation;
  const choices = outgoing ? [] : (reply?.choices ?? []);
  const listed = withTimes(transcript.messages);
  if (choices.length && unlisted.length === 0) listed.push(withoutList(listed.pop(), choices));
  const passing = unlisted.map((message) => withoutList(message, choices));

  byId("welcome").hidden = !conversation.isBlank;
  byId("earlier").hidden = !transcript.hasEarlier;
  showEach(byId("messages"), listed, bubble);
  showEach(byId("passing"), [...passing, ...onItsWay(conversation)], (message) =>
    bubble(message, message.problem && failure(message.problem, on)),
  );
  show(byId("prompt"), outgoing ? null : promptFor(conversation, choices), (prompt) => PROMPTS[prompt.kind](prompt, on));
  show(byId("queue"), queueState(conversation), (state) => queueNotice(state, on));
}

function onItsWay({ outgoing, session }) {
  if (!outgoing) return [];
  const { message: text, attachments } = outgoing.body;
  const question = { role: "user", text, attachments, problem: outgoing.error && explain(outgoing.error) };
  const expectsAnswer = !outgoing.error && (outgoing.streamed || !session?.handoff);
  return expectsAnswer ? [question, { role: "assistant", text: outgoing.streamed }] : [question];
}

// The reply lists the choices too, for channels that have no cards.
function withoutList(message, choices) {
  if (message.role !== "assistant") return message;
  const isChoice = (line) => /^\d+\. /.test(line) && choices.some(({ title }) => line.includes(title));
  return { ...message, text: message.text.split("\n").filter((line) => !isChoice(line)).join("\n") };
}

const failure = (problem, on) =>
  h(
    "p.failure",
    { role: "alert" },
    problem,
    h("button.link", { onclick: on.retry }, t("common.retry")),
    h("button.link", { onclick: on.takeBack }, t("chat.take_back")),
  );

function promptFor({ proposal, reply, session, justRated, language, transcript }, choices) {
  if (choices.length) return { kind: "choices", choices };
  if (proposal) return { kind: "proposal", proposal, language };
  if (reply?.awaiting === "confirmation" && !reply.pending_action) return { kind: "question", language };
  if (justRated) return { kind: "thanks" };
  const lastAsked = transcript.messages.findLast(({ role }) => role === "user");
  const staffAreDone = session?.resolved_at && lastAsked && new Date(lastAsked.at) <= new Date(session.resolved_at);
  return (reply?.finished || staffAreDone) && session && !session.rating ? { kind: "rating" } : null;
}

const PROMPTS = {
  choices: ({ choices }, on) => h("div.choices", choices.map((choice, index) => choiceCard(choice, index, on))),
  proposal: ({ proposal, language }, on) => actionCard(proposal, decision(language, on, proposal.id)),
  question: ({ language }, on) => decision(language, on),
  rating: (_, on) => h("div.rating", h("p", t("chat.rate")), h("div.stars", [1, 2, 3, 4, 5].map((n) => star(n, on)))),
  thanks: () => h("p.rating", { role: "status" }, t("chat.rated")),
};

function choiceCard({ message, title, detail }, index, on) {
  const onclick = () => on.send(message);
  if (!detail) return h("button.chip", { onclick }, title);
  const about = h("span", h("strong", title), h("small", detail), h("small", message));
  return h("button.choice", { onclick }, h("span.choice-number", String(index + 1)), about);
}

function decision(language, on, actionId) {
  const button = (style, name) => {
    const onclick = () => on.send(wordIn(language, `say.${name}`), { action_id: actionId });
    return h(`button.button.${style}`, { onclick }, t(`chat.${name}`));
  };
  return h("div.buttons.decision", button("plain", "decline"), button("primary", "confirm"));
}

const star = (count, on) =>
  h("button", { "aria-label": t("chat.stars", { count }), onclick: guarded(() => on.rate(count)) }, icon("star"));

function queueState({ isWithStaff, session }) {
  if (!isWithStaff) return null;
  if (session.ticket_status === "claimed") return session.handoff ? "with_staff" : null;
  return session.handoff ? "waiting" : "queued";
}

function queueNotice(state, on) {
  const leave = state === "waiting" && h("button.link", { onclick: guarded(on.leaveQueue) }, t("queue.leave"));
  return h(`p.queue.${state}`, icon(state === "with_staff" ? "headset" : "clock"), h("span", t(`queue.${state}`)), leave);
}
