import { hint, html, segments } from "../dom.js";
import { Job } from "../job.js";
import { download, facts, message, notes } from "../results.js";
import { call } from "../server.js";
import { capitalised, fileSize, sentence } from "../words.js";

const job = new Job("detect", {
  prompt: "Drop a picture to check",
  doing: "Looking for traces",
  work: detect,
  onChange: () => job.stage.file && job.form.requestSubmit(),
});
const { stage } = job;

function headline({ suspicious, conclusive, findings }) {
  if (findings.some(({ certain }) => certain)) return { title: "Something was found", mood: "wary" };
  if (suspicious) return { title: "Something may be hidden", mood: "wary" };
  return { title: conclusive ? "No traces found" : "Cannot tell", mood: "plain" };
}

/** Its type keeps a browser from ever showing it as a page. */
function asFile(base64, name) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new File([bytes], name, { type: "application/octet-stream" });
}

function finding({ description, place, certain, size, text, file }) {
  return html("section", { class: "findings" },
    html("p", {}, html("b", {}, sentence(description))),
    facts({ Place: capitalised(place), [certain ? "Size" : "Estimated size"]: size !== null && fileSize(size) }),
    text !== null && message(text, "The text"),
    file && download(asFile(file.base64, file.name), `Save ${file.name}`, ""));
}

function list(title, items) {
  const lines = items.map((item) => hint(capitalised(item)));
  return items.length > 0 && html("details", {}, html("summary", {}, title), lines);
}

async function detect(signal) {
  const picture = await stage.needed("Choose a picture to check");
  const verdict = await call("detect", { picture, heatmap: true, planes: true, extract: true }, signal);
  const { findings } = verdict;
  const sheet = new Image();
  sheet.src = verdict.planes;
  await sheet.decode();
  signal.throwIfAborted();
  const scores = Object.entries(verdict.scores).map(([name, score]) => [name.replaceAll("_", " "), score?.toFixed(2)]);
  const isScored = verdict.conclusive && !findings.some(({ certain }) => certain);
  job.showResult(headline(verdict),
    findings.length ? findings.map(finding) : html("p", {}, verdict.summary),
    findings.some(({ file, text }) => file && text === null) && hint("Open a saved file only if you trust whoever hid it."),
    isScored && [
      facts({ Score: `${verdict.score.toFixed(2)}; over 0.5 is suspicious` }),
      html("details", {}, html("summary", {}, "Each detector’s score"), facts(Object.fromEntries(scores))),
    ],
    list("What was examined", verdict.examined),
    list("What could not be judged", verdict.unexamined),
    notes(verdict.notes));
  // The map shows only what the statistics of the pixels found.
  offerViews(verdict.heatmap, sheet, findings.some(({ certain, kind }) => !certain && !kind.startsWith("jpeg")));
}

function offerViews(heatmap, sheet, evidenceFirst) {
  const planes = { width: sheet.naturalWidth, height: sheet.naturalHeight, preview: sheet.src, alt: "The bit planes" };
  const save = html("a", { class: "button slight", href: sheet.src, download: "planes.png" }, "Save them at full size");
  const shown = {
    picture: {},
    evidence: { overlay: html("img", { src: heatmap, alt: "Where the evidence lies" }), legend: hint("Yellow is the strongest, then red.") },
    planes: { view: planes, legend: save },
  };
  const choose = (name) => {
    const { legend, ...parts } = shown[name];
    const focused = views.querySelector(":focus");
    stage.show({ ...parts, tools: [views, legend].filter(Boolean) });
    focused?.focus();
  };
  const views = segments("detect-view", "View", { picture: "Picture", evidence: "Evidence", planes: "Bit planes" }, choose);
  choose("picture");
  if (evidenceFirst) views.children[1].click();
}
