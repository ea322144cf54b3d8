// Language and theme: the visitor's choice, or else a fitting default.

import { byId } from "./dom.js";
import { drawIcons } from "./icons.js";
import { inBrowser } from "./storage.js";
import { language, otherLanguage, speak } from "./words.js";

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const root = document.documentElement;
const listeners = [];

export const onLanguageChange = (listener) => listeners.push(listener);

export function setUpAppearance() {
  const followTheme = () => (root.dataset.theme = inBrowser.get("theme") ?? (systemIsDark.matches ? "dark" : "light"));
  followTheme();
  systemIsDark.addEventListener("change", followTheme);
  byId("theme").addEventListener("click", () => {
    root.dataset.theme = root.dataset.theme === "dark" ? "light" : "dark";
    inBrowser.set("theme", root.dataset.theme);
  });
  byId("language").addEventListener("click", () => {
    changeLanguage(otherLanguage());
    inBrowser.set("language", language);
  });
  drawIcons();
  suggestLanguage(navigator.language.slice(0, 2));
}

export function suggestLanguage(code) {
  changeLanguage(inBrowser.get("language"), new URLSearchParams(location.search).get("lang"), code);
}

function changeLanguage(...wishes) {
  speak(...wishes);
  for (const listener of listeners) listener();
}
