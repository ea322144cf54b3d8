// The desk: one conversation, what can be done about it, and all that is known of its customer.

import { get, post, route } from "./api.js";
import { bubble, followTheEnd, withTimes } from "./bubbles.js";
import { Composer } from "./composer.js";
import { byId, h, show, showEach } from "./dom.js";
import { toast } from "./feedback.js";
import { initial } from "./format.js";
import { Inspector } from "./inspector.js";
import { FAST_MS, Poll, SLOW_MS } from "./poll.js";
import { briefing } from "./staff-briefing.js";
import { once, reported } from "./staff-calls.js";
import { drawCustomer, matterWith, NO_RECORDS, readCustomer } from "./staff-customer.js";
import { causeBadge, ticketBadge } from "./staff-rows.js";
import { matterWork, mayWork, ticketButtons } from "./staff-work.js";
import { Transcript } from "./transcript.js";
import { t } from "./words.js";

export class Desk {
  /** `{userId, sessionId, itemId}`, where the item is the ticket, action or case that was picked from a queue. */
  subject = null;
  #transcript = null;
  #records = NO_RECORDS;
  #tickets = [];
  #inspection = {};
  #drafts = new Map();
  #me;
  #hooks;
  #inspector = new Inspector(byId("inspector"));
  #toTheEnd = followTheEnd(byId("thread"));
  #send = reported(() => this.#reply());
  #composer = new Composer(byId("reply"), () => this.#send());
  #live = new Poll(() => this.#refreshConversation(), () => FAST_MS);
  #around = new Poll(() => this.#refreshRecords(), () => SLOW_MS);

