import { Camera } from "../camera.js";
import { button, hint, html, segments } from "../dom.js";
import { applyConditions } from "../forms.js";
import { Job } from "../job.js";
import { Slot } from "../pickers.js";
import { facts } from "../results.js";
import { call, installed } from "../server.js";
import { day, sentence } from "../words.js";

const HEADLINES = {
  genuine: { title: "Genuine", mood: "good" },
  altered: { title: "Altered", mood: "wrong" },
  another: { title: "Another picture", mood: "wrong" },
  unclear: { title: "Cannot tell", mood: "wary" },
  unknown: { title: "Not verified", mood: "wary" },
};

const job = new Job("verify", {
  prompt: "Drop a picture to verify",
  doing: "Finding the stamp, and comparing",
  work: verify,
  maySubmit: () => camera.maySubmit(),
  onChange() {
    if (stage.file) camera.stop();
    verifyIfReady();
  },
});
const { fields, stage } = job;
const slot = (name, options) => new Slot(job, job.form.querySelector(`[data-field=${name}] div`), { ...options, onChange: verifyIfReady });
const slots = {
  public_key: slot("public_key", { prompt: "Choose the issuer’s .pub file", pictures: false }),
  original: slot("original", { prompt: "Choose the unstamped original" }),
};
const camera = new Camera(job, {
  before: settings,
  async look(frame, signal) {
    const verdict = await call("verify", { picture: frame, ...(await settings()) }, signal);
    return { found: verdict.reading && verdict };
  },
  onFound: show,
});

function verifyIfReady() {
  if (stage.file && !slots[fields.against.value]?.isEmpty) job.form.requestSubmit();
}

async function settings() {
  const against = fields.against.value;
  const file = await slots[against]?.needed(`${slots[against].prompt} first`);
  return { ...job.values("key"), ...(file && { [against]: file }) };
}

async function verify(signal) {
  const picture = await stage.needed("Choose a picture to verify, or scan with the camera");
  show(await call("verify", { picture, ...(await settings()) }, signal));
}

/** `frame` is the camera's view that gave the verdict. */
function show(verdict, frame = null) {
  const { result, summary, reading } = verdict;
  const known = result !== "unknown" && reading;
  const record = known?.record;
  job.showResult(HEADLINES[result],
    html("p", {}, sentence(summary.replace(/^[^:]*: |\.$/g, ""))),
    known && facts({
      "Stamp made for": record && html("bdi", {}, record.label),
      Picture: record?.file && html("bdi", {}, record.file),
      Stamped: record && day(record.time),
      Message: !record && html("bdi", {}, known.text ?? known.hex),
    }),
    result === "genuine" && hint(verdict.issued
      ? "Now compare the issued picture with the person or the claim in front of you."
      : "Check the message against the rest of the card. A forger who has this public key can fit another face to a signature; the issuer’s ledger would show that."));
  const again = frame ? [button("Clear", () => job.reset(), "slight")] : [];
  if (verdict.found) showPair(verdict, again);
  else if (frame) stage.show({ view: frame, tools: again });
}

function showPair({ issued, found, map, result }, tools) {
  const figure = (src, caption) => html("figure", {}, html("img", { src, alt: `The ${caption.toLowerCase()} picture` }), html("figcaption", {}, caption));
  const checked = figure(found, "Found");
  const legend = hint("Red differs. Stripes were not seen.");
  const choose = (view) => {
    checked.firstChild.src = view === "map" ? map : found;
    legend.hidden = view !== "map";
  };
  const views = segments("verify-view", "View", { found: "Picture", map: "Differences" }, choose);
  const overlay = html("div", { class: "side-by-side" }, issued && figure(issued, "Issued"), checked);
  stage.show({ view: { width: 4, height: 3 }, overlay, tools: [views, legend, ...tools] });
  choose("found");
  if (result === "altered") views.lastChild.click();
}

if (installed.ledger) {
  fields.ledger.value = installed.ledger;
  fields.against.value = "ledger";
  applyConditions(job.form);
}
