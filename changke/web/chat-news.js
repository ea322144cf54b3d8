// What staff and the shop have written that the customer has not seen, in any of their conversations.

import { get, post, route } from "./api.js";
import { byId, h, show } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

export const NO_NEWS = { messages: [], with_staff: false };

export const readNews = (userId) => get(route`users/${userId}/unread`);

/** Tells the service which of the news the transcript now shows, and returns the rest. */
export async function markSeen(news, { sessionId, messages }) {
  // Not by id, since staff's reply may have been put in two conversations.
  const isShown = (unread) => messages.some(({ text, at }) => text === unread.text && at === unread.at);
  if (news.messages.some(isShown)) await post(route`sessions/${sessionId}/seen`, { through: messages.at(-1).id });
  return { ...news, messages: news.messages.filter((unread) => !isShown(unread)) };
}

export const newsElsewhere = ({ messages }, sessionId) => messages.findLast((unread) => unread.session_id !== sessionId);

export function drawNews(message, onOpen) {
  show(byId("elsewhere"), message, ({ session_id, text }) =>
    h(
      "p.queue.with_staff",
      icon("headset"),
      h("span", h("strong", t("chat.elsewhere")), h("q", { dir: "auto" }, text)),
      h("button.link", { onclick: () => onOpen(session_id) }, t("chat.go_there")),
    ),
  );
}
