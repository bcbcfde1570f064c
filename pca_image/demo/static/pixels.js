// Puts the server's pixels, {width, height, bands, data, palette?}, on canvases.

import { html } from "./dom.js";

const GREYS = Array.from({ length: 256 }, (_, level) => [level, level, level]);

export function paint(canvas, { width, height, bands, data, palette = GREYS }) {
  const image = new ImageData(width, height);
  if (bands === 3) copyColours(atob(data), image.data);
  else lookUpColours(atob(data), palette, image.data);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function copyColours(samples, rgba) {
  for (let from = 0, to = 0; from < samples.length; from += 3, to += 4) {
    rgba[to] = samples.charCodeAt(from);
    rgba[to + 1] = samples.charCodeAt(from + 1);
    rgba[to + 2] = samples.charCodeAt(from + 2);
    rgba[to + 3] = 255;
  }
}

function lookUpColours(levels, palette, rgba) {
  const colours = new Uint32Array(Uint8Array.from(palette.flatMap((rgb) => [...rgb, 255])).buffer);
  const pixels = new Uint32Array(rgba.buffer);
  for (let index = 0; index < levels.length; index++) pixels[index] = colours[levels.charCodeAt(index)];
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
