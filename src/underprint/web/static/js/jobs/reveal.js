import { hint } from "../dom.js";
import { offerMethods, setField } from "../forms.js";
import { Job } from "../job.js";
import { download, facts, message, notes } from "../results.js";
import { Problem, call, installed } from "../server.js";
import { openJob } from "../tabs.js";
import { fileSize } from "../words.js";

const job = new Job("reveal", {
  prompt: "Drop the picture that holds a secret",
  doing: "Looking inside",
  work: reveal,
});
const { fields, stage } = job;
const method = offerMethods(job.form, installed.hide);

/** The password is left for the user to type, which proves that they know it. */
export function tryRevealing(file, methodName) {
  setField(fields.password);
  openJob("reveal");
  job.borrow(file, { method: methodName });
  fields.password.focus();
}

async function reveal(signal) {
  const picture = await stage.needed("Choose the picture that holds the secret");
  if (fields.password.value && !method().encrypts) {
    throw new Problem(`The ${method().name} method takes no password; leave it empty`, "password");
  }
  const answer = await call("reveal", { picture, ...job.values("password", "method") }, signal).catch((error) => {
    throw error.nothingFound && method().encrypts ? new Problem(error.message, "password") : error;
  });
  const { file } = answer;
  if (answer.text !== null) {
    job.showResult({ title: "A hidden text" },
      message(answer.text, fileSize(file.size)),
      download(file, "Save as a file", ""));
    return;
  }
  const { view } = answer;
  job.showResult({ title: `A hidden ${answer.kind}` },
    facts({ Name: file.name, Pixels: view && `${view.width} × ${view.height}`, Size: fileSize(file.size) }),
    notes(answer.notes),
    !view && hint("Open it only if you trust whoever hid it."),
    download(file));
  if (view) stage.show({ view: { ...view, alt: "The hidden picture" }, tools: [hint("This is the hidden picture.")] });
}
