// Puts the server's pixels, {width, height, bands, data}, on canvases.

import { html } from "./dom.js";

export function paint(canvas, { width, height, bands, data }) {
  const samples = atob(data);
  const image = new ImageData(width, height);
  const rgba = image.data;
  const next = bands === 3 ? 1 : 0;
  for (let from = 0, to = 0; from < samples.length; from += bands, to += 4) {
    rgba[to] = samples.charCodeAt(from);
    rgba[to + 1] = samples.charCodeAt(from + next);
    rgba[to + 2] = samples.charCodeAt(from + 2 * next);
    rgba[to + 3] = 255;
  }
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

export function tile(pixels) {
  return paint(html("canvas", { class: "tile" }), pixels);
}

/** A small picture that acts as a radio button. */
export function tileChoice(pixels, { name, value, label, checked }) {
  const radio = html("input", { type: "radio", name, value, "aria-label": label });
  radio.checked = checked;
  return html("label", { title: label }, tile(pixels), radio);
}
