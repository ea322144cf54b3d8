// What the agent told staff when it handed over. Its facts and recent messages are shown live instead.

import { actionBadge, actionName, caseBadge, caseName, hasAmount } from "./cards.js";
import { fields, h } from "./dom.js";
import { moment, money } from "./format.js";
import { topicName } from "./inspector-turn.js";
import { named, t } from "./words.js";

export function briefing(notes, onOpen) {
  const title = h("h3", t("briefing.title"));
  if (Object.keys(notes).length === 0) return [title, h("p.empty", t("briefing.erased"))];
  const { message, language, order, task, proposal, pins = [], cases = [], summary, earlier } = notes;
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
        [t("briefing.task"), task && [topicName(task.topic), task.said?.map((text) => h("q", text))]],
        [t("briefing.proposal"), proposal && proposalLine(proposal)],
        [t("briefing.cases"), cases.length && cases.map((matter) => h("p", caseName(matter), " ", caseBadge(matter)))],
        ...otherPins.map(({ kind, value }) => [named("pin", kind), value]),
        [t("inspector.summary"), summary],
        [t("briefing.language"), language && named("language", language)],
      ),
      earlier && beginning(earlier, onOpen),
    ),
  ];
}

const beginning = ({ session_id, at, summary, recent }, onOpen) =>
  h(
    "div.beginning",
    h("header", h("strong", t("briefing.earlier", { at: moment(at) })), h("button.link", { onclick: () => onOpen(session_id) }, t("answers.read"))),
    summary && h("p", summary),
    fields(...recent.map(({ role, text }) => [t(`speaker.${role}`), text])),
  );

const trouble = ({ kind, order_id, detail }) =>
  h("p.trouble", h("strong", [actionName({ kind }), order_id].filter(Boolean).join(" · ")), detail);

const orderLine = ({ order_id, status, items }) =>
  [order_id, ...items.map(({ title }) => title), named("order_status", status)].join(" · ");

// A handoff lapses the proposal that the briefing quotes.
const proposalLine = (action) => [
  `${actionName(action)} ${hasAmount(action) ? money(action.amount, action.currency) : ""} `,
  actionBadge({ status: "lapsed" }),
];
