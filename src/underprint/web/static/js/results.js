// The parts of a result card.

import { button, hint, html, icon } from "./dom.js";
import { sentence } from "./words.js";

/** A table of the rows that have a value. */
export function facts(rows) {
  const row = ([name, value]) => value && html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html("dl", { class: "facts" }, Object.entries(rows).map(row));
}

export const notes = (lines) => lines.map((line) => hint(sentence(line)));

/** The job revokes the link's address when it discards the card. */
export function download(file, label = "Download", kind = "primary") {
  const attributes = { class: `button ${kind}`, href: URL.createObjectURL(file), download: file.name };
  return html("a", attributes, icon("download"), label);
}

const LONGEST_SHOWN = 20_000;

/** A stranger's words, as text and never as a link, over a `caption` and a button to copy them. */
export function message(text, caption) {
  const copy = button("Copy", async () => {
    copy.textContent = await navigator.clipboard.writeText(text).then(() => "Copied", () => "Copying is blocked");
  }, "slight");
  const cut = text.length > LONGEST_SHOWN;
  return html("div", { class: "finding" },
    html("p", { class: "message", dir: "auto", tabindex: 0 }, text.slice(0, LONGEST_SHOWN)),
    html("footer", {}, hint(cut ? `${caption}; only the start is shown` : caption), copy));
}
