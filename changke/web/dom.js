// Building the page. Text only ever becomes a text node, so no data can turn into markup.

import { language } from "./words.js";

export const byId = (id) => document.getElementById(id);

/** `h("p.note", {title: "…", onclick}, "text", node)`. The attributes are optional; empty children are left out. */
export function h(selector, ...content) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (tag === "button") element.type = "button";
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null) element.setAttribute(name, value);
  }
  element.append(...present(content));
  return element;
}

export function fill(container, ...content) {
  container.replaceChildren(...present(content));
}

const present = (content) => content.flat(Infinity).filter(Boolean);

const drawnFrom = new WeakMap();
const signature = (data) => JSON.stringify([language, data]);

/** Draws again only when the data changed, so that polling disturbs no focus, selection or open fold. */
export function show(container, data, draw) {
  const wanted = signature(data);
  if (drawnFrom.get(container) === wanted) return;
  drawnFrom.set(container, wanted);
  fill(container, data && draw(data));
}

/** The same for a list, item by item. */
export function showEach(container, items, draw) {
  const spare = new Map([...container.children].map((node) => [drawnFrom.get(node), node]));
  const nodes = items.map((item) => {
    const wanted = signature(item);
    const node = spare.get(wanted) ?? draw(item);
    spare.delete(wanted);
    drawnFrom.set(node, wanted);
    return node;
  });
  const kept = new Set(nodes);
  for (const node of [...container.children]) if (!kept.has(node)) node.remove();
  nodes.forEach((node, index) => {
    if (container.children[index] !== node) container.insertBefore(node, container.children[index] ?? null);
  });
}

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

/** A list of `[name, value]` pairs, without those that have no value. */
export const fields = (...pairs) =>
  h("dl.fields", pairs.map(([name, value]) => value && [h("dt", name), h("dd", value)]));

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
