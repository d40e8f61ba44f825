// What the five jobs share: a stage, a form, progress while it works, and then a result.

import { button, html, icon } from "./dom.js";
import { addShowButtons, applyConditions } from "./forms.js";
import { Stage } from "./pickers.js";
import { clearProblems, showProblem } from "./problems.js";
import { Latest } from "./server.js";

/** Fires "reset" whenever its work or result is discarded. */
export class Job extends EventTarget {
  #runs = new Latest();
  #card = null;

  /** `work(signal)` runs on submit, under the label `doing`. The other options are the stage's. */
  constructor(id, { doing, work, ...options }) {
    super();
    this.section = document.getElementById(id);
    this.form = this.section.querySelector("form");
    this.fields = this.form.elements;
    this.stage = new Stage(this, this.section.querySelector(".stage"), options);
    addShowButtons(this.form);
    applyConditions(this.form);
    // A result must never outlive the settings that made it.
    this.form.addEventListener("input", () => {
      applyConditions(this.form);
      this.reset();
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.run(doing, work);
    });
  }

  /** The form's enabled fields that have these names. */
  values(...names) {
    const data = new FormData(this.form);
    return Object.fromEntries(names.map((name) => [name, data.get(name)]));
  }

  /** Back to the form: abandons any work, and clears its result and problems. */
  reset() {
    this.#runs.next();
    clearProblems(this.section);
    this.form.hidden = false;
    if (this.#card) {
      for (const link of this.#card.querySelectorAll("[download]")) URL.revokeObjectURL(link.href);
      this.#card.remove();
      this.#card = null;
      this.stage.show();
    }
    this.dispatchEvent(new Event("reset"));
  }

  complain(error, options) {
    showProblem(this.section, error, options);
  }

  async run(doing, work) {
    this.reset();
    const signal = this.#runs.next();
    const stop = this.#showProgress(doing);
    signal.addEventListener("abort", stop);
    try {
      await work(signal);
    } catch (error) {
      stop();
      if (!signal.aborted) this.complain(error);
    } finally {
      stop();
    }
  }

  /** `mood` is "good", "plain" or "wary". A `final` result takes the form's place. */
  showResult({ title, mood = "good", final = false }, ...content) {
    const back = () => {
      this.reset();
      this.form.querySelector("[type=submit]").focus();
    };
    this.#card = html("section", { class: `result ${mood}`, tabindex: -1, "aria-label": title },
      html("h3", {}, icon(mood), title),
      content.flat(),
      final && button("Back to the settings", back, "slight"));
    this.form.after(this.#card);
    this.form.hidden = final;
    this.#card.focus({ preventScroll: true });
    this.#card.scrollIntoView({ block: "nearest" });
  }

  /** Returns the function that ends it. */
  #showProgress(doing) {
    const submit = this.form.querySelector("[type=submit]");
    const started = performance.now();
    const clock = html("time");
    const tick = () => (clock.textContent = `${Math.round((performance.now() - started) / 1000)} s`);
    const timer = setInterval(tick, 1000);
    const cancel = button("Cancel", () => this.reset(), "slight");
    const progress = html("div", { class: "progress" },
      html("span", { role: "status" }, `${doing}…`),
      clock,
      cancel,
      html("div", { class: "bar", role: "progressbar", "aria-label": doing }));
    submit.before(progress);
    if (document.activeElement === submit) cancel.focus();
    submit.hidden = true;
    return () => {
      if (!progress.isConnected) return;
      clearInterval(timer);
      submit.hidden = false;
      if (document.activeElement === cancel) submit.focus();
      progress.remove();
    };
  }
}
