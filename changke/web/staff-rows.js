// One line of each list: what it shows, and what it opens at the desk.

import { actionName, caseBadge, caseName } from "./cards.js";
import { badge, h } from "./dom.js";
import { moment, money, since } from "./format.js";
import { named, t } from "./words.js";

const PRIORITY_TONES = ["plain", "warn", "bad", "bad"];
const OUTCOME_TONES = { resolved: "good", staff: "info", unresolved: "warn" };

export const causeBadge = ({ cause, priority }) => badge(named("cause", cause), PRIORITY_TONES[priority]);

export function ticketBadge({ status, holder }) {
  if (status === "claimed" && holder) return badge(t("staff.held_by", { holder }), "good");
  return badge(named("ticket", status), { waiting: "info", claimed: "good" }[status]);
}

export const awaitsAddress = (matter) => matter.stage === "awaiting_parcel" && Boolean(matter.details?.waiting_for);

const parts = (...texts) => texts.filter(Boolean).join(" · ");
const photoBadge = ({ attachments }) => attachments?.length > 0 && badge(t("staff.photos", { count: attachments.length }));
const withAmount = (action) => [actionName(action), Number(action.amount) !== 0 && ` ${money(action.amount, action.currency)}`];

const ROWS = {
  tickets: (ticket) => ({
    title: ticket.briefing.facts?.name ?? ticket.user_id,
    text: ticket.briefing.message ?? Object.values(ticket.briefing).find((entry) => entry?.detail)?.detail,
    badges: [ticket.unread && badge(t("staff.unread"), "unread"), causeBadge(ticket), ticketBadge(ticket)],
  }),
  approvals: (action) => ({
    title: withAmount(action),
    text: parts(action.user_id, action.order_id),
    badges: [action.approval && badge(named("approval", action.approval), "warn"), photoBadge(action)],
  }),
  cases: (matter) => ({
    title: caseName(matter),
    text: parts(matter.user_id, matter.order_id, matter.note),
    badges: [
      awaitsAddress(matter) ? badge(t("staff.needs_address"), "bad") : caseBadge(matter),
      matter.priority > 0 && badge(t("staff.chased", { count: matter.priority + 1 }), "warn"),
      photoBadge(matter),
      matter.due_at && h("small", t("staff.due", { at: moment(matter.due_at) })),
    ],
  }),
  payouts: (payout) => ({
    title: withAmount(payout),
    text: parts(payout.user_id, payout.order_id),
    badges: payout.unrecorded && badge(t("staff.unrecorded"), "warn"),
  }),
  conversations: ({ name, user_id, opening, outcome, rating }) => ({
    title: name ?? user_id,
    text: opening,
    badges: [
      badge(named("outcome", outcome ?? "imported"), OUTCOME_TONES[outcome]),
      rating && badge(t("chat.stars", { count: rating })),
    ],
  }),
  customers: ({ name, user_id }) => ({ title: name ?? user_id, text: name && user_id }),
};

/** `{userId, sessionId, itemId}`, where the item is a ticket, an action or a case. */
export function subjectOf(kind, item) {
  const itemId = kind === "payouts" ? item.action_id : item.id;
  return { userId: item.user_id, sessionId: item.session_id, itemId };
}

export const keyOf = ({ userId, sessionId, itemId }) => itemId ?? sessionId ?? userId;

export function row(kind, item, onOpen) {
  const { title, text, badges } = ROWS[kind](item);
  const subject = subjectOf(kind, item);
  const at = item.created_at ?? item.updated_at;
  return h(
    "button.queue-row",
    { value: keyOf(subject), onclick: () => onOpen(subject) },
    h("span.queue-title", h("strong", title), at && since(at)),
    text && h("span.queue-text", text),
    badges && h("span.notes", badges),
  );
}
