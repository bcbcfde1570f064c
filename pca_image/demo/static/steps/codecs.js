// Step 7: a real codec.

import { Chart } from "../chart.js";
import { part, show } from "../dom.js";
import { decibels, number } from "../format.js";
import { live } from "../live.js";
import { paint } from "../pixels.js";
import { rivalsIn } from "../rivals.js";
import { takeAway } from "../take-away.js";

const NAMES = { adaptive: "Adaptive PCA", textbook: "Textbook PCA", jpeg: "JPEG", avif: "AVIF" };

export function codecsStep(form) {
  const rivals = rivalsIn(form, NAMES);
  const chartRoot = part(form, "curves");
  const chart = new Chart(chartRoot);
  const offer = takeAway(part(form, "take-away"));
  let asked = null;
  let contest = null;
  let curves = null;

  const isCurrent = (result) => result?.image === asked.id;
  const pointOf = ({ size_bytes, psnr_db }) => [size_bytes / 1000, psnr_db];

  function drawPictures() {
    if (!isCurrent(contest)) return;
    const { view, take } = form.elements;
    for (const { key, canvas } of rivals) {
      const { pixels, errors } = contest.entries[key];
      paint(canvas, { decoded: pixels, error: errors, original: asked.pixels }[view.value]);
    }
    offer(contest.entries[take.value].take_away);
  }

  function drawChart() {
    if (!isCurrent(contest)) return;
    chart.draw({
      x: { label: "file size, kB", log: true },
      y: { label: "PSNR, dB" },
      series: rivals.map(({ key, name, style }) => ({ name, style, points: isCurrent(curves) ? curves[key].map(pointOf) : [] })),
      rules: [{ x: contest.budget_bytes / 1000 }],
      marks: rivals.map(({ key, style }) => ({ at: pointOf(contest.entries[key]), style })).reverse(),
    });
  }

  // The curves take many encodings, so they wait until the pictures are there.
  const updateCurves = live("curves", chartRoot.closest(".card"), (answer, { image }) => {
    curves = { ...answer, image };
    drawChart();
  });
  const updateContest = live("contest", form, (answer, { image }) => {
    contest = { ...answer, image };
    show(form, { level: `${number(answer.budget_bytes)} bytes` });
    for (const { key, figure } of rivals) {
      const { psnr_db, size_bytes } = answer.entries[key];
      const remark = size_bytes > answer.budget_bytes ? "Over budget: this is its coarsest setting." : "";
      show(figure, { psnr: decibels(psnr_db), bytes: `${number(size_bytes)} bytes`, remark });
    }
    drawPictures();
    drawChart();
    updateCurves({ image });
  });

  return (image, { level }) => {
    asked = image;
    drawPictures();
    updateContest({ image: image.id, level });
  };
}
