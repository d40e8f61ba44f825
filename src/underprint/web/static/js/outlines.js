// Marking where stamps were found.

import { svg } from "./dom.js";

/** An overlay for a view of this size. `marks` have `corners` in its pixels, and may have a `label`. */
export function outlines({ width, height }, marks) {
  const radius = Math.max(width, height) / 55;
  const holes = marks.map(({ corners }) => `M${corners.join(" ")}Z`).join("");
  const badge = ({ corners, label }) => {
    const [x, y] = corners[0];
    return label ? [svg("circle", { cx: x, cy: y, r: radius }), svg("text", { x, y, "font-size": 1.2 * radius }, label)] : [];
  };
  return svg("svg", { class: "outlines", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Outline of each stamp" },
    svg("path", { d: `M0,0H${width}V${height}H0Z${holes}` }),
    marks.map(({ corners }) => svg("polygon", { points: corners.join(" ") })),
    marks.flatMap(badge));
}
