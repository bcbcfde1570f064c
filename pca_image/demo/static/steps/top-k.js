// Step 3: keep the top k.

import { live } from "../answers.js";
import { panesIn } from "../panes.js";
import { paint } from "../pixels.js";
import { drawShares } from "../shares.js";
import { takeAway } from "../take-away.js";
import { part, show } from "../web/dom.js";
import { decibels, number, percent, short } from "../web/format.js";

// The picture changes most in the last percent, so the slider slows down there.
const VARIANCES = [0.5, 0.7, 0.8, 0.85, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.985, 0.99, 0.993, 0.995, 0.997, 0.998, 0.999, 0.9995, 0.9999, 1];
// Its entropy coder is several times quicker than the default one, for files about a tenth larger.
const QUICK_EFFORT = 2;
const STYLE_OF_PART = { coefficients: "blue", bases: "orange", other: "grey" };
const NAME_OF_PART = { coefficients: "Coefficients", bases: "Bases", other: "Header and the rest" };
const inPercent = (share) => `${Number((100 * share).toFixed(2))}%`;

export function topKStep(form, set) {
  const { canvases: [original, decoded, errors], showView } = panesIn(form, set);
  const offer = takeAway(part(form, "take-away"), async () => (await answers.current()).take_away);
  let asked = null;
  let painted = null;

  const answers = live("top-k", form, (answer, question) => {
    if (painted !== asked) paint(original, asked.pixels);
    painted = asked;
    paint(decoded, answer.pixels);
    paint(errors, answer.errors);
    paint(part(form, "ramp"), answer.error_scale.ramp);
    show(form, {
      bytes: number(answer.size_bytes),
      ratio: answer.compression_ratio.toFixed(2),
      psnr: decibels(answer.psnr_db),
      retained: percent(answer.retained_variance, 3),
      stored: answer.stored_k.join(" · "),
      remark: shortfall(answer, question),
      coarseness: `${short(answer.step)} grey levels`,
      largest: `${answer.error_scale.largest}+ levels`,
    });
    drawShares(
      part(form, "shares"),
      Object.entries(STYLE_OF_PART).map(([name, style]) => {
        const amount = answer.bytes[name];
        return { amount, style, label: `${NAME_OF_PART[name]} ${number(amount)} B (${percent(amount / answer.size_bytes)})` };
      }),
    );
    offer(answer.take_away);
  });

  return (image, { by, k, variance, coarseness, patch, color, zoom }) => {
    asked = image;
    showView(zoom);
    const share = VARIANCES[variance];
    show(form, { k: `${k} of ${patch ** 2}`, variance: inPercent(share) });
    answers.ask({ image: image.id, ...(by === "k" ? { k } : { variance: share }), quality: 101 - coarseness, effort: QUICK_EFFORT, patch, color });
  };
}

/** Why the file holds less than was asked for, if it does. */
function shortfall({ stored_k, wanted_k, retained_variance, step }, { k, variance }) {
  if (variance && retained_variance >= variance - 1e-6) return "";
  if (stored_k.some((stored, channel) => stored < wanted_k[channel])) {
    const wish = variance ? `${inPercent(variance)} takes ${wanted_k.join(" · ")} components` : `You asked for ${k}`;
    return `${wish}, but at a step of ${short(step)} the weakest would round to almost nothing, so the file leaves them out. A finer step brings them back.`;
  }
  return stored_k.some((stored) => stored < k) ? `You asked for ${k}, but a channel stores no more axes than its patches vary along.` : "";
}
