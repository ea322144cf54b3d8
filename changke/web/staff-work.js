// What staff can do to a ticket, an action or a case. `work` turns a call into a button's handler.

import { post, route } from "./api.js";
import { actionCard, caseCard } from "./cards.js";
import { h } from "./dom.js";
import { confirmed } from "./feedback.js";
import { named, t } from "./words.js";

// As NEXT_STAGES in memory/business/cases.py, which is what the service enforces.
const NEXT_STAGES = {
  open: ["withdrawn", "settled"],
  awaiting_parcel: ["withdrawn", "in_transit", "received"],
  in_transit: ["withdrawn", "received"],
  received: ["withdrawn", "rejected", "settled"],
};

export const mayWork = ({ status, holder }, me) =>
  status !== "resolved" && (me.role === "shop" || !holder || holder === me.id);

export function ticketButtons(ticket, me, work) {
  if (!mayWork(ticket, me)) return null;
  const button = (style, verb) =>
    h(`button.button.${style}`, { onclick: work(() => post(route`tickets/${ticket.id}/${verb}`)) }, t(`staff.${verb}`));
  return [button("plain", "resolve"), ticket.status === "waiting" && button("primary", "claim")];
}

export const matterWork = (matter, work) => (matter.stage ? caseWork : actionWork)(matter, work);

function actionWork(action, work) {
  if (action.status !== "needs_approval") return actionCard(action);
  const decide = (verb) => post(route`actions/${action.id}/${verb}`);
  const reject = async () => (await confirmed(t("staff.reject_question"), t("staff.reject"))) && decide("reject");
  const buttons = [
    h("button.button.plain", { onclick: work(reject) }, t("staff.reject")),
    h("button.button.primary", { onclick: work(() => decide("approve")) }, t("staff.approve")),
  ];
  return actionCard(action, h("div.buttons", buttons));
}

function caseWork(matter, work) {
  const stages = NEXT_STAGES[matter.stage] ?? [];
  const button = (stage) => {
    // Either ends a return for good, and a settled one tells the customer that the money was sent.
    const endsReturn = matter.kind === "return" && !NEXT_STAGES[stage];
    const move = async () => {
      if (endsReturn && !(await confirmed(t(`staff.${stage}_question`), named("move", stage), "primary"))) return;
      await post(route`cases/${matter.id}/stage`, { stage });
    };
    const style = stage === stages.at(-1) ? "primary" : "plain";
    return h(`button.button.${style}`, { onclick: work(move) }, named("move", stage));
  };
  return caseCard(matter, stages.length > 0 && h("div.buttons", stages.map(button)));
}
