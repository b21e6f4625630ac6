// The files that wait in a box to be sent with its message. They are pasted, dropped on the pane, or chosen.

export class Attachments {
  #byPlace = new Map();
  #place = null;
  #list;

  constructor(pane, field) {
    this.#list = pane.querySelector(".attached");
    const picker = pane.querySelector(".composer input[type=file]");
    const add = (files) => {
      this.add(files);
      field.focus();
    };
    pane.querySelector(".attach").addEventListener("click", () => picker.click());
    picker.addEventListener("change", () => {
      add(picker.files);
      picker.value = "";
    });
    field.addEventListener("paste", (event) => {
      // A spreadsheet's cells come both as text and as a picture of them, and the text is what was meant.
      if (!event.clipboardData.files.length || event.clipboardData.types.includes("text/rtf")) return;
      event.preventDefault();
      add(event.clipboardData.files);
    });
    pane.addEventListener("dragover", (event) => pane.classList.toggle("drop-here", holdsFiles(event)));
    pane.addEventListener("dragleave", () => pane.classList.remove("drop-here"));
    pane.addEventListener("drop", (event) => {
      pane.classList.remove("drop-here");
      if (holdsFiles(event)) add(event.dataTransfer.files);
    });
    this.#list.addEventListener("click", (event) => {
      const buttons = [...this.#list.querySelectorAll("button")];
      if (!buttons.includes(event.target)) return;
      this.#set(this.files.toSpliced(buttons.indexOf(event.target), 1));
      field.focus();
    });
  }

  get files() {
    return this.#byPlace.get(this.#place) ?? [];
  }

  show(place) {
    this.#place = place;
    this.#set(this.files);
  }

  add(files) {
    this.#set([...this.files, ...files]);
  }

  take() {
    const { files } = this;
    this.#set([]);
    return files;
  }

  #set(files) {
    this.#byPlace.set(this.#place, files);
    this.#list.replaceChildren(...files.map(chip));
  }
}

const holdsFiles = (event) => event.dataTransfer.types.includes("Files");

function chip({ name }) {
  const item = document.querySelector("#attachment").content.firstElementChild.cloneNode(true);
  item.querySelector("span").textContent = name;
  item.querySelector("button").ariaLabel = `Remove ${name}`;
  return item;
}

// Left to itself, a browser leaves the page to open a file that is dropped on it.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => holdsFiles(event) && event.preventDefault());
