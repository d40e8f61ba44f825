// Showing a problem beside the field that caused it.

import { bringIntoView, html } from "./dom.js";
import { explanation } from "./server.js";

export function clearProblems(section) {
  for (const problem of section.querySelectorAll(".problem")) problem.remove();
  for (const control of section.querySelectorAll("[aria-invalid]")) {
    control.removeAttribute("aria-invalid");
    control.removeAttribute("aria-errormessage");
  }
}

/** Work that the user abandoned is no problem, and shows nothing. */
export function showProblem(section, error, { focus = true } = {}) {
  if (error.name === "AbortError") return;
  clearProblems(section);
  const id = `${section.id}-problem`;
  const note = html("p", { class: "problem", role: "alert", id }, explanation(error));
  const field = section.querySelector(`[data-field="${error.field}"]`);
  if (!field || field.closest("[hidden]")) {
    const form = section.querySelector("form");
    (form.hidden ? form.parentElement : form.querySelector(".actions")).prepend(note);
  } else {
    field.append(note);
    field.closest("details")?.setAttribute("open", "");
    const usable = [...field.querySelectorAll("input, select, textarea, button")].filter(
      (control) => !control.disabled && !control.closest("[hidden]"),
    );
    const control = usable.find(({ type }) => type !== "radio") ?? usable.find(({ checked }) => checked);
    control?.setAttribute("aria-invalid", "true");
    control?.setAttribute("aria-errormessage", id);
    if (focus) control?.focus({ preventScroll: true });
  }
  bringIntoView(note);
}
