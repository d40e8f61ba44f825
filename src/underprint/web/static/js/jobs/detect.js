import { hint, html, segments } from "../dom.js";
import { Job } from "../job.js";
import { facts, notes } from "../results.js";
import { call } from "../server.js";
import { fileSize } from "../words.js";

const job = new Job("detect", {
  prompt: "Drop a picture to check",
  doing: "Looking for traces",
  work: detect,
  onChange: () => job.stage.file && job.form.requestSubmit(),
});
const { stage } = job;

function headline({ suspicious, conclusive }) {
  if (suspicious) return { title: "Something may be hidden", mood: "wary" };
  return { title: conclusive ? "No traces found" : "Cannot tell", mood: "plain" };
}

async function detect(signal) {
  const picture = await stage.needed("Choose a picture to check");
  const verdict = await call("detect", { picture, heatmap: true }, signal);
  const scores = Object.entries(verdict.scores).map(([name, score]) => [name.replaceAll("_", " "), score?.toFixed(2)]);
  job.showResult(headline(verdict),
    html("p", {}, verdict.summary),
    verdict.conclusive && [
      facts({
        Score: `${verdict.score.toFixed(2)}; over 0.5 is suspicious`,
        "Estimated size": verdict.payload !== null && fileSize(verdict.payload),
      }),
      html("details", {}, html("summary", {}, "Each detector’s score"), facts(Object.fromEntries(scores))),
    ],
    notes(verdict.notes));
  if (verdict.conclusive) showEvidence(verdict.heatmap, verdict.suspicious);
}

function showEvidence(heatmap, atOnce) {
  const overlay = html("img", { src: heatmap, alt: "Where the evidence lies" });
  const legend = hint("Yellow is the strongest, then red.");
  const choose = (view) => (overlay.hidden = legend.hidden = view === "picture");
  const views = segments("detect-view", "View", { picture: "Picture", evidence: "Evidence" }, choose);
  stage.show({ overlay, tools: [views, legend] });
  choose("picture");
  if (atOnce) views.lastChild.click();
}
