// The three queues. The service orders them: by priority, then by waiting or due time.

import { get } from "./api.js";
import { caseBadge, caseName } from "./cards.js";
import { badge, byId, h, showEach } from "./dom.js";
import { moment, money, since } from "./format.js";
import { named, t } from "./words.js";

const PRIORITY_TONES = ["plain", "warn", "bad", "bad"];

export async function readQueues() {
  const paths = ["tickets?status=open", "actions?status=needs_approval", "cases"];
  const [tickets, approvals, cases] = await Promise.all(paths.map(get));
  return { tickets, approvals, cases };
}

export const causeBadge = ({ cause, priority }) => badge(named("cause", cause), PRIORITY_TONES[priority]);

export function ticketBadge({ status, holder }) {
  if (status === "claimed" && holder) return badge(t("staff.held_by", { holder }), "good");
  return badge(named("ticket", status), { waiting: "info", claimed: "good" }[status]);
}

const ROWS = {
  tickets: (ticket) => ({
    title: ticket.briefing.facts?.name ?? ticket.user_id,
    text: ticket.briefing.message ?? Object.values(ticket.briefing).find((entry) => entry?.detail)?.detail,
    badges: [causeBadge(ticket), ticketBadge(ticket)],
  }),
  approvals: (action) => ({
    title: [named("action", action.kind), Number(action.amount) !== 0 && ` ${money(action.amount, action.currency)}`],
    text: `${action.user_id} · ${action.order_id}`,
    badges: action.approval && badge(named("approval", action.approval), "warn"),
  }),
  cases: (matter) => ({
    title: caseName(matter),
    text: [matter.user_id, matter.order_id, matter.note].filter(Boolean).join(" · "),
    badges: [
      caseBadge(matter),
      matter.priority > 0 && badge(t("staff.chased", { count: matter.priority + 1 }), "warn"),
      matter.due_at && h("small", t("staff.due", { at: moment(matter.due_at) })),
    ],
  }),
};

export function drawQueue(view, items, subject, onOpen) {
  byId("queue-empty").hidden = items.length > 0;
  showEach(byId("queue"), items, (item) => {
    const { title, text, badges } = ROWS[view](item);
    const onclick = () => onOpen({ userId: item.user_id, sessionId: item.session_id, itemId: item.id });
    return h(
      "button.queue-row",
      { value: item.id, onclick },
      h("span.queue-title", h("strong", title), since(item.created_at)),
      text && h("span.queue-text", text),
      h("span.notes", badges),
    );
  });
  for (const row of byId("queue").children) row.setAttribute("aria-current", row.value === subject?.itemId);
}
