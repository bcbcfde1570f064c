// The command that writes the file on show, and buttons that download it.

import { request } from "./api.js";
import { copyOf, html, part } from "./dom.js";
import { showProblem } from "./problem.js";

const COPIED_MS = 1500;

/** Returns a function that offers a file: the server's `take_away` object, or nothing. */
export function takeAway(root) {
  let offer = null;
  root.append(copyOf(document.querySelector("#take-away")));

  const buttons = root.querySelectorAll("[data-download]");
  for (const button of buttons) {
    button.addEventListener("click", () => download(offer, button.dataset.download).catch(showProblem));
  }
  const copy = part(root, "copy");
  const copyLabel = copy.textContent;
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(offer.command);
      copy.textContent = "Copied";
      setTimeout(() => (copy.textContent = copyLabel), COPIED_MS);
    } catch (error) {
      showProblem(error);
    }
  });

  function setOffer(next) {
    offer = next;
    root.hidden = !offer;
    if (!offer) return;
    // A line may otherwise break between an option's two hyphens.
    const words = offer.command.split(/( )/).map((word) => (word.startsWith("-") ? html("span", {}, word) : word));
    root.querySelector("code").replaceChildren(...words);
    for (const button of buttons) button.hidden = !offer.names[button.dataset.download];
  }
  setOffer(null);
  return setOffer;
}

async function download({ question, names }, kind) {
  const response = await request("download", { ...question, kind });
  const href = URL.createObjectURL(await response.blob());
  html("a", { href, download: names[kind] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
