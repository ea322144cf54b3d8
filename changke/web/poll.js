// Keeping a page fresh.

import { ApiError } from "./api.js";

export const FAST_MS = 1500;
export const SLOW_MS = 15_000;

const failing = new Set();

/** Runs `refresh` again and again, one run at a time, and by default not while the page is hidden. */
export class Poll {
  #refresh;
  #interval;
  #wake;
  #timer;
  #running = Promise.resolve();

  constructor(refresh, interval, { whileHidden = false } = {}) {
    this.#refresh = refresh;
    this.#interval = interval;
    this.#wake = () => (whileHidden || !document.hidden) && this.now();
    document.addEventListener("visibilitychange", this.#wake);
    window.addEventListener("online", this.#wake);
  }

  /** Resolves once a run that began after this call has ended. */
  now() {
    const run = () => this.#run();
    return (this.#running = this.#running.then(run, run));
  }

  async #run() {
    clearTimeout(this.#timer);
    try {
      await this.#refresh();
      failing.delete(this);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.isPassing) failing.add(this);
    } finally {
      document.getElementById("offline").hidden = failing.size === 0;
      this.#timer = setTimeout(this.#wake, this.#interval());
    }
  }
}
