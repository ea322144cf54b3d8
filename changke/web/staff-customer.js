// All that is known of a customer, so that staff never ask twice either.

import { get, put, route } from "./api.js";
import { orderCard } from "./cards.js";
import { byId, h, show } from "./dom.js";
import { factList, factName } from "./facts.js";
import { moment } from "./format.js";
import { icon } from "./icons.js";
import { actionWork, caseWork } from "./staff-work.js";
import { t } from "./words.js";

const LISTED = 20;
const NEVER_AGREED = ["proposed", "declined", "lapsed"];

export const NO_RECORDS = { memory: { facts: [], history: [] }, orders: [], actions: [], cases: [], sessions: [] };

export async function readCustomer(userId) {
  const paths = ["memory", `orders?limit=${LISTED}`, "actions", "cases", `sessions?limit=${LISTED}`];
  const [memory, orders, actions, cases, sessions] = await Promise.all(paths.map((path) => get(route`users/${userId}/` + path)));
  return { memory, orders, actions, cases, sessions };
}

export function drawCustomer({ userId, sessionId, itemId }, { memory, orders, actions, cases, sessions }, work, onOpen) {
  const section = (name, content) => [h("h3", t(`customer.${name}`)), content];
  const agreed = actions.filter(({ status }) => !NEVER_AGREED.includes(status));
  const matters = [...agreed, ...cases].filter(({ id }) => id !== itemId).reverse();
  const sessionRow = ({ session_id, updated_at }) =>
    h(
      "button.row",
      { "aria-current": session_id === sessionId, onclick: () => onOpen(session_id) },
      icon("chat"),
      moment(updated_at),
    );

  // Not while a fact is being corrected: the customer's next message would wipe out what was typed.
  if (byId("facts").querySelector("form")?.dataset.user !== userId) {
    show(byId("facts"), { userId, memory }, () => section("facts", factList(memory, corrector(userId, work))));
  }
  show(byId("orders"), orders.length > 0 && orders, () => section("orders", orders.map(orderCard)));
  show(byId("history"), matters.length > 0 && matters, () =>
    section("matters", matters.map((matter) => (matter.stage ? caseWork : actionWork)(matter, work))),
  );
  show(byId("sessions"), sessions.length > 1 && { sessions, sessionId }, () =>
    section("sessions", h("div.rows", sessions.map(sessionRow))),
  );
}

const corrector = (userId, work) => (fact, row) => {
  const label = t("customer.correct", { name: factName(fact.key) });
  const onclick = () => {
    if (row.querySelector("form")) return;
    const input = h("input", { value: fact.value, required: "", "aria-label": factName(fact.key) });
    const onsubmit = work(async () => {
      await put(route`users/${userId}/memory/${fact.key}`, { value: input.value });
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
