// What the agent told staff when it handed over. Its facts and recent messages are shown live instead.

import { actionBadge, caseBadge, caseName } from "./cards.js";
import { fields, h } from "./dom.js";
import { money } from "./format.js";
import { named, t } from "./words.js";

export function briefing(notes) {
  const title = h("h3", t("briefing.title"));
  if (Object.keys(notes).length === 0) return [title, h("p.empty", t("briefing.erased"))];
  const { message, language, order, task, proposal, pins = [], cases = [], summary } = notes;
  const problems = Object.entries(notes).filter(([key]) => key.startsWith("problem:"));
  const otherPins = pins.filter(({ value }) => value !== order?.order_id);
  return [
    title,
    h(
      "div.briefing",
      message && h("blockquote", message),
      problems.map(([, problem]) => trouble(problem)),
      fields(
        [t("card.order"), order && orderLine(order)],
        [t("briefing.task"), task && [named("topic", task.topic), task.said.map((text) => h("q", text))]],
        [t("briefing.proposal"), proposal && proposalLine(proposal)],
        [t("briefing.cases"), cases.length && cases.map((matter) => h("p", caseName(matter), " ", caseBadge(matter)))],
        ...otherPins.map(({ kind, value }) => [named("pin", kind), value]),
        [t("inspector.summary"), summary],
        [t("briefing.language"), language && named("language", language)],
      ),
    ),
  ];
}

const trouble = ({ kind, order_id, detail }) =>
  h("p.trouble", h("strong", `${named("action", kind)} · ${order_id}`), detail);

const orderLine = ({ order_id, status, items }) =>
  [order_id, ...items.map(({ title }) => title), named("order_status", status)].join(" · ");

// A handoff lapses the proposal that the briefing quotes.
const proposalLine = ({ kind, amount, currency }) => [
  `${named("action", kind)} ${money(amount, currency)} `,
  actionBadge({ status: "lapsed" }),
];
