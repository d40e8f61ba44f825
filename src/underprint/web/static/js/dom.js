// Building elements. Strings only ever become text nodes.

const SVG = "http://www.w3.org/2000/svg";

/** The (x, y) direction of each arrow key. */
export const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(Boolean));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon", "aria-hidden": "true" }, svg("use", { href: `#icon-${name}` }));

export const hint = (text) => html("p", { class: "hint" }, text);

export const button = (label, onclick, kind = false) =>
  html("button", { type: "button", class: kind, onclick }, label);

/** Radio buttons for `options`, which maps values to labels. The first starts chosen. */
export function segments(name, label, options, onChoice) {
  const choices = Object.entries(options).map(([value, text], index) => {
    const onchange = () => onChoice(value);
    return html("label", {}, html("input", { type: "radio", name, checked: !index, onchange }), text);
  });
  return html("div", { class: "segments", role: "radiogroup", "aria-label": label }, choices);
}

export function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, value);
}

/** Scrolls no further than it must, and to the start of what is too tall for the screen. */
export function bringIntoView(element) {
  element.scrollIntoView({ block: element.offsetHeight > 0.8 * innerHeight ? "start" : "nearest" });
}
