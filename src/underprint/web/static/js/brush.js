// Painting the part of a picture that a stamp must leave alone, by pointer or by keyboard.

import { ARROWS, button, hint, html, segments, setVariables } from "./dom.js";

const LONG_SIDE = 1600;
const KEYS = "The area to protect. Arrow keys move the brush, and paint while Shift is held. Space paints a dot.";
const GAUGE_SIDE = 96;

/** Opaque stripes, which show on a picture of any colour. */
function stripes(pen, period) {
  const tile = new OffscreenCanvas(1, 2).getContext("2d");
  ["#0b7a6c", "#5fe3cc"].forEach((colour, row) => {
    tile.fillStyle = colour;
    tile.fillRect(0, row, 1, 1);
  });
  const pattern = pen.createPattern(tile.canvas, "repeat");
  pattern.setTransform(new DOMMatrix().rotate(-45).scale(period / 2));
  return pattern;
}

export class Brush {
  /** Each step redraws one stroke or inversion, so that any can be undone. */
  #steps = [];
  #erasing = false;
  #at = [0.5, 0.5];

  /** For an upright picture of this size. `onChange` follows each change to the mask. */
  constructor({ width, height }, onChange) {
    const scale = Math.min(1, LONG_SIDE / Math.max(width, height));
    this.canvas = html("canvas", { width: Math.round(width * scale), height: Math.round(height * scale) });
    this.pen = this.canvas.getContext("2d");
    this.paint = stripes(this.pen, (scale * Math.max(width, height)) / 70);
    this.onChange = onChange;
    this.overlay = html("div", {
      class: "brush", tabindex: 0, role: "application", "aria-label": KEYS,
      onpointerdown: (event) => this.#press(event),
      onpointermove: (event) => this.#move(event),
      onlostpointercapture: () => this.#finish(),
      onkeydown: (event) => this.#key(event),
    }, this.canvas, html("span", { class: "nib" }));
    this.size = html("input", { type: "range", min: 2, max: 50, value: 18, oninput: () => this.#placeNib() });
    this.share = html("output", { class: "hint" });
    const keys = hint("Arrows move; Shift or Space paints.");
    keys.classList.add("keys");
    this.tools = [
      segments("tool", "Brush", { protect: "Protect", erase: "Erase" }, (tool) => (this.#erasing = tool === "erase")),
      html("label", { class: "size" }, "Size", this.size),
      button("Undo", () => this.#keep(this.#steps.slice(0, -1)), "slight"),
      button("Invert", () => this.#keep([...this.#steps, () => this.#invert()]), "slight"),
      button("Clear", () => this.#keep([]), "slight"),
      keys,
      this.share,
    ];
    this.#placeNib();
    this.#measure();
  }

  get isPainted() {
    return this.#steps.length > 0;
  }

  /** A PNG that is white where the stamp may go; null if nothing is painted. */
  async mask() {
    if (!this.isPainted) return null;
    const { width, height } = this.canvas;
    const mask = new OffscreenCanvas(width, height);
    const pen = mask.getContext("2d");
    pen.fillStyle = "white";
    pen.fillRect(0, 0, width, height);
    pen.globalCompositeOperation = "destination-out";
    pen.drawImage(this.canvas, 0, 0);
    pen.globalCompositeOperation = "destination-over";
    pen.fillStyle = "black";
    pen.fillRect(0, 0, width, height);
    return mask.convertToBlob();
  }

  get #diameter() {
    return (this.size.value / 100) * Math.min(this.canvas.width, this.canvas.height);
  }

  #placeNib() {
    const [x, y] = this.#at.map((share) => `${100 * share}%`);
    setVariables(this.overlay, { x, y, size: `${(100 * this.#diameter) / this.canvas.width}%` });
  }

  #begin() {
    const stroke = { points: [], diameter: this.#diameter, erasing: this.#erasing };
    this.stroke = stroke;
    this.#steps.push(() => this.#draw(stroke, stroke.points));
    this.#extend();
  }

  #extend() {
    const { points } = this.stroke;
    points.push([this.#at[0] * this.canvas.width, this.#at[1] * this.canvas.height]);
    this.#draw(this.stroke, points.slice(-2));
  }

  #finish() {
    this.stroke = null;
    this.#measure();
    this.onChange();
  }

  #draw({ diameter, erasing }, points) {
    const { pen } = this;
    pen.globalCompositeOperation = erasing ? "destination-out" : "source-over";
    Object.assign(pen, { lineWidth: diameter, lineCap: "round", lineJoin: "round", strokeStyle: this.paint });
    pen.beginPath();
    pen.moveTo(points[0][0] + 0.01, points[0][1]); // a line of no length draws no dot
    for (const point of points) pen.lineTo(...point);
    pen.stroke();
  }

  #invert() {
    Object.assign(this.pen, { globalCompositeOperation: "xor", fillStyle: this.paint });
    this.pen.fillRect(0, 0, this.canvas.width, this.canvas.height);
  }

  #keep(steps) {
    this.#steps = steps;
    this.pen.reset();
    for (const step of steps) step();
    this.#finish();
  }

  #measure() {
    const gauge = new OffscreenCanvas(GAUGE_SIDE, GAUGE_SIDE).getContext("2d");
    gauge.drawImage(this.canvas, 0, 0, GAUGE_SIDE, GAUGE_SIDE);
    const { data } = gauge.getImageData(0, 0, GAUGE_SIDE, GAUGE_SIDE);
    const open = data.filter((alpha, index) => index % 4 === 3 && alpha < 128).length / GAUGE_SIDE ** 2;
    const short = open < 1 / 3;
    this.share.textContent = `${Math.round(100 * open)}% left for the stamp${short ? "; it needs a third" : ""}`;
    this.share.classList.toggle("over", short);
  }

  #press(event) {
    if (event.button !== 0) return;
    this.overlay.setPointerCapture(event.pointerId);
    this.#move(event);
    this.#begin();
  }

  #move({ clientX, clientY }) {
    const { left, top, width, height } = this.overlay.getBoundingClientRect();
    this.#at = [(clientX - left) / width, (clientY - top) / height];
    this.#placeNib();
    if (this.stroke) this.#extend();
  }

  #key(event) {
    const step = event.key === " " ? [0, 0] : ARROWS[event.key];
    if (!step) return;
    event.preventDefault();
    const painting = event.shiftKey || event.key === " ";
    if (painting) this.#begin();
    this.#at = this.#at.map((share, axis) => Math.min(1, Math.max(0, share + 0.025 * step[axis])));
    this.#placeNib();
    if (!painting) return;
    this.#extend();
    this.#finish();
  }
}
