// The customer's conversation: what the service holds, and the one message that is on its way there.

import { ApiError, post, route, streamTurn } from "./api.js";
import { Transcript } from "./transcript.js";

const RETRY_AFTER_MS = [500, 2000];

// crypto.randomUUID is missing from pages that are served without TLS.
const newId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Conversation {
  /** `{body, streamed, error}` until it is answered. */
  outgoing = null;
  /** Turns that were answered and are not in the transcript as last read. An erasure's reply never is. */
  unlisted = [];
  /** The last reply, for as long as nothing has been said after it. */
  reply = null;
  sources = new Map();
  justRated = false;
  #changes = 0;
  #onChange;

  constructor(userId, sessionId, onChange) {
    this.userId = userId;
    this.transcript = new Transcript(sessionId);
    this.#onChange = onChange;
  }

  get session() {
    return this.transcript.session;
  }

  get proposal() {
    return (this.session ?? this.reply)?.pending_action;
  }

  get isWithStaff() {
    return this.session?.ticket_status === "waiting" || this.session?.ticket_status === "claimed";
  }

  /** The agent ends each reply in its own words, whatever script the goods are named in. */
  get language() {
    const last = [...this.transcript.messages, ...this.unlisted].findLast(({ role }) => role === "assistant");
    return /[\u3000-\u9fff\uff00-\uffef]["”]?$/.test(last?.text) ? "zh" : "en";
  }

  /** One message at a time: a yes that waited in a queue would agree to a reply that nobody had read. */
  send(message, actionId) {
    if (this.outgoing) return null;
    const ids = { user_id: this.userId, session_id: this.transcript.sessionId, message_id: newId(), action_id: actionId };
    this.outgoing = { body: { ...ids, message } };
    this.justRated = false;
    return this.deliver();
  }

  /** Every attempt carries the same message_id, so the service acts on it once. */
  async deliver() {
    const { outgoing } = this;
    const onText = (text) => this.#change(() => (outgoing.streamed += text));
    for (const wait of [...RETRY_AFTER_MS, null]) {
      this.#change(() => Object.assign(outgoing, { streamed: "", error: null }));
      try {
        const reply = await streamTurn(outgoing.body, onText);
        return this.#change(() => this.#answered(reply));
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (wait === null || !error.isPassing) return this.#change(() => (outgoing.error = error));
        await pause(wait);
      }
    }
  }

  /** Gives up on a message that failed, and returns its text. */
  takeBack() {
    const { message } = this.outgoing.body;
    this.#change(() => (this.outgoing = null));
    return message;
  }

  /** Returns the messages that are new. */
  async refresh() {
    if (!this.transcript.sessionId || this.outgoing) return [];
    const changes = this.#changes;
    const read = await this.transcript.read();
    if (changes !== this.#changes) return [];
    const lastId = this.transcript.messages.at(-1)?.id ?? 0;
    const fresh = read.messages.filter(({ id }) => id > lastId);
    this.transcript.take(read);
    this.#reconcile(fresh);
    this.#onChange();
    return fresh;
  }

  async rate(rating) {
    await post(route`sessions/${this.transcript.sessionId}/rating`, { rating });
    this.#change(() => (this.justRated = true));
  }

  leaveQueue() {
    return post(route`sessions/${this.transcript.sessionId}/leave-queue`);
  }

  #answered(reply) {
    this.unlisted.push({ role: "user", text: this.outgoing.body.message });
    if (reply.answer) this.unlisted.push({ role: "assistant", text: reply.answer, sources: reply.sources, reply });
    this.transcript.sessionId = reply.session_id;
    if (this.session) Object.assign(this.session, { pending_action: reply.pending_action, handoff: reply.handoff });
    this.reply = reply;
    this.outgoing = null;
  }

  #reconcile(fresh) {
    const { messages } = this.transcript;
    if (messages.length === 0) {
      this.unlisted = this.unlisted.slice(-1);
      if (this.unlisted.length === 0) this.reply = null;
      return;
    }
    for (const { text, sources } of this.unlisted) {
      const listed = fresh.findLast((message) => message.text === text);
      if (listed && sources) this.sources.set(listed.id, sources);
    }
    this.unlisted = [];
    if (messages.at(-1).text !== this.reply?.answer) this.reply = null;
  }

  #change(work) {
    work();
    this.#changes += 1;
    this.#onChange();
  }
}
