// An axis: where a value falls on the screen, and which values get a tick.

export class Scale {
  constructor({ range, log = false, ticks }, values, [start, end], room) {
    const bend = log ? Math.log10 : (value) => value;
    let [least, most] = range ?? [Math.min(...values), Math.max(...values)];
    if (!Number.isFinite(least)) [least, most] = [1, 10];
    if (least === most) most = log ? 10 * least : least + 1;
    this.ticks = ticks ?? (log ? logTicks : evenTicks)(least, most, Math.max(Math.abs(end - start) / room, 2));
    [this.least, this.most] = [least, most];
    this.place = (value) => start + ((end - start) * (bend(value) - bend(least))) / (bend(most) - bend(least));
    this.holds = (value) => value !== null && value >= least && value <= most;
  }
}

function evenTicks(least, most, wanted) {
  const rough = (most - least) / wanted;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= 0.75 * rough);
  return wholeNumbers(Math.ceil(least / step), Math.floor(most / step)).map((count) => count * step);
}

function logTicks(least, most, wanted) {
  const decades = Math.log10(most / least);
  const factors = 3 * decades <= wanted ? [1, 2, 5] : [1];
  const stride = Math.ceil(decades / wanted);
  const ticks = wholeNumbers(Math.floor(Math.log10(least)), Math.ceil(Math.log10(most)))
    .filter((exponent) => exponent % stride === 0)
    .flatMap((exponent) => factors.map((factor) => factor * 10 ** exponent))
    .filter((tick) => tick >= least && tick <= most);
  return ticks.length > 1 ? ticks : evenTicks(least, most, wanted);
}

function wholeNumbers(first, last) {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
