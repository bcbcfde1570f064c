// Step 2: patches are vectors.

import { Chart, ranked } from "../chart.js";
import { part, show } from "../dom.js";
import { counted, number, percent, short } from "../format.js";
import { live } from "../live.js";
import { PatchPicker } from "../picker.js";
import { paint, tileChoice } from "../pixels.js";

export function patchesStep(form, refresh) {
  const picker = new PatchPicker(part(form, "picker"), refresh);
  const grid = part(form, "eigenpatches");
  const eigenvalueChart = new Chart(part(form, "eigenvalues"));
  const cumulativeChart = new Chart(part(form, "cumulative"));
  let shown = null;

  function drawCharts() {
    const { eigenvalues, shares, cumulative, needed } = shown;
    const rank = Number(grid.querySelector(":checked").value);
    const x = { label: "component", log: true };
    show(form, {
      eigenvalue: `No. ${rank}: ${short(eigenvalues[rank - 1])}, or ${percent(shares[rank - 1], 2)}`,
      needed: needed.map(({ share, k }) => `${percent(share, 0)} at ${k}`).join(", "),
    });
    eigenvalueChart.draw({
      x,
      y: { label: "variance", log: true },
      series: [{ points: ranked(eigenvalues), style: "blue" }],
      marks: [{ at: [rank, eigenvalues[rank - 1]], style: "blue" }],
    });
    cumulativeChart.draw({
      x: { ...x, label: "components kept" },
      y: { label: "retained", range: [Math.max(1.3 * cumulative[0] - 0.3, 0), 1], format: (share) => `${short(100 * share)}%` },
      series: [{ points: ranked(cumulative), style: "green" }],
      marks: [{ at: [rank, cumulative[rank - 1]], style: "green", label: percent(cumulative[rank - 1], 2) }],
    });
  }
  grid.addEventListener("change", drawCharts);

  const update = live("patches", form, (answer, { patch }) => {
    shown = answer;
    const { eigenpatches, vector } = answer;
    const chosen = Math.min(grid.querySelector(":checked")?.value ?? 1, eigenpatches.length);
    paint(picker.canvas, answer.plane);
    paint(part(form, "mean"), answer.mean);
    paint(part(form, "patch"), answer.patch);
    paint(part(form, "vector"), { ...answer.patch, width: vector.length, height: 1 });
    grid.classList.toggle("few", eigenpatches.length <= 16);
    grid.replaceChildren(
      ...eigenpatches.map((pixels, index) => {
        const value = index + 1;
        const label = `Eigenpatch ${value}: ${percent(answer.shares[index], 2)} of the variance`;
        return tileChoice(pixels, { name: "rank", value, label, checked: value === chosen });
      }),
    );
    answer.channel_names.forEach((name, channel) => show(form, { [`channel${channel}`]: name }));
    show(form, {
      dimensions: patch ** 2,
      count: counted(answer.count, "patch", "patches"),
      shown: `${eigenpatches.length} of ${counted(answer.eigenvalues.length, "eigenpatch", "eigenpatches")}`,
      vector: `(${vector.map(Math.round).join(", ")})`,
      mean: `The average of them all: from ${answer.mean_range.map((value) => number(value, 1)).join(" to ")}.`,
    });
    drawCharts();
  });

  return (image, { patch, color, channel }) => {
    update({ image: image.id, patch, color, channel: image.bands > 1 ? channel : 0, ...picker.placeOn(image, patch) });
  };
}
