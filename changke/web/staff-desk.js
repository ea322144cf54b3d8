// The desk: one conversation, what can be done about it, and all that is known of its customer.

import { get, post, route } from "./api.js";
import { bubble, followTheEnd, withTimes } from "./bubbles.js";
import { Composer } from "./composer.js";
import { byId, h, show, showEach } from "./dom.js";
import { guarded } from "./feedback.js";
import { initial } from "./format.js";
import { Inspector } from "./inspector.js";
import { FAST_MS, Poll, SLOW_MS } from "./poll.js";
import { briefing } from "./staff-briefing.js";
import { drawCustomer, NO_RECORDS, readCustomer } from "./staff-customer.js";
import { causeBadge, ticketBadge } from "./staff-queues.js";
import { matterWork, mayWork, ticketButtons } from "./staff-work.js";
import { Transcript } from "./transcript.js";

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
  #send = guarded(() => this.#reply());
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
    const { messages, hasEarlier, session } = this.#transcript;
    const { memory, actions, cases } = this.#records;
    const ticket = this.#ticket;
    const name = memory.facts.find(({ key }) => key === "name")?.value;
    const matter = [...actions, ...cases].find(({ id }) => id === itemId);

    show(byId("who"), { userId, name, ticket }, who);
    show(byId("ticket-buttons"), ticket, () => ticketButtons(ticket, this.#me, this.#work));
    byId("reply").hidden = !ticket || !mayWork(ticket, this.#me);
    byId("earlier").hidden = !hasEarlier;
    byId("no-messages").hidden = messages.length > 0 || Boolean(sessionId && !session);
    showEach(byId("messages"), withTimes(messages), bubble);
    show(byId("matter"), matter, () => matterWork(matter, this.#work));
    show(byId("briefing"), ticket?.briefing, briefing);
    drawCustomer(this.subject, this.#records, this.#work, (other) => this.open({ userId, sessionId: other }));
    this.#inspector.draw({ ...this.#inspection, ...memory });
  }

  async #reply() {
    const [{ sessionId }, text, due] = [this.subject, this.#composer.text.trim(), byId("due").value];
    const due_at = due ? new Date(due).toISOString() : null;
    await post(route`tickets/${this.#ticket.id}/reply`, { text, due_at });
    this.#drafts.delete(sessionId);
    if (this.subject?.sessionId === sessionId) {
      // What was typed while it was being sent stays.
      this.#composer.text = this.#composer.text.trimStart().replace(text, "").trimStart();
      byId("due").value = "";
      this.#toTheEnd();
    }
    this.#refreshAll();
  }

  /** The conversation's open ticket, or else the one that was picked and has since been resolved. */
  get #ticket() {
    const own = this.#tickets.filter(({ session_id }) => session_id === this.subject.sessionId);
    return own.find(({ status }) => status !== "resolved") ?? own.find(({ id }) => id === this.subject.itemId);
  }

  /** Makes a handler of a call that changes something. Even a refusal means that the page is out of date. */
  #work = (call) => guarded((event) => call(event).finally(() => this.#refreshAll()));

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
