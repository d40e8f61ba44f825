// What every form does without being asked.

import { button, hint, html } from "./dom.js";
import { Problem } from "./server.js";
import { sentence } from "./words.js";

/** Shows each `data-when="name=value"` or `"name!=value"` element only while all its conditions hold. */
export function applyConditions(form) {
  for (const element of form.querySelectorAll("[data-when]")) {
    const conditions = [...element.dataset.when.matchAll(/(\w+)(!?)=(\S*)/g)];
    element.hidden = conditions.some(([, name, not, value]) => (form.elements[name].value === value) === Boolean(not));
    if (element.matches("fieldset")) element.disabled = element.hidden;
  }
}

/** Gives each password and key a button that shows it. */
export function addShowButtons(form) {
  for (const input of form.querySelectorAll("[type=password]:not([data-follows])")) {
    const inputs = [input, ...form.querySelectorAll(`[data-follows=${input.name}]`)];
    const toggle = button("Show", () => {
      const show = input.type === "password";
      for (const each of inputs) each.type = show ? "text" : "password";
      toggle.setAttribute("aria-pressed", show);
    }, "slight");
    toggle.setAttribute("aria-pressed", false);
    // Once shown it is plain text, which some browsers send away to be spell-checked.
    for (const each of inputs) each.spellcheck = false;
    const wrapper = html("div", { class: "masked" });
    // After the last, so that Tab leads from a password straight to its repeat.
    inputs.at(-1).replaceWith(wrapper);
    wrapper.append(inputs.at(-1), toggle);
  }
}

/** Lists `methods` in the form's method menu. Returns a function that gives the chosen one. */
export function offerMethods(form, methods) {
  const menu = form.elements.method;
  const chosen = () => methods.find(({ name }) => name === menu.value);
  const summary = hint();
  const describe = () => (summary.textContent = chosen() ? sentence(chosen().summary) : "");
  menu.append(...methods.map(({ name }, index) => html("option", { value: name }, index ? name : "Default")));
  menu.after(summary);
  menu.addEventListener("input", describe);
  describe();
  return chosen;
}

/** A browser gives a number that it cannot read as an empty field, which would pass for no setting. */
export function checkNumbers(form) {
  const bad = [...form.querySelectorAll("[type=number]:enabled")].find(({ validity }) => validity.badInput);
  if (bad) throw new Problem("Give this as a number", bad.name);
}

const usualValue = (control) => control.defaultValue ?? control.options[0]?.value ?? "";

/** Names, beside "More options", each one that was changed, since it acts while it is folded away. */
export function showChangedOptions(form) {
  const summary = form.querySelector("details > summary");
  if (!summary) return;
  const changed = [...summary.parentElement.querySelectorAll(":is(input, select):enabled")]
    .filter((control) => control.value !== usualValue(control))
    .map((control) => `${control.labels[0].textContent}: ${control.selectedOptions?.[0].text ?? control.value}`);
  summary.replaceChildren(summary.firstChild, html("b", {}, changed.map((option) => ` · ${option}`)));
}

/** By default, back to its usual value. Only the field's own listeners hear, so no work is abandoned. */
export function setField(control, value = usualValue(control)) {
  control.value = value;
  control.dispatchEvent(new Event("input"));
  showChangedOptions(control.form);
}
