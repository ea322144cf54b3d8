// Somebody else may sign in to the shop while the embedded chat is out of sight. So it is covered whenever it goes
// out of sight, and uncovered only once the shop's page has named the same customer again.

import { isShown, onShownChange } from "./chat-frame.js";
import { isStillHere } from "./chat-sign-in.js";
import { FAST_MS, Poll, SLOW_MS } from "./poll.js";

const CLOSED_MS = 20 * SLOW_MS;
const classes = document.body.classList;

export const isInSight = () => isShown && !document.hidden;
export const isBeingRead = () => isInSight() && !classes.contains("veiled");

export function keepVeiled(onUnveil) {
  let changes = 0;
  const check = async () => {
    const before = changes;
    if (!(await isStillHere())) return classes.add("veiled");
    if (before !== changes || !isInSight() || isBeingRead()) return;
    classes.remove("veiled");
    onUnveil();
  };
  const cover = () => {
    changes += 1;
    classes.add("veiled");
  };
  document.addEventListener("visibilitychange", cover);
  onShownChange(cover);
  if (!isInSight()) cover();

  const poll = new Poll(check, () => (isBeingRead() ? SLOW_MS : isShown ? 2 * FAST_MS : CLOSED_MS));
  onShownChange(() => isShown && poll.now());
  // Two windows can be in sight at once. A chat that starts in one of them makes the others look again.
  const otherChats = new BroadcastChannel("changke.started");
  otherChats.addEventListener("message", () => poll.now());
  otherChats.postMessage(null);
  window.addEventListener("focus", () => poll.now());
  setTimeout(() => poll.now(), isShown ? SLOW_MS : CLOSED_MS);
}
