// Customers' photos, as both pages draw them. An <img> cannot carry a token, so each one is fetched by script.

import { ApiError, download, route } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./words.js";

/** A row of small pictures, each of which opens at full size. */
export const photoStrip = (ids) => ids?.length > 0 && h("div.photos", ids.map(thumbnail));

export function thumbnail(id) {
  const picture = h("img", { alt: t("photo.name") });
  const button = h("button.photo", { onclick: () => (picture.naturalWidth ? enlarge(id) : load()) }, picture);
  const load = () => {
    button.replaceChildren(picture);
    return fetchInto(picture, id).then((came) => came || button.replaceChildren(h("small", t("photo.missing"))));
  };
  load();
  return button;
}

function enlarge(id) {
  const picture = h("img", { alt: t("photo.name") });
  const close = h("button.icon-button", { "aria-label": t("common.close") }, icon("close"));
  const dialog = h("dialog.viewer", { onclick: () => dialog.close(), onclose: () => dialog.remove() }, picture, close);
  fetchInto(picture, id).then((came) => came || dialog.close());
  document.body.appendChild(dialog).showModal();
}

/** Returns whether the photo came. Only the picture holds on to it, so an erased one stays nowhere in the page. */
async function fetchInto(picture, id) {
  try {
    picture.src = URL.createObjectURL(await download(route`attachments/${id}`));
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return false;
  }
  picture.addEventListener("load", () => URL.revokeObjectURL(picture.src));
  return true;
}
