// Files that are dropped or pasted anywhere on the page.

const takers = new Map();
let lit = null;

/** Gives `take` the files dropped on `element`, and if that is a stage, those that miss. */
export function acceptFiles(element, take) {
  takers.set(element, take);
}

function destination(event) {
  const job = document.querySelector(".job:not([hidden])");
  return event.target.closest?.(".slot") ?? job.querySelector(".stage");
}

function light(element) {
  lit?.classList.remove("dropping");
  element?.classList.add("dropping");
  lit = element;
}

function deliver(event, files) {
  light(null);
  if (!files.length) return;
  event.preventDefault();
  takers.get(destination(event))([...files]);
}

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  light(destination(event));
});
document.addEventListener("dragleave", (event) => event.relatedTarget || light(null));
document.addEventListener("drop", (event) => deliver(event, event.dataTransfer.files));

document.addEventListener("paste", (event) => {
  const { types, files } = event.clipboardData;
  // Word processors put a picture of copied text on the clipboard, beside the text.
  const typing = event.target.matches?.("textarea, [type=text], [type=password]");
  if (!(typing && types.includes("text/plain"))) deliver(event, files);
});
