// A picture on which one patch is chosen, by a click or with the arrow keys.

import { clamp, html } from "./dom.js";
import { onArrows, placeIn } from "./gestures.js";

export class PatchPicker {
  canvas = html("canvas");
  #marker = html("div", { class: "marker" });
  #image = null;
  #side = 0;
  #pixel = [0, 0];

  constructor(root, onPick) {
    const ariaLabel = "The picture. The arrow keys choose a patch.";
    Object.assign(root, { className: "picker", tabIndex: 0, role: "application", ariaLabel });
    root.append(this.canvas, this.#marker);
    const pick = (x, y) => {
      const { width, height } = this.#image;
      this.#pixel = [clamp(Math.floor(x), 0, width - 1), clamp(Math.floor(y), 0, height - 1)];
      onPick();
    };
    root.addEventListener("click", (event) => {
      const [across, down] = placeIn(root, event);
      pick(across * this.#image.width, down * this.#image.height);
    });
    onArrows(root, (right, down) => pick(this.#pixel[0] + right * this.#side, this.#pixel[1] + down * this.#side));
  }

  /** The chosen pixel, after marking the patch around it. A new image starts at its own spot. */
  placeOn(image, side) {
    if (image !== this.#image) this.#pixel = image.spot;
    this.#image = image;
    this.#side = side;
    const [x, y] = this.#pixel;
    Object.assign(this.#marker.style, {
      left: `${(100 * (x - (x % side))) / image.width}%`,
      top: `${(100 * (y - (y % side))) / image.height}%`,
      width: `${(100 * side) / image.width}%`,
      height: `${(100 * side) / image.height}%`,
    });
    return { x, y };
  }
}
