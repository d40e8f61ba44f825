import { Brush } from "../brush.js";
import { Comparison } from "../comparison.js";
import { button } from "../dom.js";
import { applyConditions, offerMethods, showChangedOptions } from "../forms.js";
import { Job } from "../job.js";
import { download, facts, notes } from "../results.js";
import { Problem, call, installed } from "../server.js";
import { bytesIn, fileSize, likeness } from "../words.js";
import { tryReading } from "./read.js";

const job = new Job("stamp", {
  prompt: "Drop a picture or PDF here",
  pdf: true,
  sample: true,
  doing: "Stamping, and reading it back",
  work: stamp,
  makesFiles: true,
  isPainted: () => brush?.isPainted,
  onChange() {
    const { view } = job.stage;
    fields.source.value = view?.pages ? "pdf" : "picture";
    if (view?.pages && fields.area.value === "brush") fields.area.value = "whole";
    applyConditions(job.form);
    showChangedOptions(job.form);
    brush = view && !view.pages ? new Brush(view, () => job.reset()) : null;
    showBrush();
  },
});
const { fields, stage } = job;
const method = offerMethods(job.form, installed.stamp);
let brush = null;

function showBrush() {
  const wanted = fields.area.value === "brush";
  if (!brush || wanted === brush.overlay.isConnected) return;
  stage.show(wanted ? { overlay: brush.overlay, tools: brush.tools } : {});
}

function showCounts() {
  const [length, strength] = job.form.querySelectorAll(".count");
  const bytes = bytesIn(fields.message.value);
  length.textContent = `${bytes} of ${method().capacity} bytes`;
  length.classList.toggle("over", bytes > method().capacity);
  strength.textContent = `${fields.strength.value}×`;
}

async function stamp(signal) {
  const picture = await stage.needed("Choose a picture to stamp");
  const settings = job.values("message", "medium", "print_size", "key", "strength", "format", "method");
  if (!settings.message) throw new Problem("Type the message to stamp", "message");
  if (settings.print_size !== null && fields.print_size.validity.badInput) throw new Problem("Give the size as a number", "print_size");
  const area = fields.area.value;
  const mask = area === "brush" ? await brush.mask() : null;
  const answer = await call("stamp", { picture, mask, subject: area === "subject", ...settings }, signal);

  const { file, report } = answer;
  const { stamped, skipped } = report; // in a PDF
  const printSize = stamped ? "at 100% or more" : `${settings.print_size || 2} cm or more`;
  const title = skipped?.length ? "Stamped in part, and read back" : "Stamped, and read back";
  job.showResult({ title, mood: skipped?.length ? "wary" : "good", final: true },
    facts({
      Message: settings.message,
      "Pictures stamped": stamped && `${stamped.length} of ${stamped.length + skipped.length}`,
      "Made for": settings.medium === "print" ? `Print, ${printSize}` : "Screen",
      "Can be read": settings.key ? "Only with the key" : "By anyone",
      "Likeness to the original": stamped ? `${likeness(stamped.reduce((least, { psnr }) => Math.min(least, psnr), Infinity))} or more` : likeness(report.psnr),
      File: `${file.name}, ${fileSize(file.size)}`,
    }),
    notes(answer.notes),
    download(file),
    button("Try reading it", () => tryReading(file, settings.key)));
  if (stamped) stage.show({ view: { ...stage.view, preview: answer.preview, alt: "The first page, stamped" } });
  else new Comparison(job, file, answer.preview);
}

job.addEventListener("reset", showBrush);
job.form.addEventListener("input", showCounts);
showCounts();
