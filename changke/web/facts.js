// What is remembered of a customer: each fact with its evidence and its earlier values.

import { h } from "./dom.js";
import { day } from "./format.js";
import { named, t } from "./words.js";

// Keys such as `promise:ID` share the name of their first part.
export const factName = (key) => named("fact", key.split(":")[0]);

export const personName = (about) => named("person", about.replaceAll(" ", "_"));

function fullName({ key, about }) {
  if (!about) return factName(key);
  return t("memory.about", { name: factName(key), person: personName(about) });
}

const factValue = ({ key, value }) => (key === "mood" ? named("mood", value) : value);

/** Newest first. `control(fact, row)` may add a button to a row. */
export function factList({ facts, history }, control) {
  if (facts.length === 0) return h("p.empty", t("memory.nothing"));
  const newestFirst = [...facts].sort((a, b) => new Date(b.created_at) - new Date(a.created_at));
  const earlierValues = (fact) => history.filter((old) => old.key === fact.key && old.about === fact.about);
  return h("ul.facts", newestFirst.map((fact) => factRow(fact, earlierValues(fact), control)));
}

function factRow(fact, earlier, control) {
  const former = (old) => h("li", h("s", factValue(old)), " ", day(old.created_at));
  const row = h(
    "li.fact",
    h("span.fact-name", fullName(fact)),
    h(
      "div.fact-body",
      h("span.fact-value", factValue(fact)),
      h("small.fact-source", `${named("source", fact.source)} · ${day(fact.updated_at)}`),
      fact.evidence && fact.evidence !== fact.value && h("q", fact.evidence),
      earlier.length > 0 &&
        h("details", h("summary", t("memory.earlier", { count: earlier.length })), h("ul", earlier.map(former))),
    ),
  );
  if (control) row.append(control(fact, row));
  return row;
}
