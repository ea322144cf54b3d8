// How the shop's service is doing. Each figure opens the conversations that it counts.

import { download } from "./api.js";
import { h, saveFile } from "./dom.js";
import { number } from "./format.js";
import { icon } from "./icons.js";
import { reported } from "./staff-calls.js";
import { t } from "./words.js";

const PERIODS = [1, 7, 30];
const OUTCOMES = ["resolved", "staff", "unresolved"];
const NO_FIGURE = "—";

export function overview({ days, conversations, outcomes, ratings, tokens }, on) {
  const period = (count) =>
    h("button.chip", { "aria-pressed": count === days, onclick: () => on.changeDays(count) }, t(`period.${count}`));
  const figure = (filter, name, value, note) =>
    h(`button.figure-card.${filter}`, { onclick: () => on.openConversations({ filter, days }) }, name, h("strong", value), h("small", note));
  const share = (name) => {
    const percent = conversations ? number(outcomes[name] / conversations, { style: "percent" }) : NO_FIGURE;
    return figure(name, t(`outcome.${name}`), percent, t(`overview.${name}_means`, { count: number(outcomes[name]) }));
  };
  const mean = ratings.count ? `${number(ratings.mean, { maximumFractionDigits: 1 })} / 5` : NO_FIGURE;
  return h(
    "div.sheet",
    h("header", h("h2", t("view.overview")), h("div.notes", PERIODS.map(period))),
    h("div.figures", OUTCOMES.map(share)),
    h(
      "div.figures",
      figure("all", t("overview.conversations"), number(conversations)),
      figure("rated", t("overview.rating"), mean, t("overview.ratings", { count: number(ratings.count) })),
      figure("all", t("overview.tokens"), number(tokens)),
    ),
    h("section", h("h3", t("overview.exports")), h("div.notes", ["payouts", "actions", "cases"].map(sheetButtons))),
  );
}

export const sheetButtons = (table) =>
  ["xlsx", "csv"].map((format) => {
    const file = `${table}.${format}`;
    const onclick = reported(async () => saveFile(await download(`exports/${file}`), file));
    return h("button.chip.download", { onclick }, icon("download"), `${t(`overview.${table}`)} .${format}`);
  });
