// Going through a list a page at a time.

import { h } from "./dom.js";
import { number } from "./format.js";
import { t } from "./words.js";

export class Pager {
  offset = 0;
  #size;

  constructor(size) {
    this.#size = size;
  }

  /** Reads the page through `read(query)`. A page that has emptied gives way to the one before it. */
  async read(read) {
    const { offset } = this;
    // One more than is shown tells whether there is a next page.
    const items = await read(`limit=${this.#size + 1}&offset=${offset}`);
    if (items.length === 0 && offset > 0 && offset === this.offset) {
      this.offset -= this.#size;
      return this.read(read);
    }
    return { items: items.slice(0, this.#size), offset, hasMore: items.length > this.#size };
  }

  /** Nothing for a list that fits on one page. `total` may be unknown. */
  buttons({ items, offset, hasMore }, total, onTurn) {
    if (offset === 0 && !hasMore) return null;
    const turn = (word, to, possible) => {
      const onclick = () => {
        this.offset = to;
        onTurn();
      };
      return h("button.chip", { onclick, disabled: possible ? null : "" }, t(word));
    };
    const range = { first: number(offset + 1), last: number(offset + items.length), total: number(total ?? 0) };
    return h(
      "div.pager",
      turn("pager.previous", offset - this.#size, offset > 0),
      h("span", total == null ? t("pager.range", range) : t("pager.range_of", range)),
      turn("pager.next", offset + this.#size, hasMore),
    );
  }
}

export const NO_PAGE = { items: [], offset: 0, hasMore: false };
