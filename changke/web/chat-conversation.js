// The customer's conversation: what the service holds, and the one message that is on its way there.

import { ApiError, post, route, streamTurn } from "./api.js";
import { isStillHere } from "./chat-sign-in.js";
import { Transcript } from "./transcript.js";

const RETRY_AFTER_MS = [500, 2000];

// crypto.randomUUID is missing from pages that are served without TLS.
const newId = () => Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36)).join("-");
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Conversation {
  /** `{body, after, streamed, error}` until it is answered. `after` is the id of the message that it follows. */
  outgoing = null;
  /** Turns that were answered and are not in the transcript as last read. An erasure's reply never is. */
  unlisted = [];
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

  get isBlank() {
    return this.transcript.messages.length + this.unlisted.length === 0 && !this.outgoing;
  }

  /** The last reply, for as long as nothing has been said after it. */
  get reply() {
    return (this.unlisted.at(-1) ?? this.transcript.messages.at(-1))?.reply;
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
  send(message, more) {
    if (this.outgoing) return null;
    const ids = { user_id: this.userId, session_id: this.transcript.sessionId, message_id: newId() };
    this.outgoing = { body: { ...ids, ...more, message }, after: this.transcript.messages.at(-1)?.id ?? 0 };
    this.justRated = false;
    return this.deliver();
  }

  /** Takes up a message from before a reload, unless it arrived. One that had failed waits for Try again. */
  resume(outgoing) {
    const isIt = ({ id, role, text }) => id > outgoing.after && role === "user" && text === outgoing.body.message;
    if (this.transcript.messages.some(isIt)) return null;
    this.#change(() => (this.outgoing = outgoing));
    return outgoing.error ? null : this.deliver();
  }

  /** Every attempt carries the same message_id, so the service acts on it once. */
  async deliver() {
    const { outgoing } = this;
    const onText = (text) => this.#change(() => (outgoing.streamed += text));
    for (const wait of [...RETRY_AFTER_MS, null]) {
      this.#change(() => Object.assign(outgoing, { streamed: "", error: null }));
      try {
        if (!(await isStillHere())) return;
        const reply = await streamTurn(outgoing.body, onText);
        return this.#change(() => this.#answered(reply));
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        if (wait === null || !error.isPassing) return this.#change(() => (outgoing.error = { ...error, message: error.message }));
        await pause(wait);
      }
    }
  }

  /** Gives up on a message that failed, and returns its body. */
  takeBack() {
    const { body } = this.outgoing;
    this.#change(() => (this.outgoing = null));
    return body;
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
    this.unlisted = read.messages.length === 0 ? this.unlisted.slice(-1) : [];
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
    const { message, attachments } = this.outgoing.body;
    this.unlisted.push({ role: "user", text: message, attachments });
    if (reply.answer) this.unlisted.push({ role: "assistant", text: reply.answer, reply });
    this.transcript.sessionId = reply.session_id;
    if (this.session) Object.assign(this.session, { pending_action: reply.pending_action, handoff: reply.handoff });
    this.outgoing = null;
  }

  #change(work) {
    work();
    this.#changes += 1;
    this.#onChange();
  }
}
