// The questions that nothing answered, most common first, and the answers that staff have taught.

import { get, post, put, remove, route } from "./api.js";
import { badge, byId, h, show } from "./dom.js";
import { moment, number } from "./format.js";
import { reasonFor, reported } from "./staff-calls.js";
import { ask, textField } from "./staff-dialog.js";
import { Pager } from "./staff-pager.js";
import { t } from "./words.js";

const PAGE = 20;
const LONGEST_QUESTION = 300;

export class Answers {
  #questions = new Pager(PAGE);
  #taught = new Pager(PAGE);
  #read = null;
  #hooks;

  constructor(hooks) {
    this.#hooks = hooks;
  }

  async refresh() {
    let total = 0;
    const readGroups = async (paging) => {
      const found = await get(`unanswered?${paging}`);
      total = found.total;
      return found.groups;
    };
    const pages = [this.#questions.read(readGroups), this.#taught.read((paging) => get(`answers?${paging}`))];
    const [questions, taught] = await Promise.all(pages);
    this.#read = { questions, taught, total };
  }

  draw() {
    const { onChange } = this.#hooks;
    show(byId("answers"), this.#read, ({ questions, taught, total }) =>
      h(
        "div.sheet",
        h("header", h("h2", t("view.answers")), this.#button("button.plain", t("answers.add"), () => teach({}))),
        section("unanswered", questions.items.map(this.#question), this.#questions.buttons(questions, total, onChange)),
        section("taught", taught.items.map(this.#answer), this.#taught.buttons(taught, null, onChange)),
      ),
    );
  }

  #question = ({ question, count, customers, wordings, last_at, session_id }) =>
    entry(
      [
        h("strong", { dir: "auto" }, question),
        wordings.filter((wording) => wording !== question).map((wording) => h("q", { dir: "auto" }, wording)),
        h(
          "span.notes",
          badge(t("answers.asked", { count: number(count) }), count > 1 ? "warn" : "plain"),
          h("small", t("answers.customers", { count: number(customers), at: moment(last_at) })),
        ),
      ],
      h("button.link", { onclick: reported(() => this.#hooks.openSession(session_id)) }, t("answers.read")),
      this.#button("button.primary", t("answers.teach"), () => teach({ question })),
    );

  #answer = (taught) =>
    entry(
      [
        h("strong", { dir: "auto" }, taught.question),
        h("p.taught", { dir: "auto" }, taught.answer),
        h("small", `${taught.author} · ${moment(taught.updated_at)}`),
      ],
      this.#button("link", t("answers.remove"), () => unteach(taught)),
      this.#button("button.plain", t("answers.edit"), () => teach(taught)),
    );

  #button(style, text, call) {
    return h(`button.${style}`, { onclick: reported(() => call().finally(this.#hooks.onChange)) }, text);
  }
}

const entry = (about, ...buttons) => h("li.entry", h("div.entry-text", about), h("div.entry-buttons", buttons));

const section = (name, entries, pager) =>
  h(
    `section.${name}-list`,
    h("h3", t(`answers.${name}`)),
    h("p.lead", t(`answers.${name}_${entries.length ? "lead" : "none"}`)),
    entries.length > 0 && h("ul", entries),
    pager,
  );

function teach({ id, question, answer }) {
  const fields = [
    textField("question", t("answers.question"), { value: question, needed: true, rows: 2, longest: LONGEST_QUESTION }),
    textField("answer", t("answers.answer"), { value: answer, needed: true, rows: 5 }),
  ];
  const explain = (error) => (error.status === 409 ? t("refusal.taught_already") : reasonFor(error));
  return ask({ title: t("answers.teach"), lead: t("answers.teach_means"), fields, action: t("common.save"), explain }, (values) =>
    id ? put(route`answers/${id}`, values) : post("answers", values),
  );
}

const unteach = ({ id, question }) =>
  ask({ title: t("answers.remove_question"), lead: question, action: t("answers.remove"), tone: "danger" }, () =>
    remove(route`answers/${id}`),
  );
