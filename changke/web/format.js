// Numbers, money and times in the page's language.

import { h } from "./dom.js";
import { locale, t } from "./words.js";

const MINUTE = 60_000;

export const number = (value, options) => value.toLocaleString(locale(), options);

export function money(amount, currency) {
  const isCode = /^[A-Za-z]{3}$/.test(currency);
  return isCode ? number(Number(amount), { style: "currency", currency }) : `${amount} ${currency}`;
}

export function day(at) {
  const date = new Date(at);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString(locale(), { year, month: "short", day: "numeric" });
}

export const timeOfDay = (at) => new Date(at).toLocaleTimeString(locale(), { timeStyle: "short" });

export const moment = (at) => `${day(at)} ${timeOfDay(at)}`;

export const variant = (options) => Object.values(options ?? {}).join(" / ");

export const initial = (name) => [...name.trim()][0]?.toUpperCase();

function elapsed(at) {
  const minutes = Math.floor((Date.now() - new Date(at)) / MINUTE);
  if (minutes < 1) return t("time.now");
  if (minutes < 60) return t("time.minutes", { count: minutes });
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? t("time.hours", { count: hours }) : t("time.days", { count: Math.floor(hours / 24) });
}

/** The time since a moment, which keeps itself up to date. */
export const since = (at) => h("time.since", { datetime: at, title: moment(at) }, elapsed(at));

setInterval(() => {
  for (const time of document.querySelectorAll("time.since")) time.textContent = elapsed(time.dateTime);
}, MINUTE / 4);
