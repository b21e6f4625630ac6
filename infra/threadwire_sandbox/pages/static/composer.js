// A box to write in. Each person has a draft for each channel and thread, which lasts as long as the tab.

import { Attachments } from "./attachments.js";

export class Composer {
  #place = null;
  #opening = "";

  constructor(pane, { send, editLatest }) {
    this.field = pane.querySelector(".composer textarea");
    this.attachments = new Attachments(pane, this.field);
    this.field.addEventListener("input", () => this.#keep());
    this.field.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.isEmpty || this.attachments.files.length) send({ text: this.field.value, files: this.attachments.take() });
    });
    submitOnEnter(this.field);
    this.field.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowUp" || !this.isEmpty) return;
      event.preventDefault();
      editLatest();
    });
  }

  get isEmpty() {
    return ["", this.#opening.trim()].includes(this.field.value.trim());
  }

  // `opening` is what an empty draft starts with.
  show(place, opening = "") {
    if (place === this.#place) return;
    this.#place = place;
    this.#opening = opening;
    this.attachments.show(place);
    this.field.value = sessionStorage.getItem(`draft/${place}`) ?? opening;
  }

  write(text = this.#opening) {
    this.field.value = text;
    this.#keep();
  }

  focus() {
    this.field.focus();
  }

  #keep() {
    if (this.isEmpty) sessionStorage.removeItem(`draft/${this.#place}`);
    else sessionStorage.setItem(`draft/${this.#place}`, this.field.value);
  }
}

export function submitOnEnter(field) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
}
