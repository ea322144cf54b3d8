// One session as the service holds it.

import { get, route } from "./api.js";

const PAGE = 100;

export class Transcript {
  messages = [];
  session = null;
  hasEarlier = false;
  #wanted = PAGE;

  /** `sessionId` is null for a conversation that has not begun. */
  constructor(sessionId) {
    this.sessionId = sessionId;
  }

  /** Reads what is new. The caller stores it with `take`, if it is still wanted by then. */
  async read() {
    const [session, messages] = await Promise.all([get(route`sessions/${this.sessionId}`), this.#readMessages()]);
    return { session, messages };
  }

  take({ session, messages }) {
    this.session = session;
    this.messages = messages;
  }

  reachFurtherBack() {
    this.#wanted = this.messages.length + PAGE;
  }

  // The last message is read again: if it is gone, the conversation was erased.
  async #readMessages() {
    const anchor = this.messages.at(-1);
    const kept = this.messages.slice(0, -1);
    const wantsEarlier = this.hasEarlier && this.messages.length < this.#wanted;
    if (anchor && !wantsEarlier) {
      const tail = await get(route`sessions/${this.sessionId}/messages?after=${anchor.id - 1}`);
      if (tail[0]?.id === anchor.id) return [...kept, ...tail];
    }
    const wanted = this.#wanted;
    const latest = await get(route`sessions/${this.sessionId}/messages?last=${wanted}`);
    this.hasEarlier = latest.length === wanted;
    return latest;
  }
}
