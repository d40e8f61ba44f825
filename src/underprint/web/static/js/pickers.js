// Choosing a file: on a job's stage, or in a small slot of its form. Its bytes are never altered.

import { button, hint, html, icon, setVariables } from "./dom.js";
import { acceptFiles } from "./intake.js";
import { Latest, Problem, bundled, call, checkSize } from "./server.js";
import { fileSize, sentence } from "./words.js";

const PICTURES = "image/*,.heic,.heif,.avif,.tif,.tiff";

/** Resets its job when the file is replaced, and calls `onChange` after every change. */
class Picker {
  file = null;
  /** The server's upright preview of a picture, with its size and notes. */
  view = null;
  #loads = new Latest();
  #loading = Promise.resolve();

  constructor(job, root, { pictures = true, pdf = false, onChange = () => {} }) {
    Object.assign(this, { job, root, pictures, pdf, onChange });
    this.field = root.closest("[data-field]").dataset.field;
    const accept = pictures && PICTURES + (pdf ? ",.pdf" : "");
    const onchange = () => {
      this.take([...this.input.files]);
      this.input.value = "";
    };
    this.input = html("input", { type: "file", accept, hidden: true, onchange });
    acceptFiles(root, (files) => this.take(files));
  }

  take(files) {
    if (files.length === 1) this.#loading = this.#load(files[0], this.#loads.next());
    else if (files.length) this.job.complain(new Problem(`That is ${files.length} files; take one at a time`, this.field));
  }

  clear() {
    this.#loads.next();
    this.#set(null, null);
  }

  /** The file, once it has loaded; or else `request` as a Problem. */
  async needed(request) {
    await this.#loading;
    if (!this.file) throw new Problem(request, this.field);
    return this.file;
  }

  async #load(original, signal) {
    this.#set(null, null);
    this.draw(`Opening ${original.name}…`);
    try {
      checkSize(original.size);
      const file = await inMemory(original);
      const endpoint = this.pdf ? "preview/page" : "preview";
      const view = this.pictures ? await call(endpoint, { picture: file }, signal) : null;
      signal.throwIfAborted();
      this.#set(file, view);
    } catch (error) {
      if (signal.aborted) return;
      this.#set(null, null);
      this.job.complain(new Problem(error.message, this.field));
    }
  }

  #set(file, view) {
    Object.assign(this, { file, view });
    // A job that is waiting for this file goes on.
    if (!file) this.job.reset();
    this.draw();
    this.onChange();
  }

  get details() {
    const { view, file } = this;
    const shape = view && (view.pages ? "PDF" : `${view.width} × ${view.height}`);
    return [shape, fileSize(file.size)].filter(Boolean).join(" · ");
  }
}

/** A copy, so that moving or overwriting the file on disk cannot change the job. */
async function inMemory(file) {
  try {
    return new File([await file.arrayBuffer()], file.name);
  } catch {
    throw new Problem("That is a folder, or a file that cannot be opened; choose another");
  }
}

export class Stage extends Picker {
  #preview;
  #picture;

  constructor(job, root, options) {
    super(job, root, options);
    const choose = () => this.input.click();
    const sample = async () => this.take([await bundled("/sample.jpg", "astronaut.jpg")]);
    this.prompt = options.prompt;
    this.invitation = html("div", { class: "invitation" },
      icon("picture"),
      html("h3", { "aria-live": "polite" }),
      hint(`or paste it. JPEG, PNG, HEIC, TIFF, WebP${this.pdf ? ", PDF" : ""} and more.`),
      button(this.pdf ? "Choose a picture or PDF" : "Choose a picture", choose),
      options.sample && button("Try a sample", sample, "slight"));
    this.table = html("div", { class: "table" });
    this.plate = html("div", { class: "plate" });
    this.tools = html("div", { class: "tools" });
    this.caption = html("div", { class: "caption" },
      html("b"), hint(), button("Replace", choose, "slight"), button("Remove", () => this.clear(), "slight"));
    this.notes = hint();
    root.append(this.table, this.caption, this.tools, this.notes, this.input);
    this.draw();
  }

  draw(waiting) {
    const hadFocus = this.root.contains(document.activeElement);
    this.invitation.querySelector("h3").textContent = waiting ?? this.prompt;
    this.caption.querySelector("b").textContent = this.file?.name;
    this.caption.querySelector(".hint").textContent = this.file && this.details;
    this.notes.textContent = this.view?.notes.map(sentence).join(" ");
    this.notes.hidden = !this.notes.textContent;
    this.show();
    if (hadFocus) (this.file ? this.caption : this.invitation).querySelector("button").focus();
  }

  /** Shows `view`, or the chosen picture, or the invitation; under `overlay` and above `tools`. */
  show({ view = this.view, overlay, tools = [] } = {}) {
    this.caption.hidden = !this.file;
    this.tools.hidden = !tools.length;
    this.tools.replaceChildren(...tools);
    const shown = view ? this.plate : this.invitation;
    if (!shown.isConnected) this.table.replaceChildren(shown);
    setVariables(this.table, { ratio: view ? view.width / view.height : "" });
    // A preview is a long address, which is slow to take in again.
    if (view?.preview !== this.#preview) {
      this.#preview = view?.preview;
      this.#picture = this.#preview && html("img", { src: this.#preview, alt: view.alt ?? "The chosen picture" });
    }
    this.plate.replaceChildren(...[this.#picture, overlay].filter(Boolean));
  }
}

export class Slot extends Picker {
  constructor(job, root, options) {
    super(job, root, options);
    this.prompt = options.prompt;
    this.face = button(null, () => this.input.click(), "slot-face");
    root.classList.add("slot");
    root.append(this.face, this.input);
    this.draw();
  }

  draw(waiting) {
    const { file, view } = this;
    this.face.replaceChildren(
      view ? html("img", { src: view.preview, alt: "" }) : icon(this.pictures ? "picture" : "file"),
      html("span", {},
        html("b", {}, waiting ?? file?.name ?? this.prompt),
        html("span", { class: "hint" }, file ? this.details : "or drop it here")));
  }
}
