// Puts the chat on a shop's own page:
//   <script src="https://help.shop.example/embed.js" data-token-url="/chat-token" defer></script>
// It runs under that page's policy and styles, so it imports nothing and styles its elements one by one.
(() => {
  "use strict";

  const script = document.currentScript;
  const { tokenUrl, tokenFunction, language, color = "#0d7a68" } = script.dataset;
  const chat = new URL("./", script.src);
  chat.searchParams.set("embed", location.origin);
  if (language) chat.searchParams.set("lang", language);

  const isChinese = (language || document.documentElement.lang).startsWith("zh");
  const label = script.dataset.label ?? (isChinese ? "联系客服" : "Chat with us");
  const narrow = matchMedia("(max-width: 520px), (max-height: 520px)");
  const floating = { position: "fixed", zIndex: "2147483000", border: "0", boxShadow: "0 8px 32px rgb(0 0 0 / 25%)" };

  const launcher = element("button", {
    ...floating,
    inset: "auto 20px 20px auto",
    padding: "14px 22px",
    borderRadius: "28px",
    background: color,
    color: "#fff",
    font: "600 15px/20px system-ui, sans-serif",
    cursor: "pointer",
  });
  const newsDot = element("span", {
    display: "none",
    position: "absolute",
    inset: "0 2px auto auto",
    padding: "6px",
    border: "2px solid #fff",
    borderRadius: "50%",
    background: "#dc2626",
  });
  const frame = element("iframe", { ...floating, display: "none" });
  const isOpen = () => frame.style.display !== "none";

  function element(tag, style) {
    const made = document.createElement(tag);
    Object.assign(made.style, style);
    return made;
  }

  function place() {
    const panel = { inset: "auto 20px 80px auto", width: "400px", height: "min(680px, 100% - 100px)" };
    const whole = { inset: "0", width: "100%", height: "100%" };
    Object.assign(frame.style, narrow.matches ? whole : panel, { borderRadius: narrow.matches ? "0" : "16px" });
  }

  function setOpen(open) {
    // The chat is loaded when it is first wanted, so it costs other visitors nothing.
    if (open && !frame.isConnected) launcher.after(frame);
    frame.style.display = open ? "block" : "none";
    newsDot.style.display = "none";
    launcher.setAttribute("aria-expanded", open);
    (open ? frame : launcher).focus();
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

  async function answerTokenRequest() {
    const tell = (message) => frame.contentWindow.postMessage({ type: "changke:token", ...message }, chat.origin);
    try {
      tell({ token: await freshToken() });
    } catch (error) {
      tell({ failed: true });
      console.error("The chat could not get a token.", error);
    }
  }

  window.addEventListener("message", ({ source, origin, data }) => {
    if (source !== frame.contentWindow || origin !== chat.origin) return;
    if (data?.type === "changke:need-token") answerTokenRequest();
    if (data?.type === "changke:close") setOpen(false);
    if (data?.type === "changke:news" && !isOpen()) newsDot.style.display = "block";
  });

  window.changke = {
    open: () => setOpen(true),
    /** For a page on which customers sign in or out without loading it again. */
    reset() {
      frame.remove();
      newsDot.style.display = "none";
      if (isOpen()) setOpen(true);
    },
  };

  Object.assign(frame, { src: chat.href, title: label });
  launcher.type = "button";
  launcher.append(label, newsDot);
  launcher.setAttribute("aria-expanded", false);
  launcher.addEventListener("click", () => setOpen(!isOpen()));
  narrow.addEventListener("change", place);
  place();

  if (document.body) document.body.append(launcher);
  else document.addEventListener("DOMContentLoaded", () => document.body.append(launcher));
})();
