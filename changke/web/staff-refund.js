// Starting a refund on a customer's behalf: first the goods, and then a yes to the amount that they come to.

import { post } from "./api.js";
import { actionCard } from "./cards.js";
import { badge, h } from "./dom.js";
import { money, variant } from "./format.js";
import { once } from "./staff-calls.js";
import { ask, field, textField } from "./staff-dialog.js";
import { named, t } from "./words.js";

export const canRefund = ({ status }) => ["paid", "shipped", "delivered"].includes(status);

export async function startRefund({ order_id, status }) {
  const whole = await post("refunds/quote", { order_id });
  const isCancellation = whole.kind === "cancel_order";
  const fields = [
    !isCancellation && whole.items.map(unitsField),
    status === "delivered" && returnField(whole.needs_return),
    textField("reason", t("card.reason"), { rows: 2 }),
  ];
  const lead = t(isCancellation ? "refund.cancels" : "refund.lead");
  let wish, quote;
  await ask({ title: t("refund.title", { order: order_id }), lead, fields, action: t("refund.next") }, async (values) => {
    const units = whole.items.map(({ line }, index) => [line, Number(values[`units${index}`])]).filter(([, count]) => count);
    wish = {
      order_id,
      units: isCancellation ? null : Object.fromEntries(units),
      needs_return: "needs_return" in values,
      reason: values.reason.trim() || null,
    };
    quote = await post("refunds/quote", wish);
  });
  if (quote) await confirm(wish, quote);
}

function unitsField({ title, options, quantity }, index) {
  const input = h("input", { name: `units${index}`, type: "number", min: 0, max: quantity, value: quantity });
  return h("div.units", field(`${title} ${variant(options)}`.trim(), input));
}

const returnField = (needed) =>
  h("label.tick", h("input", { name: "needs_return", type: "checkbox", checked: needed ? "" : null }), t("refund.needs_return"));

function confirm(wish, quote) {
  const { amount, currency, approval, needs_return } = quote;
  const card = actionCard(
    { ...quote, order_id: wish.order_id, reason: wish.reason, status: "proposed" },
    quote.kind === "refund" && h("p.lead", t(needs_return ? "staff.with_return" : "staff.without_return")),
    approval && h("div.notes", badge(named("approval", approval), "warn")),
  );
  const action = t("refund.confirm", { amount: money(amount, currency) });
  return ask({ title: t("refund.question"), lead: t("staff.told_at_once"), fields: card, action }, () =>
    once(post, "refunds", { ...wish, amount }),
  );
}
