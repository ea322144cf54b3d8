// The memory inspector: the last turn's path, and the four things that the agent keeps apart.

import { actionName, hasAmount } from "./cards.js";
import { badge, fields, h, show } from "./dom.js";
import { factList } from "./facts.js";
import { moment, money, number } from "./format.js";
import { lastTurn, topicName } from "./inspector-turn.js";
import { named, t } from "./words.js";

const LAYERS = ["context", "session", "state", "memory"];
const MOST_TURNS_DRAWN = 24;

export class Inspector {
  #bodies = {};

  constructor(container) {
    const layers = LAYERS.map((name) => this.#section(name, `section.layer.${name}`));
    container.append(this.#section("path", "section.turn"), h("div.layers", layers));
  }

  /** `inspection` is the reply of GET /sessions/{id}/inspection. Before the first turn it holds only the facts. */
  draw({ path, reading, plan, calls, state, session, pins, prompt, facts = [], history = [] }) {
    const sections = {
      path: [{ path: path ?? [], reading, plan, calls, paused: Boolean(state?.pending_action) }, lastTurn],
      context: [{ prompt, calls }, context],
      session: [{ session, pins, summary: state?.summary }, conversation],
      state: [{ state }, taskState],
      memory: [{ facts, history }, factList],
    };
    for (const [name, [data, draw]] of Object.entries(sections)) {
      const { heading, body } = this.#bodies[name];
      show(heading, name, title);
      show(body, data, draw);
    }
  }

  #section(name, selector) {
    const [heading, body] = [h("header"), h("div.layer-body")];
    this.#bodies[name] = { heading, body };
    return h(selector, heading, body);
  }
}

function title(name) {
  const lives = name !== "path" && h("span.lifetime", t(`lifetime.${name}`));
  return [h("h3", t(`layer.${name}`)), lives, h("p", t(`meaning.${name}`))];
}

const notYet = () => h("p.empty", t("inspector.not_yet"));

function context({ prompt, calls }) {
  if (!prompt) return notYet();
  const figures = { budget: number(prompt.budget), window: number(prompt.window) };
  const sent = ({ purpose, prompt: report }) => [
    h("h4", t("inspector.sent", { purpose: named("purpose", purpose), tokens: number(report.total) })),
    budgetBar(report),
  ];
  return [
    h("p.figure", h("strong", number(prompt.total)), t("inspector.budget", figures)),
    budgetBar(prompt),
    h("div.parts", prompt.parts.filter((part) => part.tokens || part.dropped).map(promptPart)),
    calls.map(sent),
  ];
}

function budgetBar({ parts, budget }) {
  const segment = ({ name, tokens }) => {
    const bar = h(`i.part-${name}`, { title: `${named("part", name)} ${number(tokens)}` });
    bar.style.width = `${(100 * tokens) / budget}%`;
    return bar;
  };
  return h("div.budget", { "aria-hidden": "true" }, parts.filter(({ tokens }) => tokens > 0).map(segment));
}

function promptPart({ name, tokens, dropped, cut, text }) {
  const trimmed = dropped + cut > 0 && badge(t("inspector.trimmed", { count: dropped + cut }), "warn");
  const line = h("summary", h(`i.swatch.part-${name}`), h("span", named("part", name)), trimmed, h("b", number(tokens)));
  return h("details", line, h("pre", text));
}

function conversation({ session, pins, summary }) {
  if (!session?.turns) return notYet();
  const { turns, summarised_through: summarised } = session;
  const drawn = Array.from({ length: Math.min(turns, MOST_TURNS_DRAWN) }, (_, back) => turns - back).reverse();
  const pin = ({ kind, value }) => h("li", h("small", named("pin", kind)), value);
  return [
    h("p.figure", h("strong", number(turns)), t("inspector.turns", { summarised, whole: turns - summarised })),
    h("ol.turns", { "aria-hidden": "true" }, drawn.map((n) => h(n <= summarised ? "li.summarised" : "li", String(n)))),
    h("h4", t("inspector.pins")),
    pins.length ? h("ul.pins", pins.map(pin)) : h("p.empty", t("inspector.no_pins")),
    summary && [h("h4", t("inspector.summary")), h("p.summary", summary)],
    h("small", t("inspector.saved", { at: moment(session.updated_at) })),
  ];
}

function taskState({ state }) {
  if (!state) return notYet();
  const { pending_action: action, task } = state;
  const amount = action && hasAmount(action) && ` · ${money(action.amount, action.currency)}`;
  const values = {
    user_id: state.user_id,
    selected_order: state.selected_order,
    task: task && topicName(task.topic),
    awaiting: state.awaiting && named("awaiting", state.awaiting),
    pending_action: action && [actionName(action), amount],
    summary: state.summary && t("inspector.characters", { count: state.summary.length }),
  };
  return fields(...Object.entries(values).map(([key, value]) => [key, value || h("span.unset", "—")]));
}
