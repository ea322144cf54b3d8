// All that is known of a customer, so that staff never ask twice either.

import { get, put, route } from "./api.js";
import { orderCard, sessionList, withActions } from "./cards.js";
import { byId, h, show } from "./dom.js";
import { factList, factName } from "./facts.js";
import { icon } from "./icons.js";
import { canRefund, startRefund } from "./staff-refund.js";
import { matterWork } from "./staff-work.js";
import { t } from "./words.js";

const LISTED = 20;
const ALL = 100_000;
const NEVER_AGREED = ["proposed", "declined", "lapsed"];

export const NO_RECORDS = { memory: { facts: [], history: [] }, orders: [], actions: [], cases: [], sessions: [] };

export async function readCustomer(userId) {
  const own = ["memory", `orders?limit=${LISTED}`, `actions?limit=${ALL}`, `cases?limit=${ALL}`, `sessions?limit=${LISTED}`];
  const paths = [...own.map((path) => route`users/${userId}/` + path), route`actions?user_id=${userId}`, route`payouts?user_id=${userId}`];
  const [memory, orders, agreed, cases, sessions, approvals, payouts] = await Promise.all(paths.map((path) => get(path)));
  const actions = agreed.map((action) => ({
    ...action,
    ...approvals.find(({ id }) => id === action.id),
    payout: payouts.find(({ action_id }) => action_id === action.id),
  }));
  return { memory, orders, actions, cases: withActions(cases, actions), sessions };
}

/** The case or action of this id. An action that has a return is worked on as that case. */
export const matterWith = ({ actions, cases }, id) =>
  id && (cases.find((matter) => matter.id === id || matter.action_id === id) ?? actions.find((action) => action.id === id));

/** `reopen` changes a part of what the desk has open. */
export function drawCustomer({ userId, sessionId, itemId }, records, work, reopen) {
  const { memory, orders, actions, cases, sessions } = records;
  const section = (name, content) => [h("h3", t(`customer.${name}`)), content];
  const returned = new Set(cases.map(({ action_id }) => action_id));
  const agreed = actions.filter(({ id, status }) => !NEVER_AGREED.includes(status) && !returned.has(id));
  const matters = [...agreed, ...cases].filter((matter) => matter !== matterWith(records, itemId)).reverse();
  const withRefund = (order) => {
    const card = orderCard(order);
    const onclick = work(() => startRefund(order));
    if (canRefund(order)) card.append(h("div.links", h("button.link", { onclick }, t("refund.start"))));
    return card;
  };
  const writeOn = ({ id, stage }) => stage && h("button.link", { onclick: () => reopen({ itemId: id }) }, t("staff.write"));

  // Not while a fact is being corrected: the customer's next message would wipe out what was typed.
  if (byId("facts").querySelector("form")?.dataset.user !== userId) {
    show(byId("facts"), { userId, memory }, () => section("facts", factList(memory, corrector(userId, work))));
  }
  show(byId("orders"), orders.length > 0 && orders, () => section("orders", orders.map(withRefund)));
  show(byId("history"), matters.length > 0 && matters, () =>
    section("matters", matters.map((matter) => matterWork(matter, work, writeOn(matter)))),
  );
  show(byId("sessions"), sessions.length > 1 && { sessions, sessionId }, () =>
    section("sessions", sessionList(sessions, sessionId, (other) => reopen({ sessionId: other }))),
  );
}

const corrector = (userId, work) => (fact, row) => {
  const label = t("customer.correct", { name: factName(fact.key) });
  const onclick = () => {
    if (row.querySelector("form")) return;
    const input = h("input", { value: fact.value, "aria-label": factName(fact.key) });
    const onsubmit = work(async () => {
      await put(route`users/${userId}/memory/${fact.about ? `${fact.key}@${fact.about}` : fact.key}`, { value: input.value });
      form.remove();
    });
    const form = h(
      "form.correction",
      { onsubmit, "data-user": userId },
      input,
      h("button.button.plain", { onclick: () => form.remove() }, t("common.cancel")),
      h("button.button.primary", { type: "submit" }, t("common.save")),
    );
    row.append(form);
    input.select();
  };
  return h("button.icon-button", { "aria-label": label, title: label, onclick }, icon("edit"));
};
