// What staff can do to a ticket, an action or a case. `work` turns a call into a button's handler.

import { post, put, route } from "./api.js";
import { actionCard, caseCard, isOpen } from "./cards.js";
import { badge, h } from "./dom.js";
import { money } from "./format.js";
import { once } from "./staff-calls.js";
import { ask, field, textField } from "./staff-dialog.js";
import { awaitsAddress } from "./staff-rows.js";
import { named, t } from "./words.js";

const CALLING_OFF = ["withdrawn", "rejected"];
const LONGEST_PROMISE = 500;

export const mayWork = ({ status, holder }, me) =>
  status !== "resolved" && (me.role === "shop" || !holder || holder === me.id);

/** Each step has a place of its own, which is empty once it is taken, so a second click hits nothing. */
export function ticketButtons(ticket, me, work) {
  const { id, status, holder } = ticket;
  const step = (verb, style, body) => {
    const onclick = work(() => post(route`tickets/${id}/${verb}`, body));
    return h(`button.button.${style}.${verb}`, { onclick }, t(`staff.${verb}`));
  };
  if (status === "resolved") return step("reopen", "plain");
  if (!mayWork(ticket, me)) return step("take", "plain", { holder });
  return [
    status === "claimed" && step("release", "plain"),
    step("resolve", "plain"),
    status === "waiting" && step("claim", "primary"),
  ];
}

/** A card with its buttons. Beside what the customer sees, an action may hold its `approval` and its `payout`. */
export const matterWork = (matter, work, ...more) => (matter.stage ? caseWork : actionWork)(matter, work, more);

const button = (style, text, onclick) => h(`button.button.${style}`, { onclick }, text);
const link = (text, onclick) => h("button.link", { onclick }, text);
const buttonRow = (style, buttons) => buttons.some(Boolean) && h(`div.${style}`, buttons);

function remarks(action, note) {
  const badges = [
    action?.approval && badge(named("approval", action.approval), "warn"),
    action?.never_came && action.approval !== "never_came" && badge(t("approval.never_came")),
    action?.payout && badge(t(action.payout.unrecorded ? "staff.unrecorded" : "staff.to_pay"), "warn"),
    action?.paid_at && badge(t("staff.paid"), "good"),
  ];
  return [
    action?.approval && action.items.length > 0 && ["refund", "exchange"].includes(action.kind) &&
      h("p.lead", t(action.needs_return ? "staff.with_return" : "staff.without_return")),
    action?.outcome && h("p.said", h("small", t("staff.task_outcome")), action.outcome),
    note && h("p.said", h("small", t("staff.last_said")), note),
    buttonRow("notes", badges),
  ];
}

function actionWork(action, work, more) {
  const reject = () =>
    ask(
      { title: t("staff.reject_question"), fields: textField("reason", t("staff.reason")), action: t("staff.reject"), tone: "danger" },
      (values) => post(route`actions/${action.id}/reject`, values),
    );
  const waits = action.status === "needs_approval";
  const buttons = [
    waits && button("plain", t("staff.reject"), work(reject)),
    waits && button("primary", t("staff.approve"), work(() => post(route`actions/${action.id}/approve`))),
    payButton(action, work),
  ];
  return actionCard(action, remarks(action, action.staff_note), buttonRow("buttons", buttons), buttonRow("links", more));
}

function payButton(action, work) {
  if (!action?.payout) return null;
  const title = t("staff.paid_question", { amount: money(action.amount, action.currency) });
  const pay = () =>
    ask({ title, lead: t("staff.paid_means"), action: t("staff.mark_paid") }, () =>
      post(route`actions/${action.id}/paid?strict=true`),
    );
  return button("primary", t("staff.mark_paid"), work(pay));
}

function caseWork(matter, work, more) {
  const { action, next_stages: stages } = matter;
  // Paying a refund settles its return, so one button does for both.
  const settlesByPaying = action?.payout && action.kind === "refund";
  const onward = stages.filter((stage) => !CALLING_OFF.includes(stage) && !settlesByPaying);
  const move = (stage, style) => button(style, named("move", stage), work(() => askToMove(matter, stage)));
  const needsAddress = awaitsAddress(matter);
  const buttons = [
    stages.filter((stage) => CALLING_OFF.includes(stage)).map((stage) => move(stage, "plain")),
    onward.map((stage) => move(stage, stage === onward.at(-1) && !needsAddress ? "primary" : "plain")),
    needsAddress && button("primary", t("staff.give_address"), work(() => askForAddress(matter))),
    payButton(action, work),
  ];
  const links = [
    matter.kind === "promise" && isOpen(matter) && link(t("staff.correct_promise"), work(() => askForPromise(matter))),
    matter.can_undo && link(t("staff.undo", { stage: named("stage", matter.stage) }), work(() => askToUndo(matter))),
    ...more,
  ];
  const { waiting_for, ...details } = matter.details;
  return caseCard(
    { ...matter, details },
    needsAddress && h("p.trouble", t("staff.address_wanted")),
    remarks(action, matter.staff_note),
    buttonRow("buttons", buttons.flat()),
    buttonRow("links", links),
  );
}

function askToMove(matter, stage) {
  const endsReturn = matter.kind === "return" && [...CALLING_OFF, "settled"].includes(stage);
  const question = {
    title: named("move", stage),
    lead: endsReturn ? t(`staff.${stage}_question`) : t("staff.told_at_once"),
    fields: textField("note", t(stage === "rejected" ? "staff.reason" : "staff.note")),
    action: named("move", stage),
    tone: CALLING_OFF.includes(stage) ? "danger" : "primary",
  };
  return ask(question, ({ note }) => post(route`cases/${matter.id}/stage?strict=true`, { stage, note }));
}

function askToUndo({ id, stage }) {
  const title = t("staff.undo", { stage: named("stage", stage) });
  return ask({ title, lead: t("staff.undo_means"), action: t("staff.undo_confirm") }, () => post(route`cases/${id}/undo`, { stage }));
}

function askForAddress({ id }) {
  const fields = textField("text", t("staff.address_label"), { needed: true });
  return ask({ title: t("staff.give_address"), fields, action: t("common.send") }, (values) =>
    once(post, route`cases/${id}/reply`, values),
  );
}

function askForPromise({ id, note, due_at }) {
  const due = new Date(due_at);
  const local = new Date(due - due.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
  const fields = [
    textField("text", t("staff.promise_text"), { value: note, needed: true, longest: LONGEST_PROMISE }),
    field(t("staff.promise_due"), h("input", { name: "due", type: "datetime-local", value: local, max: "8999-12-31T23:59", "aria-required": true })),
  ];
  const question = { title: t("staff.correct_promise"), lead: t("staff.told_at_once"), fields, action: t("common.save") };
  return ask(question, ({ text, due }) => put(route`cases/${id}/promise`, { text, due_at: new Date(due).toISOString() }));
}
