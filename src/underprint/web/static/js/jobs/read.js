import { Camera } from "../camera.js";
import { bringIntoView, button, hint, html } from "../dom.js";
import { offerMethods } from "../forms.js";
import { Job } from "../job.js";
import { outlines } from "../outlines.js";
import { optionalSlot } from "../pickers.js";
import { download, message, notes } from "../results.js";
import { Latest, call, installed } from "../server.js";
import { openJob } from "../tabs.js";
import { count, day, sentence } from "../words.js";

const job = new Job("read", {
  prompt: "Drop a picture or PDF here",
  pdf: true,
  doing: "Looking for stamps",
  work: read,
  maySubmit: () => camera.maySubmit(),
  onChange() {
    if (!stage.file) return;
    camera.stop();
    job.form.requestSubmit();
  },
});
const { fields, stage } = job;
const pages = new Latest();
const camera = new Camera(job, { look, onFound: showScanned });
const original = optionalSlot(job, fields.has_original, {
  prompt: "Choose the original",
  onChange: () => stage.file && job.form.requestSubmit(),
});

export function tryReading(file, key) {
  openJob("read").focus();
  job.borrow(file, { key, method: "" });
}

async function read(signal) {
  const picture = await stage.needed("Choose a picture or a PDF, or scan with the camera");
  try {
    const { readings } = await call("read", { picture, original: await original.ifWanted(), ...job.values("key", "method") }, signal);
    showReadings(readings);
    await showPage(readings, readings[0].page);
  } catch (error) {
    if (!error.nothingFound) throw error;
    job.showResult({ title: "No stamp found", mood: "plain" },
      html("p", {}, sentence(error.message)),
      fields.method.value && hint("Only one method was tried; see More options."),
      hint("For a print, take the photo close up and in focus."));
  }
}

function showReadings(readings) {
  const several = readings.length > 1;
  const findings = readings.map(({ text, hex, page, method, record }, index) => {
    const about = record ? [`Recipient of ${record.file ?? "a picture"}`, `stamped ${day(record.time)}`, `id ${hex}`]
      : [installed.ledger && `Not in ${installed.ledger}`, text === null && "not text, so shown in hexadecimal"];
    const caption = [several && `No. ${index + 1}`, page && `page ${page}`, ...about,
      method !== installed.stamp[0].name && `${method} method`];
    const finding = message(record?.label ?? text ?? hex, caption.filter(Boolean).join(" · "));
    if (stage.view?.pages > 1) {
      const turn = () => showPage(readings, page).then(() => bringIntoView(stage.root), (error) => job.complain(error));
      finding.lastChild.lastChild.before(button("Show", turn, "slight"));
    }
    return [finding, record?.manifest && download(manifestFile(record.manifest, hex), "Its Content Credentials", "slight")];
  });
  const title = several ? `${count(readings.length, "stamp")} found` : readings[0].record ? "Recipient found" : "Stamp found";
  job.showResult({ title }, html("div", { class: "findings" }, findings.flat()), notes([...new Set(readings.flatMap((each) => each.notes))]));
}

function manifestFile(base64, id) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new File([bytes], `${id}.c2pa`, { type: "application/octet-stream" });
}

/** Outlines the readings on one page of a PDF, or with a `page` of null, on the picture. */
async function showPage(readings, page) {
  const signal = pages.next();
  const view = page > 1 ? await call("preview/page", { picture: stage.file, page }, signal) : stage.view;
  const marks = readings.map((reading, index) => ({ ...reading, label: readings.length > 1 && `${index + 1}` }));
  const overlay = outlines(view, marks.filter((mark) => mark.page === page));
  stage.show({ view, overlay, tools: page ? [hint(`Page ${page} of ${view.pages}`)] : [] });
}

/** The server pools a scan's frames. It keeps their first settings, so new ones need a new scan. */
async function look(frame, signal, memory) {
  const { key, method } = job.values("key", "method");
  const token = key === memory.key && method === memory.method ? memory.token : null;
  const { reading, scan, note } = await call("scan", { frame, scan: token, key, method }, signal);
  Object.assign(memory, { key, method, token: scan });
  return { found: reading, note };
}

function showScanned(reading, view) {
  stage.show({ view, overlay: outlines(view, [reading]), tools: [button("Clear", () => job.reset(), "slight")] });
  showReadings([reading]);
}

async function makeProof(signal) {
  camera.stop();
  const { file } = await call("proof", {}, signal);
  job.showResult({ title: "Your proof sheet" },
    hint("Print it at 100%, then hold one stamp up to the camera. Each names its own size."),
    download(file));
}

offerMethods(job.form, installed.stamp);
fields.proof.addEventListener("click", () => job.run("Stamping the sheet", makeProof));
job.addEventListener("reset", () => pages.next());
