import { Brush } from "../brush.js";
import { Comparison } from "../comparison.js";
import { button, hint, html } from "../dom.js";
import { applyConditions, checkNumbers, offerMethods, showChangedOptions } from "../forms.js";
import { Job } from "../job.js";
import { optionalSlot } from "../pickers.js";
import { download, facts, notes } from "../results.js";
import { Problem, call, installed } from "../server.js";
import { bytesIn, capitalised, fileSize, likeness } from "../words.js";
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
const signingKey = optionalSlot(job, fields.is_signed, { prompt: "Choose your .key file", pictures: false });
let brush = null;

function offerFormats() {
  fields.format.append(...installed.formats.map(({ name, title }) => html("option", { value: name }, title)));
  const lossy = installed.formats.filter((format) => format.has_quality).map(({ title }) => title);
  fields.quality.nextElementSibling.textContent = `From 1 to 100, for ${new Intl.ListFormat("en-GB").format(lossy)}.`;
}

function offerRecipients() {
  if (!installed.ledger) return;
  fields.ledger.value = installed.ledger;
  fields.content.value = "recipients";
  fields.to.nextElementSibling.textContent = `Each gets a copy of their own, which ${installed.ledger} records with a small picture of the original.`;
  applyConditions(job.form);
}

/** The message, or the recipients' labels. */
function content() {
  if (fields.content.value === "message") {
    if (!fields.message.value) throw new Problem("Type the message to stamp", "message");
    return { message: fields.message.value };
  }
  const to = fields.to.value.split("\n").map((line) => line.trim()).filter(Boolean);
  if (!to.length) throw new Problem("Name at least one recipient", "to");
  return { to };
}

function showBrush() {
  const wanted = fields.area.value === "brush";
  if (!brush || wanted === brush.overlay.isConnected) return;
  stage.show(wanted ? { overlay: brush.overlay, tools: brush.tools } : {});
}

function showCounts() {
  const [length, strength] = job.form.querySelectorAll(".count");
  const bytes = bytesIn(fields.message.value);
  const capacity = fields.is_signed.checked ? installed.signed_capacity : method().capacity;
  length.textContent = `${bytes} of ${capacity} bytes`;
  length.classList.toggle("over", bytes > capacity);
  strength.textContent = `${fields.strength.value}×`;
}

/** What the library reports of a picture's stamp, or the worst of several copies or a PDF's. */
function figures(reports) {
  const { stamped } = reports[0];
  const all = reports.flatMap((report) => report.stamped ?? report);
  const worst = (badness) => all.reduce((one, other) => (badness(other) > badness(one) ? other : one));
  const { look, visibility } = worst((each) => each.visibility);
  const { psnr } = worst((each) => -(each.psnr ?? Infinity));
  const { area, print_size: size } = worst((each) => each.area);
  const atWorst = all.length > 1 ? ", at worst" : "";
  return {
    "Made for": size === null ? "Screen" : `Print, ${stamped ? "at 100%" : `${size} cm`} or more`,
    "Stamped area": area < 1 && `${all.length > 1 ? "Up to " : ""}${Math.round(100 * area)}% of the picture`,
    Look: `${capitalised(look)}${size === null ? "" : " in print"} (${visibility.toFixed(2)}; lower is fainter)${atWorst}`,
    "Likeness to the original": likeness(psnr) + atWorst,
  };
}

async function stamp(signal) {
  const picture = await stage.needed("Choose a picture to stamp");
  const settings = { ...content(), ...job.values("medium", "print_size", "key", "strength", "format", "quality", "metadata", "method") };
  checkNumbers(job.form);
  const area = fields.area.value;
  const mask = area === "brush" ? await brush.mask() : null;
  const sign = await signingKey.ifWanted();
  const answer = await call("stamp", { picture, mask, sign, subject: area === "subject", ...settings }, signal);

  const { file, report, copies = [] } = answer;
  const isZip = copies.length > 1;
  const { stamped, skipped } = report; // in a PDF
  const title = skipped?.length ? "Stamped in part, and read back" : "Stamped, and read back";
  job.showResult({ title, mood: skipped?.length ? "wary" : "good", final: true },
    facts({
      Message: settings.message,
      [isZip ? "Recipients" : "Recipient"]: copies.length > 0 && html("ul", {}, copies.map(({ label }) => html("li", { dir: "auto" }, label))),
      "Recorded in": copies.length > 0 && installed.ledger,
      "Pictures stamped": stamped && `${stamped.length} of ${stamped.length + skipped.length}`,
      "Signed with": sign?.name,
      "Can be read": settings.key ? "Only with the key" : "By anyone",
      ...figures(copies.length ? copies.map((copy) => copy.report) : [report]),
      File: `${file.name}, ${fileSize(file.size)}`,
    }),
    notes(answer.notes),
    isZip && hint("The ZIP file has a folder for each recipient. Send each only their own."),
    download(file),
    !isZip && button("Try reading it", () => tryReading(file, settings.key)));
  if (stamped) stage.show({ view: { ...stage.view, preview: answer.preview, alt: "The first page, stamped" } });
  else if (!isZip) new Comparison(job, file, answer.preview);
}

async function makeKeys(signal) {
  const pair = await call("keygen", {}, signal);
  const file = (text, name) => new File([text], name, { type: "application/octet-stream" });
  job.showResult({ title: "Your new keys", final: true },
    hint("Download both. They are kept nowhere else, and cannot be made again."),
    download(file(pair.private, "issuer.key"), "issuer.key: signs, so keep it secret"),
    download(file(pair.public, "issuer.pub"), "issuer.pub: for those who verify", ""));
}

fields.is_signed.addEventListener("input", () => fields.is_signed.checked && (fields.medium.value = "print"));
fields.keygen.addEventListener("click", () => job.run("Making keys", makeKeys));
job.addEventListener("reset", showBrush);
job.form.addEventListener("input", showCounts);
offerFormats();
offerRecipients();
showCounts();
