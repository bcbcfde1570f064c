// Four results side by side with linked zoom, each in the style that its curve has.

import { copyOf, part, show } from "./dom.js";
import { Viewer } from "./viewer.js";

const STYLES = ["blue", "orange dashed", "green dotted", "purple"];

/** For each key of `names`: its key, name, style, figure and canvas. The form's template is the figure. */
export function rivalsIn(form, names) {
  const rivals = Object.entries(names).map(([key, name], index) => {
    const figure = copyOf(form.querySelector("template"));
    figure.dataset.rival = key;
    figure.className = STYLES[index];
    figure.querySelector("[data-pane]").dataset.pane = name;
    show(figure, { name });
    return { key, name, style: STYLES[index], figure };
  });
  form.querySelector(".panes").append(...rivals.map(({ figure }) => figure));
  const { canvases } = new Viewer(part(form, "viewer"));
  return rivals.map((rival, index) => ({ ...rival, canvas: canvases[index] }));
}
