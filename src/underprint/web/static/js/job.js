// What the jobs share: a stage, a form, progress while it works, and then a result.

import { bringIntoView, button, html, icon } from "./dom.js";
import { addShowButtons, applyConditions, setField, showChangedOptions } from "./forms.js";
import { Stage } from "./pickers.js";
import { clearProblems, showProblem } from "./problems.js";
import { Latest } from "./server.js";

/** Fires "reset" whenever its work or result is discarded. */
export class Job extends EventTarget {
  #runs = new Latest();
  #card = null;
  #working = null;
  #isSaved = false;
  #isPainted;
  /** The fields that another job filled in for its `file`, and that the user has left alone. */
  #loan = { file: null, fields: new Set() };
  runsBegun = 0;

  /**
   * `work(signal)` runs on submit, under the label `doing`, if `maySubmit()`. A job that `makesFiles`
   * guards its picture and result, as it does while `isPainted()`. The other options are the stage's.
   */
  constructor(id, { doing, work, maySubmit = () => true, makesFiles = false, isPainted = () => false, ...options }) {
    super();
    this.section = document.getElementById(id);
    this.form = this.section.querySelector("form");
    this.fields = this.form.elements;
    this.makesFiles = makesFiles;
    this.#isPainted = isPainted;
    const onChange = () => {
      if (this.stage.source !== this.#loan.file) this.#loan.fields.forEach((field) => setField(field));
      options.onChange?.();
    };
    this.stage = new Stage(this, this.section.querySelector(".stage"), { ...options, onChange });
    addShowButtons(this.form);
    applyConditions(this.form);
    // A result must never outlive the settings that made it.
    this.form.addEventListener("input", ({ target }) => {
      this.#loan.fields.delete(target);
      applyConditions(this.form);
      showChangedOptions(this.form);
      this.reset();
    });
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      if (maySubmit()) this.run(doing, work);
    });
    addEventListener("beforeunload", (event) => this.atStake && event.preventDefault());
  }

  /** What another picture would cost the user, as a sentence; or "". */
  get atStake() {
    if (!this.makesFiles || (this.#card && this.#isSaved)) return "";
    const losses = [this.#card && "a result that is not yet downloaded", this.#isPainted() && "your brushwork"].filter(Boolean);
    return losses.length ? `You would lose ${losses.join(", and ")}.` : "";
  }

  /** Opens another job's `file`, with `values` in the form that last only as long as that picture. */
  borrow(file, values) {
    this.stage.clear();
    for (const [name, value] of Object.entries(values)) setField(this.fields[name], value);
    this.#loan = { file, fields: new Set(Object.keys(values).map((name) => this.fields[name])) };
    this.stage.take([file]);
  }

  /** The form's enabled fields that have these names. */
  values(...names) {
    const data = new FormData(this.form);
    return Object.fromEntries(names.map((name) => [name, data.get(name)]));
  }

  cancel() {
    this.#runs.next();
  }

  /** Back to the form: abandons any work, and clears its result and problems. */
  reset() {
    this.cancel();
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

  /** Asking again for the work that is under way changes nothing. */
  async run(doing, work) {
    if (this.#working === work) return;
    this.reset();
    this.runsBegun++;
    const signal = this.#runs.next();
    const stop = this.#showProgress(doing, work);
    signal.addEventListener("abort", stop);
    try {
      await work(signal);
      stop();
      // Only now has the stage above it taken its final height.
      if (!signal.aborted && this.#card) bringIntoView(this.#card);
    } catch (error) {
      stop();
      if (!signal.aborted) this.complain(error);
    }
  }

  /** `mood` is "good", "plain", "wary" or "wrong". A `final` result takes the form's place. */
  showResult({ title, mood = "good", final = false }, ...content) {
    const back = () => {
      this.reset();
      this.form.querySelector("[type=submit]").focus();
    };
    this.#card = html("section", { class: `result ${mood}`, tabindex: -1, "aria-label": title },
      html("h3", {}, icon(mood), title),
      content.flat(),
      final && button("Back to the settings", back, "slight"));
    this.#isSaved = false;
    this.#card.querySelector("[download]")?.addEventListener("click", () => (this.#isSaved = true));
    this.form.after(this.#card);
    this.form.hidden = final;
    this.#card.focus({ preventScroll: true });
    bringIntoView(this.#card);
  }

  /** Returns the function that ends it. */
  #showProgress(doing, work) {
    const submit = this.form.querySelector("[type=submit]");
    const started = performance.now();
    const clock = html("time");
    // It lies where the button was, so it waits until a double press is over.
    const cancel = button("Cancel", () => this.reset(), "slight");
    cancel.disabled = true;
    const timer = setInterval(() => {
      clock.textContent = `${Math.round((performance.now() - started) / 1000)} s`;
      cancel.disabled = false;
    }, 1000);
    const progress = html("div", { class: "progress", tabindex: -1 },
      html("span", { role: "status" }, `${doing}…`),
      clock,
      cancel,
      html("div", { class: "bar", role: "progressbar", "aria-label": doing }));
    submit.before(progress);
    if (document.activeElement === submit) progress.focus({ preventScroll: true });
    submit.hidden = true;
    bringIntoView(progress);
    this.#working = work;
    return () => {
      if (!progress.isConnected) return;
      this.#working = null;
      clearInterval(timer);
      submit.hidden = false;
      if (progress.contains(document.activeElement)) submit.focus({ preventScroll: true });
      progress.remove();
    };
  }
}
