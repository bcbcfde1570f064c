// Step 5: whose basis?

import { Chart, ranked } from "../chart.js";
import { part, show } from "../dom.js";
import { decibels, percent, short } from "../format.js";
import { gallery } from "../gallery.js";
import { live } from "../live.js";
import { paint, tile } from "../pixels.js";
import { rivalsIn } from "../rivals.js";

const NAMES = { own: "This picture's", other: "Another picture's", cosine: "Cosine waves", random: "Random" };
const LEAST_LOSS = 1e-4;

export function basesStep(form) {
  const rivals = rivalsIn(form, NAMES);
  const chart = new Chart(part(form, "curves"));
  const menu = form.elements.other;
  let listedFor = null;

  const update = live("bases", form, (answer, { k }) => {
    for (const { key, figure, canvas } of rivals) {
      const { pixels, psnr_db, retained_variance, vectors } = answer[key];
      paint(canvas, pixels);
      show(figure, { psnr: decibels(psnr_db), retained: `${percent(retained_variance, 2)} retained` });
      part(figure, "basis").replaceChildren(...vectors.map(tile));
    }
    chart.draw({
      x: { label: "components kept", log: true },
      y: { label: "variance lost", log: true, range: [LEAST_LOSS, 1], format: (share) => `${short(100 * share)}%` },
      series: rivals.map(({ key, name, style }) => ({ name, style, points: ranked(answer[key].lost) })),
      rules: [{ x: k }],
      marks: rivals.map(({ key, style }) => ({ at: [k, answer[key].lost[k - 1]], style })).reverse(),
    });
  });

  function listOthers(image) {
    const chosen = menu.value;
    const others = gallery.images.filter(({ id }) => id !== image.id);
    menu.replaceChildren(...others.map(({ id, name }) => new Option(name, id, false, id === chosen)));
    listedFor = image;
  }

  return (image, { k, patch, color }) => {
    if (image !== listedFor) listOthers(image);
    show(form, { k: `${k} of ${patch ** 2}` });
    update({ image: image.id, other: menu.value, k, patch, color });
  };
}
