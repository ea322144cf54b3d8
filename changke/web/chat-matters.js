// The strip over the conversation that shows what is still under way: open cases, and actions that wait.

import { get, route } from "./api.js";
import { actionBadge, actionCard, actionName, caseBadge, caseCard, caseName, isOpen, withActions } from "./cards.js";
import { byId, h, show, showEach } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

export const NO_MATTERS = { actions: [], cases: [] };

export async function readMatters(userId) {
  const [actions, cases] = await Promise.all([get(route`users/${userId}/actions`), get(route`users/${userId}/cases`)]);
  return {
    actions: actions.filter(({ status }) => status === "needs_approval" || status === "sending"),
    cases: withActions(cases.filter(isOpen), actions),
  };
}

export function drawMatters({ actions, cases }) {
  const matters = [...cases, ...actions].reverse();
  byId("matters").hidden = matters.length === 0;
  show(byId("matters-summary"), matters.length > 0 && { newest: matters[0], others: matters.length - 1 }, summary);
  showEach(byId("matters-list"), matters, (matter) => (matter.stage ? caseCard(matter) : actionCard(matter)));
}

function summary({ newest, others }) {
  const name = newest.stage ? caseName(newest) : actionName(newest);
  return [
    icon("box"),
    h("span.matter-name", h("strong", name), " ", newest.order_id),
    newest.stage ? caseBadge(newest) : actionBadge(newest),
    others > 0 && h("small", t("chat.more_matters", { count: others })),
  ];
}
