// Guards against a slip of the hand.

import { button, html } from "./dom.js";

/** Whether the user agrees to `action`, a button's label. Enter and Escape both decline. */
export function confirmed(question, consequence, action) {
  const dialog = html("dialog", { "aria-label": question },
    html("h3", {}, question),
    html("p", {}, consequence),
    html("footer", {}, button("Keep it", () => dialog.close(), "primary"), button(action, () => dialog.close("yes"))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

// The second click of a double click is not meant for whatever the first put under the pointer.
let pressed = null;
document.addEventListener("click", (event) => {
  const control = event.target.closest("button, a");
  if (event.detail < 2) pressed = control;
  else if (control && control !== pressed) {
    event.preventDefault();
    event.stopPropagation();
  }
}, { capture: true });

// A preview that is dragged would be dropped as a file, in its original's place.
document.addEventListener("dragstart", (event) => event.target.matches?.("img") && event.preventDefault());
