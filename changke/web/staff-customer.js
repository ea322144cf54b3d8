// All that is known of a customer, so that staff never ask twice either.

import { get, put, route } from "./api.js";
import { orderCard, sessionList, withActions } from "./cards.js";
import { byId, h, show } from "./dom.js";
import { factList, factName } from "./facts.js";
import { icon } from "./icons.js";
import { matterWork } from "./staff-work.js";
import { t } from "./words.js";

const LISTED = 20;
const NEVER_AGREED = ["proposed", "declined", "lapsed"];

export const NO_RECORDS = { memory: { facts: [], history: [] }, orders: [], actions: [], cases: [], sessions: [] };

export async function readCustomer(userId) {
  const paths = ["memory", `orders?limit=${LISTED}`, "actions", "cases", `sessions?limit=${LISTED}`];
  const read = (path) => get(route`users/${userId}/` + path);
  const [memory, orders, actions, cases, sessions] = await Promise.all(paths.map(read));
  return { memory, orders, actions, cases: withActions(cases, actions), sessions };
}

export function drawCustomer({ userId, sessionId, itemId }, records, work, onOpen) {
  const { memory, orders, actions, cases, sessions } = records;
  const section = (name, content) => [h("h3", t(`customer.${name}`)), content];
  const returned = new Set(cases.map(({ action_id }) => action_id));
  const agreed = actions.filter(({ id, status }) => !NEVER_AGREED.includes(status) && !returned.has(id));
  const matters = [...agreed, ...cases].filter(({ id }) => id !== itemId).reverse();

  // Not while a fact is being corrected: the customer's next message would wipe out what was typed.
  if (byId("facts").querySelector("form")?.dataset.user !== userId) {
    show(byId("facts"), { userId, memory }, () => section("facts", factList(memory, corrector(userId, work))));
  }
  show(byId("orders"), orders.length > 0 && orders, () => section("orders", orders.map(orderCard)));
  show(byId("history"), matters.length > 0 && matters, () =>
    section("matters", matters.map((matter) => matterWork(matter, work))),
  );
  show(byId("sessions"), sessions.length > 1 && { sessions, sessionId }, () =>
    section("sessions", sessionList(sessions, sessionId, onOpen)),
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
