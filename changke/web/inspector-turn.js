// The story of one turn: the nodes that it went through, what its message was read as, and what was planned.

import { inWords, readable } from "./cards.js";
import { badge, h } from "./dom.js";
import { factName, personName } from "./facts.js";
import { number } from "./format.js";
import { named, t } from "./words.js";

// The graph from left to right. Nodes in one column are alternatives.
const COLUMNS = [
  ["load_profile"],
  ["compress_history"],
  ["route_intent"],
  ["answer", "prepare_action", "settle_action", "human_handoff"],
  ["writeback"],
  ["refund_confirm"],
];
// The fields of a plan that are steps, in the order in which the nodes take them.
const STEPS = ["facts", "leave_queue", "silent", "close_proposal", "report", "handoff", "settle", "questions", "estimates", "advance", "reminds"];
// Slots that only group other slots.
const GROUPS = ["shopping", "body", "need"];

/** A request for staff is named as its case is, and a shop's own task by its own name. */
export const topicName = (topic) => readable(named("subject", named("topic", topic)));

const flags = (record, ...names) => names.filter((name) => record[name]).map((name) => t(`slot.${name}`));

// How each field's value, or each member of its list, is put into words.
const VALUES = {
  about: personName,
  aspects: (aspect) => named("aspect", aspect),
  fact_keys: factName,
  facts: ({ key, value }) => `${factName(key)} ${value}`,
  guesses: topicName,
  mode: (mode) => named("mode", mode),
  not_found: (given) => named("not_found", given),
  picks: ({ line, quantity, skus, ...more }) =>
    [line, quantity && `×${quantity}`, skus && `→ ${skus.join(" / ")}`, ...flags(more, "unavailable")].filter(Boolean).join(" "),
  reason: ({ text, ...more }) => [text, ...flags(more, "faulty", "spoiled", "missing")].join(" · "),
  remembered: (needs) => Object.keys(needs).map((label) => factName(label.split("@")[0])).join(", "),
  sort: (order) => named("aspect", order),
  subject: topicName,
  when: (when) => named("when", when),
};

export function lastTurn({ path, reading, plan, calls, paused }) {
  const node = (name) => {
    const state = name === "refund_confirm" && paused ? "paused" : path.includes(name) ? "ran" : "idle";
    return h(`span.node.${state}`, { title: `${named("node", name)} · ${t(`inspector.${state}`)}` }, name);
  };
  const graph = h("ol.graph", COLUMNS.map((names) => h("li", names.map(node))));
  if (path.length === 0) return graph;
  const { by, commands = [] } = reading ?? {};
  const notes = [
    by && badge(t("inspector.read_by", { reader: named("reader", by) }), "accent"),
    paused && badge(t("inspector.paused"), "warn"),
    calls?.length ? calls.map(modelCall) : badge(t("inspector.no_calls")),
  ];
  const steps = STEPS.flatMap((name) => (plan?.[name] ? stepLines(name, plan[name]) : []));
  return [graph, h("p.notes", notes), h("div.story", list("commands", commands.map(commandLine)), list("plan", steps))];
}

const list = (name, lines) => lines.length > 0 && h("div", h("h4", t(`inspector.${name}`)), h(`ol.${name}`, lines));

const line = (verb, object, slots = {}) =>
  h("li", h("b", verb), object && h("strong", object), Object.entries(slots).map(slot));

function slot([name, value]) {
  if (GROUPS.includes(name)) return Object.entries(value).map(slot);
  if (value === true) return h("span", named("slot", name));
  return h("span", h("small", named("slot", name)), [value].flat().map(VALUES[name] ?? inWords).join(", "));
}

function commandLine({ type, task, about, kind, cause, slots, ...more }) {
  const object = cause ? named("cause", cause) : topicName(task ?? about ?? kind ?? "");
  // Postgres keeps JSON's keys in an order of its own.
  const first = slots?.order_id && { order_id: slots.order_id };
  return line(named("command", type), object, { ...first, ...slots, ...more });
}

function stepLines(name, value) {
  const verb = t(`step.${name}`);
  if (name === "questions" || name === "estimates") {
    return value.map(({ topic, order_id }) => line(verb, topicName(topic), order_id && { order_id }));
  }
  const objects = {
    facts: () => value.map(({ key }) => factName(key)).join(", "),
    handoff: () => named("cause", value),
  };
  return line(verb, objects[name]?.());
}

function modelCall({ purpose, model, tokens, ms, fallback }) {
  const text = `${named("purpose", purpose)} · ${model} · ${number(tokens)} tokens · ${number(ms)} ms`;
  return fallback ? badge(`${text} · ${t("inspector.fell_back", { cause: fallback })}`, "bad") : badge(text, "info");
}
