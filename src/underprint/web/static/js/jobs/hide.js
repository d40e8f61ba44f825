import { Comparison } from "../comparison.js";
import { button, hint } from "../dom.js";
import { applyConditions, checkNumbers, offerMethods } from "../forms.js";
import { Job } from "../job.js";
import { Slot } from "../pickers.js";
import { download, facts, notes } from "../results.js";
import { Latest, Problem, bundled, call, installed } from "../server.js";
import { bytesIn, count, fileSize, likeness } from "../words.js";
import { tryRevealing } from "./reveal.js";

const FRAGILE = "Send it as a file. An app that shrinks or recompresses it destroys the secret.";
const STURDY = "It can be saved again as a JPEG, but not shrunk or cropped.";

const job = new Job("hide", {
  prompt: "Drop the cover: the picture to hide it in",
  sample: true,
  doing: "Hiding, and reading it back",
  work: hide,
  makesFiles: true,
  onChange: measureRoom,
});
const { fields, form, stage } = job;
const method = offerMethods(form, installed.hide);
const usual = () => method() === installed.hide[0];
const slot = (selector, options) => new Slot(job, form.querySelector(selector), options);
const slots = {
  file: slot("[data-secret=file]", { prompt: "Choose any file", pictures: false, onChange: showRoom }),
  image: slot("[data-secret=image]", { prompt: "Choose a picture to hide" }),
  painting: slot("[data-own-painting]", { prompt: "Choose a painting", onChange: measureRoom }),
};
const measurements = new Latest();
/** The bytes that fit: null if unknown, and undefined while the server is counting. */
let room = null;

/** The settings that decide how much fits. */
async function carrier() {
  const painting = fields.painting.value;
  if (painting && fields.carrier.value !== "png") throw new Problem("A repainted picture must be saved as PNG", "format");
  if (!fields.survive_jpeg.checkValidity()) throw new Problem("Give a whole number from 20 to 100", "survive_jpeg");
  checkNumbers(form);
  const own = painting === "own" ? slots.painting.file : null;
  return {
    picture: stage.file,
    format: fields.carrier.value === "png" ? "png" : "jpeg",
    style: painting && painting !== "own" ? await bundled(`/static/paintings/${painting}.webp`, painting) : own,
    ...job.values("survive_jpeg", "max_size"),
  };
}

async function measureRoom() {
  const signal = measurements.next();
  room = stage.file && usual() ? undefined : null;
  showRoom();
  if (room === null) return;
  try {
    room = (await call("capacity", await carrier(), signal)).capacity;
  } catch (error) {
    if (signal.aborted) return;
    room = null;
    job.complain(error, { focus: false });
  }
  showRoom();
}

function showRoom() {
  const kind = fields.kind.value;
  const used = kind === "text" ? bytesIn(fields.text.value) : (slots.file.file?.size ?? 0);
  const over = kind !== "image" && used > (room ?? Infinity);
  let words = "Choose a picture to see how much fits.";
  if (kind === "image") words = "It is compressed to fit, if it must be. To keep every byte, hide it as a file.";
  else if (room === undefined) words = "Measuring how much fits…";
  else if (room !== null) words = `${used.toLocaleString("en")} of ${count(room, "byte")}`;
  else if (stage.file) words = count(used, "byte");
  const output = form.querySelector(".room");
  output.textContent = over ? `${words}. It will fit only if it compresses.` : words;
  output.classList.toggle("over", over);
}

/** A research method may hide only pictures, or lack encryption. Going without stays the user's choice. */
function followMethod() {
  const { exact } = method();
  for (const kind of fields.kind) kind.disabled = !exact && kind.value !== "image";
  if (!exact) fields.kind.value = "image";
  fields.password.disabled = fields.repeat.disabled = fields.no_password.checked;
  applyConditions(form);
}

async function secret() {
  const kind = fields.kind.value;
  if (kind === "text") {
    if (!fields.text.value) throw new Problem("Type the text to hide", "secret");
    return { text: new Blob([fields.text.value]) }; // as a string, its line ends would be rewritten
  }
  const file = await slots[kind].needed(`Choose the ${kind === "file" ? "file" : "picture"} to hide`);
  return kind === "file" ? { file, name: file.name } : { image: file };
}

function credentials() {
  if (fields.no_password.checked) return { no_password: true };
  if (!method().encrypts) {
    throw new Problem(`The ${method().name} method cannot encrypt; tick “No password”, or choose another`, "password");
  }
  if (!fields.password.value) throw new Problem("Type a password, or tick “No password”", "password");
  if (fields.password.value !== fields.repeat.value) throw new Problem("The two passwords differ", "password");
  return { password: fields.password.value };
}

async function hide(signal) {
  await stage.needed("Choose a picture to hide the secret in");
  const content = await secret();
  const lock = credentials();
  if (fields.painting.value === "own") await slots.painting.needed("Choose your painting");
  const settings = await carrier();
  const answer = await call("hide", { ...settings, ...content, ...lock, ...job.values("strength", "method") }, signal);

  const { file, report } = answer;
  const inside = content.text ?? content.file;
  job.showResult({ title: "Hidden, and read back", final: true },
    facts({
      Secret: inside ? `${content.name ?? "Text"}, ${fileSize(inside.size)}` : content.image.name,
      "Likeness once revealed": content.image && likeness(report.secret_psnr),
      "Can be revealed": lock.password ? "Only with the password" : "By anyone",
      "Likeness to the cover": !settings.style && likeness(report.cover_psnr),
      "If it is examined": report.detectability.replace("plain stylize", "a repainting with no secret"),
      "Method to choose in Reveal": !usual() && method().name,
      File: `${file.name}, ${fileSize(file.size)}`,
    }),
    notes(answer.notes),
    hint(settings.survive_jpeg ? STURDY : FRAGILE),
    download(file),
    button("Try revealing it", () => tryRevealing(file, method().name)));
  new Comparison(job, file, answer.preview);
}

form.addEventListener("input", ({ target }) => {
  followMethod();
  if (["painting", "carrier", "survive_jpeg", "max_size", "method"].includes(target.name)) measureRoom();
  else showRoom();
});
showRoom();
