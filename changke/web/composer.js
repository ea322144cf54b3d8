// The box that messages are typed in.

const LONGEST_MESSAGE = 8000;
// Safari ends a composition before it reports the Enter that ended it, and marks that key only by this code.
const INPUT_METHOD_KEY = 229;

export class Composer {
  #input;

  /** `onSend` gets the text, and clears the box once it has taken it. With `hasMore()` true, the text may be empty. */
  constructor(form, onSend, hasMore = () => false) {
    this.#input = form.querySelector("textarea");
    this.#input.maxLength = LONGEST_MESSAGE;
    this.#input.addEventListener("input", () => this.#fit());
    this.#input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === INPUT_METHOD_KEY) return;
      event.preventDefault();
      form.requestSubmit();
    });
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (this.text.trim() || hasMore()) onSend(this.text.trim());
    });
  }

  get text() {
    return this.#input.value;
  }

  set text(text) {
    this.#input.value = text;
    this.#fit();
  }

  /** Not on a touch screen, where the keyboard would cover the reply. */
  focus() {
    if (matchMedia("(pointer: fine)").matches) this.#input.focus();
  }

  #fit() {
    this.#input.style.height = "";
    if (this.text) this.#input.style.height = `${this.#input.scrollHeight}px`;
  }
}
