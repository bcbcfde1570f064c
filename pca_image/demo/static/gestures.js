// Dragging and arrow keys, for everything that can be moved.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const SHIFT_FACTOR = 5;

export function onDrag(element, move) {
  element.addEventListener("pointerdown", (event) => {
    event.stopPropagation();
    element.setPointerCapture(event.pointerId);
  });
  element.addEventListener("pointermove", (event) => {
    if (element.hasPointerCapture(event.pointerId)) move(event);
  });
}

/** Calls `move(right, down)` in steps. Shift takes longer ones. */
export function onArrows(element, move) {
  element.addEventListener("keydown", (event) => {
    if (!(event.key in ARROWS) || event.target !== element || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(...ARROWS[event.key].map((step) => step * (event.shiftKey ? SHIFT_FACTOR : 1)));
  });
}

/** Where the pointer is in an element, from 0 to 1 across and down. */
export function placeIn(element, { clientX, clientY }) {
  const box = element.getBoundingClientRect();
  return [(clientX - box.left) / box.width, (clientY - box.top) / box.height];
}
