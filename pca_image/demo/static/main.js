// Joins the parts: whenever the address or a setting changes, the step on show updates.

import { gallery, openGallery, recall, wantedImage } from "./gallery.js";
import { currentForm, startNavigation } from "./navigation.js";
import { applySettings, changeSettings, loadSettings, saveSettings, settingsOf } from "./settings.js";
import { axesStep } from "./steps/axes.js";
import { basesStep } from "./steps/bases.js";
import { codecsStep } from "./steps/codecs.js";
import { digitsStep } from "./steps/digits.js";
import { noiseStep } from "./steps/noise.js";
import { onePatchStep } from "./steps/one-patch.js";
import { patchesStep } from "./steps/patches.js";
import { spectraStep } from "./steps/spectra.js";
import { topKStep } from "./steps/top-k.js";
import { show } from "./web/dom.js";
import { counted } from "./web/format.js";
import { startHelp } from "./web/help.js";
import { showProblem } from "./web/problem.js";
import { onThemeButton, setTheme } from "./web/theme.js";

// A step is made from its form and a function that changes settings. It returns a function of the image and the settings.
const STEPS = {
  axes: axesStep,
  patches: patchesStep,
  "top-k": topKStep,
  "one-patch": onePatchStep,
  bases: basesStep,
  noise: noiseStep,
  codecs: codecsStep,
  spectra: spectraStep,
  digits: digitsStep,
};
const updates = new Map();
const main = document.querySelector("main");
const patchControls = document.querySelector("#patch-controls");

function set(form, changes) {
  changeSettings(form.id, changes);
  saveSettings(form.id);
  refresh();
}

function refresh() {
  const form = currentForm();
  const values = applySettings(form);
  const image = gallery.current;
  setTheme(values.theme);
  wantedImage.ask({ image: values.image });
  if (values.image !== image?.id) return; // It is on its way.
  const credit = [image.name, `${image.width} × ${image.height}`, image.credit].filter(Boolean).join(" · ");
  document.querySelector("#credit").textContent = form.dataset.credit ?? credit;
  if (form.contains(patchControls)) show(form, { "few-patches": fewPatches(image, values.patch) });
  if (!updates.has(form)) updates.set(form, STEPS[form.id](form, (changes) => set(form, changes)));
  updates.get(form)(image, values);
}

function fewPatches({ width, height }, side) {
  const count = Math.ceil(width / side) * Math.ceil(height / side);
  return count < side ** 2 ? `This picture has only ${counted(count, "patch", "patches")}, so PCA finds no more axes than that.` : "";
}

function openStep() {
  const form = currentForm();
  loadSettings(form.id);
  document.body.classList.toggle("own-data", "credit" in form.dataset);
  // The steps share one set of patch controls, as a choice holds throughout the lesson.
  form.querySelector("[data-patch-controls]")?.append(patchControls);
  set(form, { image: settingsOf(form.id).image ?? gallery.images[0].id });
}

/** An address may name the user's own images. If the server does not hold one, the page says so and takes a sample. */
async function findUploads() {
  loadSettings(currentForm().id);
  for (const name of ["image", "other"]) {
    const id = settingsOf("bases")[name];
    try {
      if (id) await recall(id);
    } catch (error) {
      showProblem(error);
      changeSettings("bases", { [name]: null });
      saveSettings(currentForm().id);
    }
  }
}

async function start() {
  startHelp();
  await openGallery((image) => set(currentForm(), { image, at: null }));
  await findUploads();
  onThemeButton((theme) => set(currentForm(), { theme }));
  document.addEventListener("imagechange", refresh);
  main.addEventListener("input", ({ target }) => {
    changeSettings(target.form.id, { [target.name]: target.value });
    refresh();
  });
  // Rewriting the address is slow enough to make a slider lag, so that waits until the slider is let go.
  main.addEventListener("change", () => saveSettings(currentForm().id));
  main.addEventListener("submit", (event) => event.preventDefault());
  startNavigation(openStep);
}

start().catch(showProblem);
