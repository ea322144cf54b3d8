// Puts the chat on a shop's own page:
//   <script src="https://help.shop.example/embed.js" data-token-url="/chat-token" defer></script>
// It runs under that page's policy and styles, so it imports nothing and styles its elements one by one.
(() => {
  "use strict";

  const WORDS = {
    zh: { label: "联系客服", loading: "正在连接客服…", failed: "暂时连不上客服。", retry: "重试", close: "关闭", unread: "条未读消息" },
    en: { label: "Chat with us", loading: "Connecting…", failed: "The chat can't be reached just now.", retry: "Try again", close: "Close", unread: "unread" },
  };
  const LOAD_MS = 15_000;
  // A frame that shows the browser's error page has loaded too. A working one says so soon after.
  const READY_MS = 3000;
  // For so long after the chat was last used, it is loaded out of sight on every page, to watch for replies.
  const WATCH_MS = 14 * 24 * 3600_000;
  const USED_KEY = "changke.used_at";

  const script = document.currentScript;
  const { tokenUrl, tokenFunction, color = "#0d7a68" } = script.dataset;
  const chat = new URL("./", script.src);
  chat.searchParams.set("embed", location.origin);

  const pageLanguage = () => script.dataset.language || document.documentElement.lang;
  const language = () => (/^zh/i.test(pageLanguage() || navigator.language) ? "zh" : "en");
  const words = () => WORDS[language()];
  const label = () => script.dataset.label ?? words().label;

  const narrow = matchMedia("(max-width: 520px), (max-height: 520px)");
  const floating = { position: "fixed", zIndex: "2147483000", border: "0", boxShadow: "0 8px 32px rgb(0 0 0 / 25%)" };
  const font = "600 15px/20px system-ui, sans-serif";

  const launcher = element("button", {
    ...floating,
    inset: "auto 20px 20px auto",
    padding: "14px 22px",
    borderRadius: "28px",
    background: color,
    color: "#fff",
    font,
    cursor: "pointer",
  });
  const unreadMark = element("span", {
    position: "absolute",
    inset: "-6px -2px auto auto",
    padding: "0 6px",
    border: "2px solid #fff",
    borderRadius: "11px",
    background: "#dc2626",
    font: "600 12px/18px system-ui, sans-serif",
  });
  // Stands in for the frame until the chat in it works, so that the shop's page is never covered by a dead one.
  const notice = element("div", {
    ...floating,
    inset: "auto 20px 80px auto",
    boxSizing: "border-box",
    width: "min(300px, 100% - 40px)",
    padding: "18px 20px 8px",
    borderRadius: "16px",
    background: "#fff",
    color: "#1f2523",
    font,
    fontWeight: "400",
  });

  let frame = null;
  /** "loading", "ready" or "failed". */
  let state = "loading";
  let isOpen = false;
  let unread = 0;
  let deadline;

  function element(tag, style, ...content) {
    const made = document.createElement(tag);
    Object.assign(made.style, style);
    if (tag === "button") made.type = "button";
    made.append(...content);
    return made;
  }

  function noticeButton(text, onclick) {
    const style = { padding: "12px 0 12px 20px", border: "0", background: "none", color, font, cursor: "pointer" };
    return Object.assign(element("button", style, text), { onclick });
  }

  function draw() {
    const panel = { inset: "auto 20px 80px auto", width: "400px", height: "min(680px, 100% - 100px)", borderRadius: "16px" };
    const whole = { inset: "0", width: "100%", height: "100%", borderRadius: "0" };
    const display = isOpen && state === "ready" ? "block" : "none";
    if (frame) Object.assign(frame.style, narrow.matches ? whole : panel, { display });

    unreadMark.textContent = unread;
    unreadMark.setAttribute("aria-label", `${unread} ${words().unread}`);
    launcher.replaceChildren(label(), unread > 0 && !isOpen ? unreadMark : "");
    launcher.setAttribute("aria-expanded", isOpen);

    if (!isOpen || state === "ready") return notice.remove();
    const retry = state === "failed" ? noticeButton(words().retry, load) : "";
    const buttons = element("div", { textAlign: "right" }, retry, noticeButton(words().close, () => setOpen(false)));
    notice.replaceChildren(words()[state], buttons);
    launcher.after(notice);
  }

  function setState(next) {
    state = next;
    draw();
  }

  function failAfter(ms) {
    clearTimeout(deadline);
    deadline = setTimeout(() => state === "loading" && setState("failed"), ms);
  }

  function unload() {
    frame?.remove();
    [frame, unread] = [null, 0];
    setState("loading");
  }

  function load() {
    unload();
    if (pageLanguage()) chat.searchParams.set("lang", language());
    frame = Object.assign(element("iframe", { ...floating, display: "none" }), { src: chat.href, title: label() });
    frame.addEventListener("load", () => failAfter(READY_MS));
    failAfter(LOAD_MS);
    launcher.after(frame);
  }

  /** A visitor who has never opened the chat does not load it. */
  function start() {
    if (isOpen || Date.now() - stored(() => localStorage.getItem(USED_KEY)) < WATCH_MS) load();
    else unload();
  }

  function stored(work) {
    try {
      return work();
    } catch {
      // The browser denies this site its storage.
      return null;
    }
  }

  const noteUse = () => stored(() => localStorage.setItem(USED_KEY, Date.now()));
  const tell = (type, more, to = frame) => to?.contentWindow?.postMessage({ type: `changke:${type}`, ...more }, chat.origin);

  function setOpen(open) {
    isOpen = open;
    if (open) noteUse();
    if (open && (!frame || state === "failed")) load();
    showOrHide();
    if (!open) launcher.focus();
  }

  function showOrHide() {
    draw();
    if (state !== "ready") return;
    tell("shown", { shown: isOpen });
    if (isOpen) frame.focus();
  }

  /** The signed-in customer's token, or null for a visitor who is not signed in. */
  async function freshToken() {
    if (tokenFunction) return (await window[tokenFunction]()) ?? null;
    if (!tokenUrl) return null;
    const response = await fetch(tokenUrl, { cache: "no-store" });
    if (response.status === 401 || response.status === 403) return null;
    if (!response.ok) throw new Error(`${tokenUrl} answered ${response.status}`);
    return (await response.json()).token ?? null;
  }

  async function answerTokenRequest({ request }) {
    const asker = frame;
    try {
      tell("token", { request, token: await freshToken() }, asker);
    } catch (error) {
      tell("token", { request, failed: true }, asker);
      console.error("The chat could not get a token.", error);
    }
  }

  window.addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame?.contentWindow || origin !== chat.origin) return;
    if (data?.type === "changke:need-token") answerTokenRequest(data);
    if (data?.type === "changke:close") setOpen(false);
    if (data?.type === "changke:restart") load();
    if (data?.type === "changke:ready") {
      state = "ready";
      showOrHide();
    }
    if (data?.type === "changke:news") {
      unread = data.unread;
      if (data.withStaff) noteUse();
      draw();
    }
  });

  // Back can restore this page just as it was left, after its customer has signed out. So it is left with no chat in it.
  window.addEventListener("pagehide", unload);
  window.addEventListener("pageshow", ({ persisted }) => persisted && start());

  window.changke = {
    open: () => setOpen(true),
    /** For a page on which customers sign in or out without loading it again. */
    reset: start,
  };

  notice.setAttribute("role", "status");
  launcher.addEventListener("click", () => setOpen(!isOpen));
  narrow.addEventListener("change", draw);

  function mount() {
    document.body.append(launcher);
    start();
  }

  if (document.body) mount();
  else document.addEventListener("DOMContentLoaded", mount);
})();
