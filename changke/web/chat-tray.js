// The photos that will go with the next message. Each is uploaded as soon as it is picked, pasted, dropped or taken.

import { ApiError, route, upload } from "./api.js";
import { byId, h, showEach } from "./dom.js";
import { explain, toast } from "./feedback.js";
import { icon } from "./icons.js";
import { thumbnail } from "./photos.js";
import { t } from "./words.js";

// As the service's own limits.
const MOST_PHOTOS = 10;
const LARGEST_BYTES = 20 * 2 ** 20;
const REFUSALS = { invalid_input: "unreadable", too_large: "too_large", quota_exceeded: "quota" };

export class Tray {
  /** `{key, id, arrival}`, with no id while it is being uploaded. */
  #photos = [];
  #added = 0;
  #owner;
  #onChange;

  /** `owner` gives the id of the customer who is chatting. */
  constructor(owner, onChange) {
    this.#owner = owner;
    this.#onChange = onChange;
    for (const input of document.querySelectorAll("#composer input[type=file]")) {
      input.previousElementSibling.addEventListener("click", () => input.click());
      input.addEventListener("change", () => {
        this.#add([...input.files]);
        // Or picking the same file again would be no change.
        input.value = "";
      });
    }
    const take = (event, { files }) => {
      if (files.length === 0 || document.body.dataset.stage !== "open") return;
      event.preventDefault();
      this.#add([...files]);
    };
    // Cells copied from a spreadsheet come with a picture of themselves.
    const hasText = ({ types }) => types.includes("text/plain") && types.includes("text/html");
    document.addEventListener("paste", (event) => hasText(event.clipboardData) || take(event, event.clipboardData));
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
  }

  get isEmpty() {
    return this.#photos.length === 0;
  }

  get ids() {
    return this.#photos.map(({ id }) => id).filter(Boolean);
  }

  set ids(ids) {
    this.#set(ids.map((id) => ({ key: ++this.#added, id })));
  }

  /** Waits for the uploads, and returns whether all of them arrived. */
  async uploaded() {
    while (this.#photos.some(({ id }) => !id)) {
      if ((await Promise.all(this.#photos.map(({ arrival }) => arrival))).includes(false)) return false;
    }
    return true;
  }

  draw() {
    showEach(byId("tray"), this.#photos.map(({ key, id }) => ({ key, id })), ({ key, id }) =>
      h(
        "li",
        id ? thumbnail(id) : h("span.photo.uploading", { role: "img", "aria-label": t("photo.uploading") }, icon("picture")),
        h("button.remove", { "aria-label": t("photo.remove"), onclick: () => this.#remove(key) }, icon("close")),
      ),
    );
  }

  #add(files) {
    for (const file of files) {
      if (this.#photos.length === MOST_PHOTOS) return toast(t("photo.too_many", { count: MOST_PHOTOS }));
      if (file.size > LARGEST_BYTES) {
        toast(t("photo.too_large"));
      } else {
        const photo = { key: ++this.#added };
        photo.arrival = this.#upload(photo, file);
        this.#set([...this.#photos, photo]);
      }
    }
  }

  async #upload(photo, file) {
    try {
      photo.id = (await upload(route`users/${this.#owner()}/attachments`, file)).id;
      this.#set(this.#photos);
      return true;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      toast(REFUSALS[error.code] ? t(`photo.${REFUSALS[error.code]}`) : explain(error));
      this.#remove(photo.key);
      return false;
    }
  }

  #remove(key) {
    this.#set(this.#photos.filter((photo) => photo.key !== key));
  }

  #set(photos) {
    this.#photos = photos;
    this.draw();
    this.#onChange();
  }
}
