// Before and after under a slider, their magnified difference, and a close-up of either.

import { ARROWS, button, hint, html, icon, segments, setVariables } from "./dom.js";
import { Latest, call } from "./server.js";

export class Comparison {
  #calls = new Latest();
  #differing = false;
  /** The close-up's centre, as shares of the width and height; null for the whole picture. */
  #centre = null;
  #whole;
  #closeUp = null;

  /** Takes over the stage of `job`, whose picture became `file`, until the job is reset. */
  constructor(job, file, preview) {
    this.job = job;
    this.files = { before: job.stage.file, after: file };
    this.#whole = { before: job.stage.view.preview, after: preview };
    job.addEventListener("reset", () => this.#calls.next(), { once: true });

    const slide = () => setVariables(this.overlay, { split: `${slider.value}%` });
    const slider = html("input", { type: "range", value: 50, "aria-label": "Before and after", oninput: slide });
    this.under = html("img");
    this.before = html("img", { class: "before", alt: "Before" });
    this.locator = html("button", {
      type: "button", class: "locator", "aria-label": "Place of the close-up. Arrow keys move it.",
      onclick: (event) => this.#point(event),
      onkeydown: (event) => this.#step(event),
    }, html("img", { alt: "" }), html("span"));
    this.overlay = html("div", { class: "comparison" },
      this.under, this.before,
      html("span", { class: "tag" }, "Before"), html("span", { class: "tag" }, "After"),
      html("div", { class: "divider" }, icon("slide")), slider, this.locator);
    this.zoom = button("Close-up", () => this.#moveTo(this.#centre ? null : [0.5, 0.5]), "slight");
    this.legend = hint();
    this.legend.setAttribute("aria-live", "polite");
    const views = { slider: "Before and after", difference: "Difference" };
    const choose = (view) => {
      this.#differing = view === "difference";
      this.#update();
    };
    const tools = [segments(`${job.section.id}-view`, "View", views, choose), this.zoom, this.legend];
    job.stage.show({ view: { ...job.stage.view, preview: null }, overlay: this.overlay, tools });
    slide();
    this.#update();
  }

  #moveTo(centre) {
    this.#centre = centre;
    this.#closeUp = null;
    this.#update();
  }

  #point({ detail, clientX, clientY }) {
    const { left, top, width, height } = this.locator.getBoundingClientRect();
    if (detail) this.#moveTo([(clientX - left) / width, (clientY - top) / height]);
  }

  #step(event) {
    const step = ARROWS[event.key];
    if (!step || !this.#closeUp) return;
    event.preventDefault();
    const { x, y, share } = this.#closeUp;
    this.#moveTo([x + (step[0] * share) / 2, y + (step[1] * share) / 2]);
  }

  /** Asks the server only for a view that is wanted and not yet here. */
  async #update() {
    const signal = this.#calls.next();
    this.zoom.setAttribute("aria-pressed", Boolean(this.#centre));
    try {
      if (this.#centre ? !this.#closeUp : this.#differing && !this.#whole.difference) {
        this.legend.textContent = "Comparing…";
        const [x, y] = this.#centre ?? [];
        const answer = await call("compare", { ...this.files, x, y }, signal);
        if (this.#centre) this.#closeUp = answer;
        else this.#whole = answer;
      }
      this.#draw(this.#closeUp ?? this.#whole);
    } catch (error) {
      if (!signal.aborted) this.legend.textContent = "";
      this.job.complain(error);
    }
  }

  #draw({ before, after, difference, gain, changed, x, y, share }) {
    const close = Boolean(this.#closeUp);
    this.before.src = before;
    this.under.src = this.#differing ? difference : after;
    this.under.alt = this.#differing ? "The difference" : "After";
    this.overlay.classList.toggle("differing", this.#differing);
    this.overlay.classList.toggle("close", close);
    this.locator.hidden = !close;
    if (close) {
      this.locator.firstChild.src = this.#whole.after;
      setVariables(this.locator, { x: `${100 * x}%`, y: `${100 * y}%`, size: `${100 * share}%` });
    }
    const magnified = gain > 1 ? `, magnified ${gain} times` : "";
    const loss = /\.(jpg|avif|heic)$/.test(this.files.after.name) ? " It includes the format’s own loss." : "";
    const legend = changed ? `What changed${magnified}.${loss}` : "Nothing changed here.";
    this.legend.textContent = this.#differing ? legend : "";
  }
}
