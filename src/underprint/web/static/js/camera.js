// Scanning with a camera: a frame at a time goes to the server, which pools their evidence.

import { bringIntoView, html } from "./dom.js";
import { Problem, call } from "./server.js";
import { count, sentence } from "./words.js";

const FAULTS = {
  NotAllowedError: "The browser did not allow the camera; allow it in the address bar, and try again",
  NotFoundError: "This computer has no camera; photograph the print, and drop the photo here",
  NotReadableError: "The camera did not start; close any other program that is using it",
};
const ADVICE = "Hold the print still, close and in focus.";

/**
 * Shows the camera on `stage` until a stamp is read, and returns it with a view of its frame.
 * `settings()` gives each frame's key and method. The camera is off when this ends, as it does on `signal`.
 */
export async function scan(stage, settings, { signal, camera, onCamera }) {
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

    for (let frames = 1, token = null, before = {}; ; frames++) {
      if (!stream.active) throw new Problem("The camera was disconnected; plug it in, and try again", "camera");
      const { videoWidth: width, videoHeight: height } = video;
      const canvas = new OffscreenCanvas(width, height);
      canvas.getContext("2d").drawImage(video, 0, 0);
      const frame = await canvas.convertToBlob({ type: "image/jpeg", quality: 0.95 });
      const { key, method } = settings();
      // The server keeps a scan's first settings, so new ones need a new scan.
      if (key !== before.key || method !== before.method) token = null;
      before = { key, method };
      const answer = await call("scan", { frame, scan: token, key, method }, signal);
      if (answer.reading) {
        const view = { width, height, preview: await dataUrl(frame), alt: "The frame that was read" };
        signal.throwIfAborted();
        return { reading: answer.reading, view };
      }
      token = answer.scan;
      const looking = `${ADVICE} Looking for a stamp with ${key ? "this" : "no"} key; ${count(frames, "frame")} so far.`;
      status.textContent = answer.note ? sentence(answer.note) : looking;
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