  constructor(me, hooks) {
    this.#me = me;
    this.#hooks = hooks;
    byId("back").addEventListener("click", () => this.close());
    byId("earlier").addEventListener("click", () => {
      this.#transcript.reachFurtherBack();
      this.#live.now();
    });
    for (const tab of byId("tabs").children) tab.addEventListener("click", () => this.#showTab(tab.value));
  }

  open(subject) {
    // A half-written reply stays with its own conversation.
    this.#drafts.set(this.subject?.sessionId, [this.#composer.text, byId("due").value]);
    [this.#composer.text, byId("due").value] = this.#drafts.get(subject?.sessionId) ?? ["", ""];
    if (subject?.userId !== this.subject?.userId) [this.#records, this.#tickets] = [NO_RECORDS, []];
    this.subject = subject;
    this.#transcript = new Transcript(subject?.sessionId);
    this.#inspection = {};
    this.#showTab("conversation");
    this.#hooks.onDraw();
    this.#toTheEnd();
    this.#live.now();
    this.#around.now();
  }

  close() {
    this.open(null);
  }

  draw() {
    document.body.classList.toggle("at-desk", Boolean(this.subject));
    if (!this.subject) return;
    const { userId, sessionId, itemId } = this.subject;
    const reopen = (change) => this.open({ ...this.subject, ...change });
    const { messages, hasEarlier, session } = this.#transcript;
    const { memory, sessions } = this.#records;
    const ticket = this.#ticket;
    const name = memory.facts.find(({ key }) => key === "name")?.value;
    const matter = matterWith(this.#records, itemId);
    const replyTo = this.#replyTo;
    const hasNewer = itemId && session && sessions[0] && sessions[0].session_id !== sessionId;

    show(byId("who"), { userId, name, ticket }, who);
    show(byId("ticket-buttons"), ticket, () => ticketButtons(ticket, this.#me, this.#work));
    show(byId("newer"), hasNewer && sessions[0].session_id, (newer) =>
      h("p.newer", t("staff.has_newer"), h("button.link", { onclick: () => reopen({ sessionId: newer }) }, t("staff.open_newer"))),
    );
    byId("reply").hidden = !replyTo;
    byId("promise").hidden = replyTo?.kind !== "tickets";
    byId("on-case").hidden = replyTo?.kind !== "cases";
    byId("earlier").hidden = !hasEarlier;
    byId("no-messages").hidden = messages.length > 0 || Boolean(sessionId && !session);
    showEach(byId("messages"), withTimes(messages), bubble);
    show(byId("matter"), matter, () => matterWork(matter, this.#work));
    show(byId("briefing"), ticket?.briefing, (notes) => briefing(notes, (earlier) => reopen({ sessionId: earlier })));
    drawCustomer(this.subject, this.#records, this.#work, reopen);
    this.#inspector.draw({ ...this.#inspection, ...memory });
  }

  async #reply() {
    const [{ sessionId }, text, due] = [this.subject, this.#composer.text.trim(), byId("due").value];
    const { kind, id } = this.#replyTo;
    const isPromise = kind === "tickets" && (due || byId("due").validity.badInput);
    if (isPromise && !byId("due").checkValidity()) return toast(t("refusal.bad_time"));
    const due_at = isPromise ? new Date(due).toISOString() : undefined;
    await once(post, route`${kind}/${id}/reply`, { text, due_at }).finally(() => void this.#refreshAll());
    this.#drafts.delete(sessionId);
    if (this.subject?.sessionId === sessionId) {
      // What was typed while it was being sent stays.
      this.#composer.text = this.#composer.text.trimStart().replace(text, "").trimStart();
      byId("due").value = "";
      this.#toTheEnd();
    }
  }

  /** The ticket that was picked or, if that is resolved or none was, the conversation's open one. */
  get #ticket() {
    const { sessionId, itemId } = this.subject;
    const picked = this.#tickets.find(({ id }) => id === itemId);
    const open = this.#tickets.filter(({ status }) => status !== "resolved");
    return open.find((ticket) => ticket === picked) ?? open.find(({ session_id }) => session_id === sessionId) ?? picked;
  }

  /** What the box writes on: the case that was picked, or else a ticket that is free to us. */
  get #replyTo() {
    const [matter, ticket] = [matterWith(this.#records, this.subject.itemId), this.#ticket];
    if (matter?.stage) return { kind: "cases", id: matter.id };
    return ticket && mayWork(ticket, this.#me) ? { kind: "tickets", id: ticket.id } : null;
  }

  /** Makes a handler of a call that changes something. Even a refusal means that the page is out of date. */
  #work = (call) => reported((event) => call(event).finally(() => this.#refreshAll()));

  #refreshAll() {
    return Promise.all([this.#live.now(), this.#around.now(), this.#hooks.onWork()]);
  }

  async #refreshConversation() {
    const [subject, transcript] = [this.subject, this.#transcript];
    if (!subject?.sessionId) return;
    const [read, tickets] = await Promise.all([transcript.read(), get(route`tickets?user_id=${subject.userId}`)]);
    if (subject !== this.subject) return;
    if (transcript.session && read.messages.at(-1)?.id !== transcript.messages.at(-1)?.id) this.#around.now();
    transcript.take(read);
    this.#tickets = tickets;
    this.draw();
    await this.#markRead();
  }

  async #markRead() {
    const [ticket, last] = [this.#ticket, this.#transcript.messages.at(-1)];
    const isInView = ticket?.session_id === this.subject.sessionId && byId("thread").offsetParent && !document.hidden;
    if (!isInView || !ticket.unread || !last || !mayWork(ticket, this.#me)) return;
    await post(route`tickets/${ticket.id}/read`, { through: last.id });
    this.#hooks.onWork();
  }

  async #refreshRecords() {
    const { subject } = this;
    if (!subject) return;
    const inspect = subject.sessionId && byId("desk").dataset.tab === "inspector";
    const [records, inspection] = await Promise.all([
      readCustomer(subject.userId),
      inspect ? get(route`sessions/${subject.sessionId}/inspection`) : this.#inspection,
    ]);
    if (subject !== this.subject) return;
    [this.#records, this.#inspection] = [records, inspection];
    this.draw();
  }

  #showTab(name) {
    byId("desk").dataset.tab = name;
    for (const tab of byId("tabs").children) tab.setAttribute("aria-current", tab.value === name);
    if (name === "inspector") this.#around.now();
  }
}

const who = ({ userId, name, ticket }) => [
  h("span.avatar", initial(name ?? userId)),
  h(
    "div",
    h("h2", name ?? userId, name && h("small", ` ${userId}`)),
    ticket && h("p.notes", causeBadge(ticket), ticketBadge(ticket)),
  ),
];
