// Orders, products, actions, cases and earlier conversations, as both pages draw them.

import { badge, fields, h } from "./dom.js";
import { day, moment, money, variant } from "./format.js";
import { icon } from "./icons.js";
import { photoStrip } from "./photos.js";
import { named, t } from "./words.js";

const RETURN_STAGES = ["awaiting_parcel", "in_transit", "received", "settled"];
const TONES = {
  delivered: "good",
  done: "good",
  settled: "good",
  shipped: "info",
  in_transit: "info",
  received: "info",
  sending: "info",
  open: "info",
  proposed: "warn",
  needs_approval: "warn",
  awaiting_parcel: "warn",
  rejected: "bad",
  failed: "bad",
};

const status = (group, value) => badge(named(group, value), TONES[value]);

export const isOpen = ({ stage }) => !["settled", "withdrawn", "rejected"].includes(stage);

/** A return shows the goods and the amount of the action that opened it. */
export const withActions = (cases, actions) =>
  cases.map((matter) => ({ ...matter, action: actions.find(({ id }) => id === matter.action_id) }));

export function caseName({ kind, subject, action }) {
  if (action) return named("action", action.kind);
  return subject ? named("subject", subject) : named("case", kind);
}

export const caseBadge = ({ overdue, stage }) => (overdue ? badge(t("card.overdue"), "bad") : status("stage", stage));

export const actionBadge = (action) => status("action_status", action.status);

const card = (kind, title, state, ...body) => h(`article.card.${kind}`, h("header", h("h3", title), state), body);

function goods(items) {
  const line = ({ title, sku, options, quantity, new_sku, new_options }) => {
    const swap = new_sku && ` → ${variant(new_options) || new_sku}`;
    return h("li", h("span", title ?? sku, " ", h("small", variant(options), swap)), h("small", `×${quantity}`));
  };
  return items.length > 0 && h("ul.goods", items.map(line));
}

/** A shop's own task has no order, and moves no money. */
export const hasAmount = ({ kind, order_id }) => Boolean(order_id) && kind !== "change_address";

export const readable = (name) => name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());

export const actionName = ({ kind }) => readable(named("action", kind));

/** Any JSON value as words, so that no term of a proposal is left out, not even a 0 or a no. */
export function inWords(value) {
  if (typeof value === "boolean") return t(value ? "card.yes" : "card.no");
  if (Array.isArray(value)) return value.map(inWords).join(", ");
  if (value?.constructor !== Object) return String(value ?? "");
  return Object.entries(value).map(([name, part]) => `${name}: ${inWords(part)}`).join("; ");
}

const detailFields = (details) =>
  Object.entries(details ?? {}).map(([name, value]) => [readable(named("fact", name)), inWords(value)]);

function total(action) {
  if (!hasAmount(action)) return null;
  const { kind, amount, currency } = action;
  const isSwap = kind === "exchange" || kind === "change_items";
  const label = amount < 0 ? "amount_due" : isSwap && Number(amount) === 0 ? "difference" : "amount_back";
  return h("p.total", t(`card.${label}`), h("strong", money(Math.abs(amount), currency)));
}

export function actionCard(action, ...below) {
  return card(
    "action",
    actionName(action),
    actionBadge(action),
    goods(action.items ?? []),
    fields(
      [t("card.order"), action.order_id],
      [t("card.reason"), action.reason],
      [t("card.new_address"), action.address],
      [t("card.new_recipient"), action.recipient],
      [t("card.new_phone"), action.phone],
      ...detailFields(action.details),
    ),
    photoStrip(action.attachments),
    total(action),
    below,
  );
}

export function caseCard(matter, ...below) {
  return card(
    "case",
    caseName(matter),
    caseBadge(matter),
    matter.kind === "return" && RETURN_STAGES.includes(matter.stage) && steps(matter.stage),
    matter.action && goods(matter.action.items),
    matter.note && h("blockquote", matter.note),
    fields(
      [t("card.order"), matter.order_id],
      [t("card.reason"), matter.action?.reason],
      [t("card.tracking"), matter.tracking_number],
      ...detailFields(matter.details),
      [t("card.due"), isOpen(matter) && matter.due_at && moment(matter.due_at)],
    ),
    photoStrip(matter.attachments),
    matter.action && total(matter.action),
    below,
  );
}

function steps(stage) {
  const reached = RETURN_STAGES.indexOf(stage);
  const step = (name, index) =>
    h(index <= reached ? "li.reached" : "li", { "aria-current": index === reached }, named("stage", name));
  return h("ol.steps", RETURN_STAGES.map(step));
}

export function orderCard(order) {
  const events = order.tracking ?? [];
  const dated = events.filter((event) => event.at).sort((a, b) => new Date(a.at) - new Date(b.at));
  const latest = dated.at(-1) ?? events.at(-1);
  return card(
    "order",
    order.order_id,
    status("order_status", order.status),
    goods(order.items),
    fields(
      [t("card.placed"), order.placed_at && day(order.placed_at)],
      [t("card.paid"), order.paid && money(order.paid, order.currency)],
      [t("card.tracking"), [order.carrier, order.tracking_number].filter(Boolean).join(" ")],
      [t("card.latest"), latest && [latest.text, " ", latest.at && h("small", moment(latest.at))]],
      [t("card.address"), order.address],
    ),
  );
}

export const productCards = (products) =>
  products?.length > 0 && h("div.products", { role: "group", "aria-label": t("chat.products") }, products.map(productCard));

function productCard({ title, price, currency, url }) {
  const about = [h("span", { dir: "auto" }, title), price != null && h("strong", money(price, currency))];
  if (!/^https?:\/\//i.test(url)) return h("div.product", about);
  return h("a.product", { href: url, target: "_blank", rel: "noopener noreferrer" }, about, icon("outside"));
}

export function sessionList(sessions, currentId, onPick) {
  const row = ({ session_id: id, updated_at }) =>
    h("button.row", { "aria-current": id === currentId, onclick: () => onPick(id) }, icon("chat"), moment(updated_at));
  return h("div.rows", sessions.map(row));
}
