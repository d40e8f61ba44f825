// Choosing a file: on a job's stage, or in a small slot of its form. Its bytes are never altered.

import { button, hint, html, icon, setVariables } from "./dom.js";
import { acceptFiles } from "./intake.js";
import { Latest, Problem, bundled, call, checkSize, explanation } from "./server.js";
import { confirmed } from "./slips.js";
import { fileSize } from "./words.js";

const PICTURES = "image/*,.heic,.heif,.avif,.tif,.tiff";

/** Resets its job when the file is replaced, and calls `onChange`. A file that fails changes nothing. */
class Picker {
  file = null;
  /** The file as it was given, of which `file` is a copy. */
  source = null;
  /** The server's upright preview of a picture, with its size. */
  view = null;
  /** The name of the file that is on its way in. */
  opening = null;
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
    acceptFiles(this);
  }

  get isEmpty() {
    return !this.file && this.opening === null;
  }

  /** A `stray` file was not aimed at this picker, so it may have been meant for another. */
  take(files, { stray = false } = {}) {
    if (files.length === 1) this.#loading = this.#load(files[0], stray, this.#loads.next());
    else if (files.length) this.job.complain(new Problem(`That is ${files.length} files; give one at a time`, this.field));
  }

  clear() {
    this.#loads.next();
    this.#setOpening(null);
    this.job.reset();
    this.#set(null, null, null);
  }

  /** The file, once it has loaded; or else `request` as a Problem. */
  async needed(request) {
    await this.#loading;
    if (!this.file) throw new Problem(request, this.field);
    return this.file;
  }

  async #load(original, stray, signal) {
    const { job } = this;
    const runs = job.runsBegun;
    // A run that began after this file was given is waiting for it.
    const isAwaited = () => job.runsBegun > runs;
    this.#setOpening(original.name);
    try {
      checkSize(original.size);
      const file = await inMemory(original);
      if (this.pictures && !file.size) throw new Problem("The file is empty; choose another");
      const endpoint = this.pdf ? "preview/page" : "preview";
      const view = this.pictures ? await call(endpoint, { picture: file }, signal) : null;
      signal.throwIfAborted();
      const agreed = await this.#mayReplace(file, stray);
      signal.throwIfAborted();
      this.#setOpening(null);
      if (!agreed) return;
      if (!isAwaited()) job.reset();
      this.#set(original, file, view);
    } catch (error) {
      if (signal.aborted) return;
      this.#setOpening(null);
      if (isAwaited()) job.cancel();
      job.complain(new Problem(`“${original.name}” was not opened. ${explanation(error)}`, this.field));
    }
  }

  async #mayReplace(file, stray) {
    const loss = this.job.atStake;
    if (!this.file || !(stray ? this.job.makesFiles : loss && this instanceof Stage)) return true;
    return confirmed(`Replace “${this.file.name}”?`, `“${file.name}” would take its place. ${loss}`, "Replace it");
  }

  #setOpening(name) {
    this.opening = name;
    this.label();
  }

  #set(source, file, view) {
    Object.assign(this, { source, file, view });
    this.draw();
    this.onChange();
  }

  get name() {
    return this.opening === null ? this.file?.name : `Opening ${this.opening}…`;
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
    const sample = () => bundled("/sample.jpg", "astronaut.jpg").then(
      (file) => this.take([file]),
      (error) => job.complain(new Problem(explanation(error), this.field)));
    const remove = async () => {
      if (!job.atStake || (await confirmed(`Remove “${this.file.name}”?`, job.atStake, "Remove it"))) this.clear();
    };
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
      html("b"), hint(), button("Replace", choose, "slight"), button("Remove", remove, "slight"));
    root.append(this.table, this.caption, this.tools, this.input);
    this.draw();
  }

  label() {
    this.invitation.querySelector("h3").textContent = (!this.file && this.name) || this.prompt;
    this.caption.querySelector("b").textContent = this.file && this.name;
  }

  draw() {
    const hadFocus = this.root.contains(document.activeElement);
    this.label();
    this.caption.querySelector(".hint").textContent = this.file && this.details;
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

/** A slot that shows, with all that follows it in its field, only while the `box` before it is ticked. */
export function optionalSlot(job, box, options) {
  const root = box.closest("label").nextElementSibling;
  const slot = new Slot(job, root, options);
  box.addEventListener("input", () => {
    for (let part = root; part; part = part.nextElementSibling) part.hidden = !box.checked;
  });
  return Object.assign(slot, { ifWanted: () => (box.checked ? slot.needed(`${options.prompt} first`) : null) });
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

  label() {
    this.face.querySelector("b").textContent = this.name ?? this.prompt;
  }

  draw() {
    const { file, view } = this;
    this.face.replaceChildren(
      view ? html("img", { src: view.preview, alt: "" }) : icon(this.pictures ? "picture" : "file"),
      html("span", {},
        html("b"),
        html("span", { class: "hint" }, file ? this.details : "or drop or paste it here")));
    this.label();
  }
}
