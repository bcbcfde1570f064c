// The row of images, and the ways to add one: a file dialog, dropping and pasting.

import { ask, upload } from "./api.js";
import { drawTileChoices } from "./pixels.js";
import { Live } from "./web/live.js";
import { clearProblem, showProblem } from "./web/problem.js";

const row = document.querySelector("#images");
const button = document.querySelector("#choose-file");
const fileInput = document.querySelector("#file");
const BUTTON_LABEL = button.textContent;
const MOST_UPLOADS = 3;

/** The images of this tab, and the one that the lesson is about, with its pixels. */
export const gallery = { images: [], current: null };

let samples = [];
let uploads = [];
let uploadLimit = null;
let latestChoice = null;

/** Calls `onChoice(id)` when the user picks an image or adds one. */
export async function openGallery(onChoice) {
  ({ images: samples, upload_limit: uploadLimit } = await ask("images"));
  gallery.images = samples;
  listen(onChoice);
}

/** Asked for {image: id}, it makes that image the lesson's, and then sends the document "imagechange". */
export const wantedImage = new Live(document.querySelector("main"), (question) => ask("image", question), showImage);

/** Adds to the row one of the user's own images that the server still holds. */
export async function recall(id) {
  if (!gallery.images.some((image) => image.id === id)) admit(await ask("image", { image: id }));
}

function admit(image) {
  if (gallery.images.some(({ id }) => id === image.id)) return;
  uploads = [...uploads, image].slice(-MOST_UPLOADS);
  gallery.images = [...samples, ...uploads];
}

function showImage(image) {
  admit(image);
  gallery.current = image;
  const choices = gallery.images.map(({ id, name, thumbnail }) => ({ pixels: thumbnail, value: id, label: name }));
  drawTileChoices(row, "image", choices, image.id);
  document.body.style.setProperty("--aspect", image.width / image.height);
  document.body.classList.toggle("grey-image", image.bands === 1);
  document.querySelector("#image-note").textContent = image.notes.length ? `${image.name}: ${image.notes.join("; ")}.` : "";
  document.dispatchEvent(new Event("imagechange"));
}

function listen(onChoice) {
  /** An upload becomes the lesson's image once it has arrived, unless another was chosen meanwhile. */
  async function chooseFile(file) {
    if (!file) return;
    latestChoice = file;
    button.textContent = "Reading…";
    try {
      // A browser that is refused in mid-upload reports only a broken connection, so say it first.
      if (file.size > uploadLimit.bytes) throw new Error(`${file.name}: ${uploadLimit.message}`);
      const { id } = await upload(file);
      if (file === latestChoice) choose(id);
    } catch (error) {
      showProblem(error);
    }
    if (file === latestChoice) button.textContent = BUTTON_LABEL;
  }

  function choose(id) {
    latestChoice = id;
    button.textContent = BUTTON_LABEL;
    clearProblem();
    onChoice(id);
  }

  row.addEventListener("change", (event) => choose(event.target.value));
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
