// The pages' words, from words.zh.json and words.en.json.

const LANGUAGES = ["zh", "en"];
const LOCALES = { zh: "zh-CN", en: "en-US" };

const catalogues = Object.fromEntries(LANGUAGES.map((code) => [code, {}]));

/** Adds the groups of words in NAME.zh.json and NAME.en.json. */
export function addWords(name) {
  const load = async (code) => (await fetch(new URL(`${name}.${code}.json`, import.meta.url))).json();
  return Promise.all(LANGUAGES.map(async (code) => Object.assign(catalogues[code], await load(code))));
}

await addWords("words");

export let language = LANGUAGES[0];
export const locale = () => LOCALES[language];
export const otherLanguage = () => LANGUAGES.find((code) => code !== language);

/** Takes the first of these that the pages speak, and puts its words into the static markup. */
export function speak(...wishes) {
  language = wishes.find((code) => LANGUAGES.includes(code)) ?? language;
  document.documentElement.lang = locale();
  for (const element of document.querySelectorAll("[data-word]")) element.textContent = t(element.dataset.word);
  for (const element of document.querySelectorAll("[data-hint]")) element.placeholder = t(element.dataset.hint);
  for (const element of document.querySelectorAll("[data-label]")) {
    element.setAttribute("aria-label", t(element.dataset.label));
    if (element.matches("button")) element.title = t(element.dataset.label);
  }
}

export function wordIn(code, key) {
  const [group, name] = key.split(".");
  return catalogues[code][group][name];
}

export const t = (key, values = {}) => wordIn(language, key).replace(/\{(\w+)\}/g, (_, name) => values[name]);

/** The name of a value that the service sent. One that has none, such as a shop's own key, is shown as it is. */
export function named(group, value) {
  const names = catalogues[language][group];
  return Object.hasOwn(names, value) ? names[value] : value;
}
