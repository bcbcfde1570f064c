// Panes that zoom and move together. A pane named "Left|Right" is split between two pictures.

import { clamp, copyOf, html, part, show } from "./dom.js";
import { short } from "./format.js";
import { onArrows, onDrag, placeIn } from "./gestures.js";

const MOST_ZOOM = 32;
const CENTRE = [0.5, 0.5];
const ZOOM_OF_KEY = { "+": 2, "=": 2, "-": 0.5, 0: 0 };

export class Viewer {
  #root;
  #zoom = 1;
  #corner = [0, 0]; // The top left of the view, as shares of the picture.

  constructor(root) {
    this.#root = root;
    for (const pane of root.querySelectorAll("[data-pane]")) {
      fillPane(pane);
      this.#listenForZoom(pane);
      this.#listenForPointers(pane);
    }
    this.canvases = [...root.querySelectorAll(".layer canvas")];
    root.append(copyOf(document.querySelector("#zoom-controls")));
    for (const [name, factor] of Object.entries({ in: 2, out: 0.5, whole: 0 })) {
      part(root, name).addEventListener("click", () => this.#zoomBy(factor));
    }
    document.addEventListener("imagechange", () => this.#zoomBy(0));
    this.#zoomBy(0);
  }

  /** Keeps the point at `place` still. A factor of 0 shows the whole picture. */
  #zoomBy(factor, place = CENTRE) {
    const before = this.#zoom;
    this.#zoom = clamp(before * factor, 1, MOST_ZOOM);
    this.#moveBy(place.map((share) => share * (this.#zoom / before - 1)));
  }

  /** Moves the view by shares of a pane. */
  #moveBy(shares) {
    const zoom = this.#zoom;
    this.#corner = this.#corner.map((edge, axis) => clamp(edge + shares[axis] / zoom, 0, 1 - 1 / zoom));
    const [left, top] = this.#corner;
    for (const [name, value] of Object.entries({ zoom, left, top })) this.#root.style.setProperty(`--${name}`, value);
    this.#root.classList.toggle("zoomed", zoom > 1);
    show(this.#root, { zoom: `${short(Math.round(zoom * 10) / 10)}×` });
  }

  #listenForZoom(pane) {
    onArrows(pane, (right, down) => this.#moveBy([right / 10, down / 10]));
    pane.addEventListener("keydown", (event) => {
      if (event.key in ZOOM_OF_KEY && !event.ctrlKey && !event.metaKey) this.#zoomBy(ZOOM_OF_KEY[event.key]);
    });
    pane.addEventListener("dblclick", (event) => this.#zoomBy(this.#zoom < 16 ? 4 : 0, placeIn(pane, event)));
    // A trackpad's pinch arrives as Ctrl + wheel. The plain wheel is left to scroll the page.
    const onWheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.#zoomBy(2 ** clamp(-event.deltaY / 50, -0.5, 0.5), placeIn(pane, event));
    };
    pane.addEventListener("wheel", onWheel, { passive: false });
  }

  #listenForPointers(pane) {
    const places = new Map();
    pane.addEventListener("pointerdown", (event) => places.set(event.pointerId, placeIn(pane, event)));
    for (const type of ["pointerup", "pointercancel"]) {
      pane.addEventListener(type, (event) => places.delete(event.pointerId));
    }
    onDrag(pane, (event) => {
      const [before, now] = [places.get(event.pointerId), placeIn(pane, event)];
      const otherFinger = [...places.values()].find((place) => place !== before);
      places.set(event.pointerId, now);
      if (otherFinger) this.#zoomBy(distance(now, otherFinger) / distance(before, otherFinger) || 1, otherFinger);
      else this.#moveBy([before[0] - now[0], before[1] - now[1]]);
    });
  }
}

function distance(a, b) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

function fillPane(pane) {
  const names = pane.dataset.pane.split("|");
  const ariaLabel = `${names.join(" and ")}. Plus and minus zoom, the arrow keys move.`;
  Object.assign(pane, { className: "pane", tabIndex: 0, role: "group", ariaLabel });
  pane.append(...names.map(() => html("div", { class: "layer" }, html("canvas"))));
  if (names.length > 1) pane.append(...names.map((name) => html("span", { class: "tag" }, name)), dividerOf(pane));
}

function dividerOf(pane) {
  const divider = html("div", { class: "divider", role: "slider", tabindex: 0, "aria-label": "Split" });
  const moveTo = (percent) => {
    divider.ariaValueNow = clamp(percent, 0, 100).toFixed(1);
    pane.style.setProperty("--split", `${divider.ariaValueNow}%`);
  };
  onDrag(divider, (event) => moveTo(100 * placeIn(pane, event)[0]));
  onArrows(divider, (right, down) => moveTo(Number(divider.ariaValueNow) + 2 * (right - down)));
  moveTo(50);
  return divider;
}
