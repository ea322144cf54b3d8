// What the demo adds to the chat: customers to play, things to say, and the inspector beside it.

import { get, route } from "./api.js";
import { byId, h, show, showEach } from "./dom.js";
import { initial } from "./format.js";
import { Inspector } from "./inspector.js";
import { inTab } from "./storage.js";

export class Demo {
  #inspector = new Inspector(byId("inspector"));
  #inspection = {};
  #customers;

  constructor(customers) {
    this.#customers = customers;
    document.body.classList.add("demo");
    for (const id of ["inspect", "close-inspector"]) {
      byId(id).addEventListener("click", () => document.body.classList.toggle("inspecting"));
    }
  }

  get lastPlayed() {
    return this.#customers.find(({ user_id }) => user_id === inTab.get("demo.customer")) ?? this.#customers[0];
  }

  /** Before a conversation begins there is only memory to show. */
  read({ userId, transcript: { sessionId } }) {
    return get(sessionId ? route`sessions/${sessionId}/inspection` : route`users/${userId}/memory`);
  }

  take(inspection) {
    this.#inspection = inspection;
  }

  draw(conversation, on) {
    const { userId, transcript, unlisted } = conversation;
    const said = new Set([...transcript.messages, ...unlisted].map(({ text }) => text));
    const suggestions = this.#customers.find(({ user_id }) => user_id === userId)?.suggestions ?? [];
    const people = this.#customers.map((customer) => ({ customer, chosen: customer.user_id === userId }));
    showEach(byId("customers"), people, (person) => customerButton(person, on));
    show(byId("suggestions"), suggestions.filter((text) => !said.has(text)), (texts) =>
      texts.map((text) => h("button.chip", { onclick: () => on.send(text) }, text)),
    );
    this.#inspector.draw(this.#inspection);
  }
}

function customerButton({ customer, chosen }, on) {
  const onclick = () => {
    inTab.set("demo.customer", customer.user_id);
    on.play(customer);
  };
  return h("button.customer", { "aria-pressed": chosen, onclick }, h("span.avatar", initial(customer.name)), customer.name);
}
