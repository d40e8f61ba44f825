// What every form does without being asked.

import { button, hint, html } from "./dom.js";
import { sentence } from "./words.js";

/** Shows each `data-when="name=value"` or `"name!=value"` element only while that holds. */
export function applyConditions(form) {
  for (const element of form.querySelectorAll("[data-when]")) {
    const [, name, not, value] = element.dataset.when.match(/(\w+)(!?)=(.*)/);
    element.hidden = (form.elements[name].value === value) === Boolean(not);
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
  menu.append(...methods.map(({ name }) => html("option", {}, name)));
  menu.after(summary);
  menu.addEventListener("input", describe);
  describe();
  return chosen;
}
