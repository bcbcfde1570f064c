// Step 6: noise.

import { Chart, ranked } from "../chart.js";
import { part, show } from "../dom.js";
import { counted, decibels } from "../format.js";
import { live } from "../live.js";
import { paint } from "../pixels.js";
import { Viewer } from "../viewer.js";

export function noiseStep(form, refresh) {
  const { canvases } = new Viewer(part(form, "viewer"));
  const eigenvalueChart = new Chart(part(form, "eigenvalues"));
  const psnrChart = new Chart(part(form, "curve"));
  let bestK = 1;

  form.elements.best.addEventListener("click", () => {
    form.elements.k.value = bestK;
    refresh();
  });

  const update = live("noise", form, (answer, { k, sigma }) => {
    bestK = answer.best_k;
    [answer.noisy, answer.cleaned, answer.dropped].forEach((pixels, index) => paint(canvases[index], pixels));
    show(form, { noisy: decibels(answer.noisy_psnr_db), cleaned: decibels(answer.psnr_db) });
    eigenvalueChart.draw({
      x: { label: "component", log: true },
      y: { label: "variance", log: true },
      series: [
        { name: "with noise", points: ranked(answer.noisy_eigenvalues), style: "orange" },
        { name: "clean", points: ranked(answer.clean_eigenvalues), style: "blue dashed" },
      ],
      rules: [{ x: k }, { y: sigma ** 2, label: "σ²" }],
    });
    psnrChart.draw({
      x: { label: "components kept", log: true },
      y: { label: "PSNR, dB" },
      series: [{ points: answer.curve, style: "green" }],
      rules: [{ x: k }],
      marks: [{ at: [k, answer.psnr_db], style: "green" }],
    });
  });

  return (image, { sigma, k, patch, color }) => {
    show(form, { sigma: counted(sigma, "grey level"), k: `${k} of ${patch ** 2}` });
    update({ image: image.id, sigma, k, patch, color });
  };
}
