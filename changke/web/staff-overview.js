// How the shop's service is doing, and what its knowledge base lacks.

import { download } from "./api.js";
import { h, saveFile } from "./dom.js";
import { guarded } from "./feedback.js";
import { moment, number } from "./format.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

const PERIODS = [1, 7, 30];
const EXPORTS = [["actions", "xlsx"], ["actions", "csv"], ["cases", "xlsx"], ["cases", "csv"]];
const NO_FIGURE = "—";

export function overview({ days, conversations, settled_without_staff: settled, ratings, tokens, unanswered }, on) {
  const period = (count) =>
    h("button.chip", { "aria-pressed": count === days, onclick: () => on.changeDays(count) }, t(`period.${count}`));
  const question = ({ text, at, session_id }) =>
    h("button.row", { onclick: guarded(() => on.openSession(session_id)) }, h("span", text), h("small", moment(at)));
  const share = conversations ? number(settled, { style: "percent" }) : NO_FIGURE;
  const mean = ratings.count ? `${number(ratings.mean, { maximumFractionDigits: 1 })} / 5` : NO_FIGURE;
  return h(
    "div.overview",
    h("header", h("h2", t("view.overview")), h("div.notes", PERIODS.map(period))),
    h(
      "div.figures",
      figure("conversations", number(conversations)),
      figure("settled", share, t("overview.settled_means")),
      figure("rating", mean, t("overview.ratings", { count: number(ratings.count) })),
      figure("tokens", number(tokens)),
    ),
    h(
      "section",
      h("h3", t("overview.unanswered")),
      h("p.lead", t("overview.unanswered_more")),
      unanswered.length ? h("div.rows", unanswered.map(question)) : h("p.empty", t("overview.all_answered")),
    ),
    h("section", h("h3", t("overview.exports")), h("div.notes", EXPORTS.map(exportButton))),
  );
}

const figure = (name, value, note) => h("p.figure-card", t(`overview.${name}`), h("strong", value), h("small", note));

function exportButton([table, format]) {
  const file = `${table}.${format}`;
  const onclick = guarded(async () => saveFile(await download(`exports/${file}`), file));
  return h("button.button.plain", { onclick }, icon("download"), `${t(`overview.${table}`)} .${format}`);
}
