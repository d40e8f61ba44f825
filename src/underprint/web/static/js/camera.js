// Scanning with a camera: a frame at a time goes to the server.

import { bringIntoView, html } from "./dom.js";
import { Latest, Problem } from "./server.js";
import { count, sentence } from "./words.js";

const FAULTS = {
  NotAllowedError: "The browser did not allow the camera; allow it in the address bar, and try again",
  NotFoundError: "This computer has no camera; photograph the print, and drop the photo here",
  NotReadableError: "The camera did not start; close any other program that is using it",
};
const ADVICE = "Hold the print still, close and in focus.";

/**
 * A job's camera button. Once `before()` has passed, `look(frame, signal, memory)` gets each frame, with
 * an object that lasts for the scan, until it returns what it `found`. `onFound` gets that and the frame's view.
 */
export class Camera {
  #scans = new Latest();
  #isOn = false;
  #chosen = null;

  constructor(job, { look, onFound, before = () => {} }) {
    Object.assign(this, { job, look, onFound, before });
    job.fields.camera.addEventListener("click", ({ detail }) => detail < 2 && (this.#isOn ? this.stop() : this.#start()));
    job.section.addEventListener("leave", () => this.stop());
  }

  /** A scan is already doing the job, with whatever is in the form. */
  maySubmit() {
    if (this.#isOn) bringIntoView(this.job.stage.root);
    return !this.#isOn;
  }

  stop() {
    if (!this.#isOn) return;
    this.#scans.next();
    this.#turn(false);
    this.job.stage.show();
  }

  async #start() {
    this.job.reset();
    this.#turn(true);
    const signal = this.#scans.next();
    const onCamera = (chosen) => {
      this.#chosen = chosen;
      this.#start();
    };
    try {
      await this.before();
      const { found, view } = await scan(this.job, this.look, { signal, camera: this.#chosen, onCamera });
      this.stop();
      this.onFound(found, view);
    } catch (error) {
      if (signal.aborted) return;
      this.#chosen = null;
      this.stop();
      this.job.complain(error);
    }
  }

  #turn(on) {
    this.#isOn = on;
    this.job.fields.camera.lastChild.textContent = on ? "Stop the camera" : "Scan with the camera";
  }
}

/** Shows the camera on the stage until something is found. It is off when this ends, as it does on `signal`. */
async function scan({ stage, fields }, look, { signal, camera, onCamera }) {
  const stream = await open(camera);
  const release = () => stream.getTracks().forEach((track) => track.stop());
  signal.addEventListener("abort", release);
  try {
    signal.throwIfAborted();
    const video = html("video", { playsinline: true, "aria-label": "The camera’s view" });
    Object.assign(video, { muted: true, srcObject: stream });
    await video.play();
    const status = html("p", { class: "hint" }, ADVICE);
    const tools = [status, ...(await cameraMenu(stream, onCamera))];
    signal.throwIfAborted();
    stage.clear();
    stage.show({ view: { width: video.videoWidth, height: video.videoHeight }, overlay: video, tools });
    bringIntoView(stage.root);

    for (let frames = 1, memory = {}; ; frames++) {
      if (!stream.active) throw new Problem("The camera was disconnected; plug it in, and try again", "camera");
      const { videoWidth: width, videoHeight: height } = video;
      const canvas = new OffscreenCanvas(width, height);
      canvas.getContext("2d").drawImage(video, 0, 0);
      const frame = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
      const { found, note } = await look(frame, signal, memory);
      if (found) {
        const view = { width, height, preview: await dataUrl(frame), alt: "The frame that was read" };
        signal.throwIfAborted();
        return { found, view };
      }
      const looking = `${ADVICE} Looking for a stamp with ${fields.key.value ? "this" : "no"} key; ${count(frames, "frame")} so far.`;
      status.textContent = note ? sentence(note) : looking;
    }
  } finally {
    release();
  }
}

async function open(camera) {
  const which = camera ? { deviceId: { exact: camera } } : { facingMode: "environment" };
  try {
    return await navigator.mediaDevices.getUserMedia({ video: { ...which, width: 2560, height: 1440, resizeMode: "none" } });
  } catch (error) {
    throw new Problem(FAULTS[error.name] ?? FAULTS.NotReadableError, "camera");
  }
}

/** A menu of the cameras if there are several, in a list; else an empty list. */
async function cameraMenu(stream, onCamera) {
  const cameras = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
  if (cameras.length < 2) return [];
  const current = stream.getVideoTracks()[0].getSettings().deviceId;
  const options = cameras.map(({ deviceId, label }) => html("option", { value: deviceId, selected: deviceId === current }, label));
  return [html("select", { "aria-label": "Camera", onchange: (event) => onCamera(event.target.value) }, options)];
}

function dataUrl(blob) {
  return new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.readAsDataURL(blob);
  });
}
