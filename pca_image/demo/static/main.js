// Joins the parts: whenever the image, the step or a control changes, the step on show updates.

import { gallery, openGallery } from "./gallery.js";
import { currentForm, startNavigation } from "./navigation.js";
import { showProblem } from "./problem.js";
import { axesStep } from "./steps/axes.js";
import { basesStep } from "./steps/bases.js";
import { codecsStep } from "./steps/codecs.js";
import { noiseStep } from "./steps/noise.js";
import { onePatchStep } from "./steps/one-patch.js";
import { patchesStep } from "./steps/patches.js";
import { topKStep } from "./steps/top-k.js";
import { startThemeButton } from "./theme.js";

// A step is made from its form and `refresh`. It returns a function of the image and the controls' values.
const STEPS = {
  axes: axesStep,
  patches: patchesStep,
  "top-k": topKStep,
  "one-patch": onePatchStep,
  bases: basesStep,
  noise: noiseStep,
  codecs: codecsStep,
};
const updates = new Map();
const patchControls = document.querySelector("#patch-controls");

function valuesOf(form) {
  const parsed = (text) => (/^\d{1,9}$/.test(text) ? Number(text) : text);
  return Object.fromEntries([...new FormData(form)].map(([name, text]) => [name, parsed(text)]));
}

function refresh() {
  const form = currentForm();
  for (const slider of form.querySelectorAll("[data-up-to-patch]")) slider.max = form.elements.patch.value ** 2;
  const values = valuesOf(form);
  for (const element of form.querySelectorAll("[data-when]")) {
    const [name, value] = element.dataset.when.split("=");
    element.hidden = values[name] !== value;
  }
  if (!updates.has(form)) updates.set(form, STEPS[form.id](form, refresh));
  updates.get(form)(gallery.current, values);
}

async function start() {
  startThemeButton();
  await openGallery();
  document.addEventListener("imagechange", refresh);
  document.querySelector("main").addEventListener("input", refresh);
  document.querySelector("main").addEventListener("submit", (event) => event.preventDefault());
  startNavigation(() => {
    // The steps share one set of patch controls, so a choice holds throughout the lesson.
    currentForm().querySelector("[data-patch-controls]")?.append(patchControls);
    refresh();
  });
}

start().catch(showProblem);
