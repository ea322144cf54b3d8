// Messages, as both pages draw them.

import { productCards } from "./cards.js";
import { h } from "./dom.js";
import { moment } from "./format.js";
import { icon } from "./icons.js";
import { photoStrip } from "./photos.js";
import { t } from "./words.js";

const PAUSE_MS = 15 * 60_000;
const NEAR_THE_END_PX = 80;

/** Messages as `bubble` takes them, with a time on the first and on each that follows a pause. */
export const withTimes = (messages) =>
  messages.map((message, index) => {
    const followsPause = index === 0 || new Date(message.at) - new Date(messages[index - 1].at) > PAUSE_MS;
    return { ...message, followsPause };
  });

export function bubble({ role, name, text, at, followsPause, attachments, reply }, ...below) {
  const { sources, products } = reply ?? {};
  return h(
    `li.message.${role}`,
    followsPause && h("time.pause", { datetime: at }, moment(at)),
    h("span.speaker", t(`speaker.${role}`), role === "staff" && name && ` · ${name}`),
    photoStrip(attachments),
    (text || role === "assistant") && h("p.bubble", { title: at && moment(at), dir: "auto" }, text || typing()),
    productCards(products),
    sources?.length && h("ul.sources", { "aria-label": t("chat.sources") }, sources.map(source)),
    below,
  );
}

const source = ({ source, title }) => h("li", { title: source }, icon("document"), title || source);

const typing = () => h("span.typing", { role: "img", "aria-label": t("chat.typing") }, h("i"), h("i"), h("i"));

/** Keeps a scrolling box at its end as it grows, unless the reader has scrolled up. Returns "go to the end". */
export function followTheEnd(scroller) {
  let following = true;
  let lastTop = 0;
  const toTheEnd = () => {
    following = true;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  };
  scroller.addEventListener("scroll", () => {
    const isNear = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_THE_END_PX;
    following = isNear || (following && scroller.scrollTop >= lastTop);
    lastTop = scroller.scrollTop;
  });
  const observer = new ResizeObserver(() => following && toTheEnd());
  for (const box of [scroller, ...scroller.children]) observer.observe(box);
  return toTheEnd;
}
