// Puts the server's pixels, {width, height, bands, data, palette?}, on canvases.

import { html, setAttributes } from "./web/dom.js";
import { columnsOf, onArrows } from "./web/gestures.js";

const GREYS = Array.from({ length: 256 }, (_, level) => [level, level, level]);

/** As one 32-bit entry of an ImageData, on a little-endian processor. */
const opaque = (red, green, blue) => red | (green << 8) | (blue << 16) | (255 << 24);

export function paint(canvas, { width, height, bands, data, palette = GREYS }) {
  const image = new ImageData(width, height);
  const [samples, pixels] = [atob(data), new Int32Array(image.data.buffer)];
  if (bands === 3) copyColours(samples, pixels);
  else lookUpColours(samples, palette, pixels);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

function copyColours(samples, pixels) {
  for (let index = 0, from = 0; index < pixels.length; index++, from += 3) {
    pixels[index] = opaque(samples.charCodeAt(from), samples.charCodeAt(from + 1), samples.charCodeAt(from + 2));
  }
}

function lookUpColours(levels, palette, pixels) {
  const colours = Int32Array.from(palette, (rgb) => opaque(...rgb));
  for (let index = 0; index < pixels.length; index++) pixels[index] = colours[levels.charCodeAt(index)];
}

export function tile(pixels) {
  return paint(html("canvas", { class: "tile" }), pixels);
}

/** Small pictures, [{pixels, value, label}], as radio buttons. They keep their elements, and so the focus. */
export function drawTileChoices(root, name, choices, chosen) {
  if (!root.children.length && root.matches(".tiles")) onArrows(root, (_, down) => moveByRow(root, Math.sign(down)));
  const hadFocus = root.contains(document.activeElement);
  while (root.children.length > choices.length) root.lastChild.remove();
  while (root.children.length < choices.length) {
    root.append(html("label", {}, html("canvas", { class: "tile" }), html("input", { type: "radio", name })));
  }
  choices.forEach(({ pixels, value, label }, index) => {
    const [canvas, radio] = root.children[index].children;
    if (canvas.pixels !== pixels) paint(canvas, (canvas.pixels = pixels));
    setAttributes(radio, { value, title: label, "aria-label": label });
    radio.checked = value === chosen;
  });
  if (hadFocus) root.querySelector(":checked")?.focus({ preventScroll: true });
}

/** Left to the browser, Down would do what Right does. */
function moveByRow(grid, down) {
  if (!down) return false;
  const radios = [...grid.querySelectorAll("input")];
  radios[radios.indexOf(document.activeElement) + down * columnsOf(grid)]?.click();
}
