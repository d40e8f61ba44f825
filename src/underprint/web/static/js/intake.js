// Files that are dropped or pasted anywhere on the page.

const TEXT_FIELDS = "textarea, [type=text], [type=password]";
const pickers = new Map();
let lit = null;

/** Gives `picker` the files that are dropped on its `root`, or that seem to be meant for it. */
export function acceptFiles(picker) {
  pickers.set(picker.root, picker);
}

/** For a paste, or a drop that missed: an empty place, the nearest first; else a slot; else the stage. */
function likeliest(target) {
  const job = document.querySelector(".job:not([hidden])");
  const stage = pickers.get(job.querySelector(".stage"));
  const slots = [...job.querySelectorAll(".slot")].filter((slot) => !slot.closest("[hidden]")).map((slot) => pickers.get(slot));
  const near = slots.filter(({ root }) => root.closest(".field").contains(target));
  return [...near, stage, ...slots].find(({ isEmpty }) => isEmpty) ?? near[0] ?? slots[0] ?? stage;
}

const under = (target) => pickers.get(target.closest?.(".slot, .stage"));

function light(element) {
  lit?.classList.remove("dropping");
  element?.classList.add("dropping");
  lit = element;
}

function deliver(event, files, aimedAt) {
  if (!files.length) return;
  event.preventDefault();
  if (document.querySelector("dialog")) return;
  (aimedAt ?? likeliest(event.target)).take([...files], { stray: !aimedAt });
}

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  light((under(event.target) ?? likeliest(event.target)).root);
});
document.addEventListener("dragleave", (event) => event.relatedTarget || light(null));
document.addEventListener("drop", (event) => {
  light(null);
  deliver(event, event.dataTransfer.files, under(event.target));
});

document.addEventListener("paste", (event) => {
  const { types, files } = event.clipboardData;
  // Word processors put a picture of copied text on the clipboard, beside the text.
  if (!(event.target.matches?.(TEXT_FIELDS) && types.includes("text/plain"))) deliver(event, files);
});
