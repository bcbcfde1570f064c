// Step 4: one patch, built up from the mean.

import { Chart, ranked } from "../chart.js";
import { html, part, show } from "../dom.js";
import { counted, number } from "../format.js";
import { live } from "../live.js";
import { PatchPicker } from "../picker.js";
import { paint, tile, tileChoice } from "../pixels.js";

const FILM_LENGTH = 65;
const FIRST_PAUSE_MS = 700;

export function onePatchStep(form, refresh) {
  const { added: slider, play } = form.elements;
  const film = part(form, "film");
  const chart = new Chart(part(form, "errors"));
  let asked = null;
  let shown = null;
  let timer = null;
  let playOnArrival = false;

  const picker = new PatchPicker(part(form, "picker"), () => {
    playOnArrival = !matchMedia("(prefers-reduced-motion: reduce)").matches;
    refresh();
  });
  const lastStage = () => shown.stages.length - 1;

  function drawStage() {
    const added = Math.min(slider.valueAsNumber, lastStage());
    paint(part(form, "built"), shown.stages[added]);
    part(form, "terms").replaceChildren(...(added ? shown.channels.map((channel) => term(channel, added - 1)) : []));
    film.querySelectorAll("input").forEach((radio, stage) => (radio.checked = stage === added));
    show(form, {
      added: `${added} of ${lastStage()}`,
      sum: added ? `Mean + ${counted(added, "eigenpatch", "eigenpatches")}` : "The mean alone",
      last: added ? `Just added: eigenpatch ${added}` : "Nothing added yet",
      error: `${number(shown.errors[added], 1)} grey levels`,
    });
    chart.draw({
      x: { label: "eigenpatches added" },
      y: { label: "RMS error" },
      series: [{ points: ranked(shown.errors, 0), style: "orange" }],
      marks: [{ at: [added, shown.errors[added]], style: "orange" }],
    });
  }

  function pause() {
    clearTimeout(timer);
    timer = null;
    play.textContent = "Play";
  }

  /** The first eigenpatches change the most, so they get the most time. */
  function playFrom(stage) {
    pause();
    slider.value = stage;
    drawStage();
    if (stage >= lastStage() || form.hidden) return;
    play.textContent = "Pause";
    timer = setTimeout(() => playFrom(stage + 1), FIRST_PAUSE_MS / (1 + stage / 4));
  }

  play.addEventListener("click", () => {
    if (timer || !shown) pause();
    else playFrom(slider.valueAsNumber < lastStage() ? slider.valueAsNumber : 0);
  });
  slider.addEventListener("input", pause);
  film.addEventListener("input", (event) => {
    pause();
    slider.value = event.target.value;
  });

  const update = live("one-patch", form, (answer) => {
    shown = answer;
    paint(picker.canvas, asked.pixels);
    paint(part(form, "target"), answer.patch);
    show(form, { place: `The patch at ${answer.left}, ${answer.top}` });
    film.replaceChildren(
      ...answer.stages.slice(0, FILM_LENGTH).map((pixels, value) => tileChoice(pixels, { name: "stage", value, label: `After ${value}` })),
    );
    if (playOnArrival) playFrom(0);
    else drawStage();
    playOnArrival = false;
  });

  return (image, { patch, color }) => {
    asked = image;
    if (shown) drawStage();
    update({ image: image.id, patch, color, ...picker.placeOn(image, patch) });
  };
}

function term({ name, coefficients, eigenpatches }, index) {
  const weight = `${coefficients[index] < 0 ? "−" : "+"}${number(Math.abs(coefficients[index]), 1)} ×`;
  return html("div", {}, html("span", {}, weight), tile(eigenpatches[index]), html("small", {}, name));
}
