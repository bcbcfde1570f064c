// The row of images, and the ways to add one: a file dialog, dropping and pasting.

import { ask, upload } from "./api.js";
import { tileChoice } from "./pixels.js";
import { clearProblem, showProblem } from "./problem.js";

const row = document.querySelector("#images");
const button = document.querySelector("#choose-file");
const fileInput = document.querySelector("#file");
const BUTTON_LABEL = button.textContent;
const MOST_UPLOADS = 3;

/** The images of this tab, and the one that the lesson is about, with its pixels. */
export const gallery = { images: [], current: null };

let builtIn = [];
let uploads = [];
let uploadLimit = null;
let latestChoice = null;

export async function openGallery() {
  ({ images: builtIn, upload_limit: uploadLimit } = await ask("images"));
  listen();
  await choose(ask("image", { image: builtIn[0].id }));
}

/** Makes an image the lesson's once it has arrived, unless it fails or another was chosen meanwhile. */
async function choose(arrival) {
  latestChoice = arrival;
  try {
    const image = await arrival;
    if (arrival !== latestChoice) return;
    clearProblem();
    showImage(image);
  } catch (error) {
    showProblem(error);
  }
  if (arrival !== latestChoice) return;
  for (const radio of row.querySelectorAll("input")) radio.checked = radio.value === gallery.current.id;
  button.textContent = BUTTON_LABEL;
}

function showImage(image) {
  if (!gallery.images.some(({ id }) => id === image.id)) {
    if (!builtIn.some(({ id }) => id === image.id)) uploads = [...uploads, image].slice(-MOST_UPLOADS);
    gallery.images = [...builtIn, ...uploads];
    row.replaceChildren(
      ...gallery.images.map(({ id, name, thumbnail }) => tileChoice(thumbnail, { name: "image", value: id, label: name })),
    );
  }
  gallery.current = image;
  document.body.style.setProperty("--aspect", image.width / image.height);
  document.body.classList.toggle("grey-image", image.bands === 1);
  document.querySelector("#image-note").textContent = image.notes.length ? `${image.name}: ${image.notes.join("; ")}.` : "";
  document.querySelector("#credit").textContent = [image.name, `${image.width} × ${image.height}`, image.credit].filter(Boolean).join(" · ");
  document.dispatchEvent(new Event("imagechange"));
}

function chooseFile(file) {
  if (!file) return;
  // A browser that is refused in mid-upload reports only a broken connection, so say it first.
  if (file.size > uploadLimit.bytes) return showProblem(new Error(`${file.name}: ${uploadLimit.message}`));
  button.textContent = "Reading…";
  choose(upload(file));
}

function listen() {
  row.addEventListener("change", (event) => choose(ask("image", { image: event.target.value })));
  button.addEventListener("click", () => fileInput.click());
  fileInput.addEventListener("change", () => {
    chooseFile(fileInput.files[0]);
    fileInput.value = ""; // Lets the same file be chosen again.
  });
  document.addEventListener("paste", (event) => chooseFile(event.clipboardData.files[0]));
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
  });
  document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dropping");
    chooseFile(event.dataTransfer.files[0]);
  });
}
