// The list beside the desk: one of the queues, which the service orders, or the conversations that were searched for.

import { get, route } from "./api.js";
import { byId, h, show, showEach } from "./dom.js";
import { number } from "./format.js";
import { sheetButtons } from "./staff-overview.js";
import { NO_PAGE, Pager } from "./staff-pager.js";
import { keyOf, row } from "./staff-rows.js";
import { named, t } from "./words.js";

const PAGE = 50;
const CUSTOMERS_SHOWN = 5;

// Each list's filters, the first being its default: the path to read, and the count in /queues that is its length.
const LISTS = {
  tickets: {
    open: { path: () => "tickets?status=open", count: "tickets" },
    waiting: { path: () => "tickets?status=waiting", count: "tickets_waiting" },
    mine: { path: ({ me }) => route`tickets?status=open&holder=${me.id}`, count: "tickets_mine" },
    closed: { path: () => "tickets?status=resolved" },
  },
  approvals: { all: { path: () => "actions?status=needs_approval", count: "approvals" } },
  cases: { all: { path: () => "cases?", count: "cases" } },
  payouts: { all: { path: () => "payouts?", count: "payouts" } },
  conversations: Object.fromEntries(
    ["all", "resolved", "staff", "unresolved", "rated"].map((name) => [name, { path: (asked) => conversations(name, asked) }]),
  ),
};

function conversations(filter, { words, days }) {
  const narrowed = { all: "", rated: "&rated=true" }[filter] ?? `&outcome=${filter}`;
  return route`conversations?q=${words}` + narrowed + (days ? `&days=${days}` : "");
}

export const isList = (view) => view in LISTS;

export class Queue {
  #asked;
  #pager;
  #page = NO_PAGE;
  #customers = [];
  #isRead = false;
  #me;
  #hooks;

  constructor(me, hooks) {
    this.#me = me;
    this.#hooks = hooks;
    this.choose("tickets");
  }

  /** Turns to the first page of a list. `words` and `days` narrow the conversations. */
  choose(view, { filter = Object.keys(LISTS[view])[0], words = "", days = null } = {}) {
    this.#asked = { view, filter, words, days, me: this.#me };
    this.#pager = new Pager(PAGE);
    [this.#page, this.#customers, this.#isRead] = [NO_PAGE, [], false];
  }

  /** A search is made once for each page: its results should not move, and each search is audited. */
  async refresh() {
    const [asked, pager] = [this.#asked, this.#pager];
    const { view, filter, words } = asked;
    if (words && this.#isRead && this.#page.offset === pager.offset) return;
    const [page, customers] = await Promise.all([
      pager.read((paging) => get(`${LISTS[view][filter].path(asked)}&${paging}`)),
      words && pager.offset === 0 ? get(route`customers?q=${words}&limit=${CUSTOMERS_SHOWN}`) : [],
    ]);
    if (asked === this.#asked) [this.#page, this.#customers, this.#isRead] = [page, customers, true];
  }

  draw(counts, subject) {
    const { view, filter, words, days } = this.#asked;
    const { items } = this.#page;
    const { onOpen } = this.#hooks;
    const total = counts[LISTS[view][filter].count];
    show(byId("filters"), { view, filter, words, days, counts }, () => this.#filters(counts));
    show(byId("found"), this.#customers.length > 0 && this.#customers, (customers) => [
      h("h3", t("staff.customers")),
      customers.map((customer) => row("customers", customer, onOpen)),
      items.length > 0 && h("h3", t("view.conversations")),
    ]);
    showEach(byId("queue"), items, (item) => row(view, item, onOpen));
    const { offset, hasMore } = this.#page;
    const place = { view, filter, words, days, offset, hasMore, total, shown: items.length, isRead: this.#isRead };
    show(byId("pages"), place, () => this.#pager.buttons(this.#page, total, () => this.#turn()));
    byId("queue-empty").hidden = !this.#isRead || items.length + this.#customers.length > 0;
    byId("queue-empty").lastChild.textContent = t(view === "conversations" ? "staff.no_match" : "staff.queue_empty");
    for (const line of document.querySelectorAll(".queue-row")) {
      line.setAttribute("aria-current", Boolean(subject) && line.value === keyOf(subject));
    }
  }

  #filters(counts) {
    const { view, filter: chosen, days } = this.#asked;
    if (view === "payouts") return sheetButtons("payouts");
    const names = Object.keys(LISTS[view]).filter((name) => name !== "mine" || this.#me.role === "staff");
    if (names.length === 1) return null;
    const chip = (filter) => {
      const count = counts[LISTS[view][filter].count];
      const onclick = () => this.#narrow({ filter });
      return h("button.chip", { "aria-pressed": filter === chosen, onclick }, named("filter", filter), count > 0 && ` ${number(count)}`);
    };
    const anyTime = { "aria-pressed": true, title: t("staff.any_time"), onclick: () => this.#narrow({ days: null }) };
    return [names.map(chip), days && h("button.chip", anyTime, `${t(`period.${days}`)} ×`)];
  }

  #narrow(change) {
    this.choose(this.#asked.view, { ...this.#asked, ...change });
    this.#hooks.onChange();
  }

  #turn() {
    byId("queue").parentElement.scrollTop = 0;
    this.#hooks.onChange();
  }
}
