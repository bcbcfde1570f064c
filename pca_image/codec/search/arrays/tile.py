"""One tile of an array, from its samples to its sections."""

import math

import numpy as np

from pca_image.codec import container, exact
from pca_image.codec.arrays.axes import Axis
from pca_image.codec.arrays.interpolation import Source
from pca_image.codec.arrays.repairs import Promise
from pca_image.codec.arrays.tile import GAIN_UNIT, NUMBER_BITS, Draft, Layout, TileCoder
from pca_image.codec.arrays.transform import FINE, LARGEST_NORM, Bases, Coefficients
from pca_image.codec.entropy.coder import Writer
from pca_image.codec.figures import Errors, distances, errors_of
from pca_image.codec.header import Header
from pca_image.codec.samples import set_aside
from pca_image.codec.search.arrays import estimates
from pca_image.codec.search.arrays.bases import analyse, kept_coefficients
from pca_image.codec.search.arrays.fill import find_fill
from pca_image.codec.search.arrays.numbering import (
    STEP,
    Numbered,
    number_in_units,
    number_within,
    rescaled,
)
from pca_image.codec.search.arrays.regression import Fits
from pca_image.codec.search.filling import fill_unseen

SAMPLE = 1 << 12
TINY_TILE = 1 << 12
REPEATING_SHARE = 0.8  # Where so many samples repeat the one before, LZMA is tried too.
LOSSY_ROUNDING = 0.44
LOSSY_TOLERANCE = 0.4  # In steps: a sample this near to the fill value becomes it.
NEARBY = 1.4
REFINEMENT = 3  # Under a bound, finer coarse levels cost more than they save.
FITTED_SAMPLES = 2048, 8192  # Of each pass of interpolation, by its reach.


class Tile:
    """A tile as planes (..., H, W) of numbers, less what is set aside or fills whole regions.

    With a `bound`, the numbers are final. Without, they count `units`, and each step rescales them.
    """

    def __init__(
        self, pixels: np.ndarray, header: Header, bound: float | None, units: np.ndarray, step: float
    ) -> None:
        assert header.limits
        self._header, self._bound = header, bound
        colour = exact.colour_of(pixels, header)
        self.samples = samples = np.ascontiguousarray(np.ma.getdata(colour))
        aside = set_aside(colour if header.masked else samples, header)
        hidden = exact.hidden_in(pixels[..., -1], header)
        self._measured = exact.seen_of(samples.shape, [aside, hidden])

        whole = samples.dtype.kind != "f"
        if bound is None:
            tolerance, spacing = LOSSY_TOLERANCE * units.min() * step, units.min() * step
        else:
            tolerance, spacing = (int(bound) + 0.5 if whole and bound else bound), 2 * bound + whole
        self.fill = find_fill(samples, self._measured, tolerance, spacing)
        self.seen = exact.seen_of(samples.shape, [aside, hidden, self.fill.where if self.fill else None])
        self._sections = exact.exact_sections(pixels, aside, header, self.fill)
        self.seen_count, self.measured_count = (
            samples.size if mask is None else np.count_nonzero(mask) for mask in (self.seen, self._measured)
        )

        if self.seen is not None:
            any_seen = samples.flat[self.seen.argmax()] if self.seen_count else header.limits[0]
            samples = np.where(self.seen, samples, any_seen)
        self.numbered = (
            number_in_units(samples, units, header)
            if bound is None
            else number_within(bound, samples, self.seen, header)
        )
        self._coded = self.samples if self.numbered.narrowed is None else self.numbered.narrowed
        self.top = float(self.numbered.numbers.max()) if self.seen_count else 0.0
        self._mean = math.floor(self.numbered.numbers.ravel()[:: samples.size // SAMPLE | 1].mean())
        self.coefficients: np.ndarray | None = None  # In the file's bases, once they are known.
        self._fits: Fits | None = None

    def filled(self) -> np.ndarray:
        """float32 numbers about their mean, with smooth stand-ins for the unseen."""
        centred = np.empty(self.samples.shape, np.float32)
        return fill_unseen(np.subtract(self.numbered.numbers, self._mean, out=centred), self.seen)

    def write(self, bases: Bases | None, step: float, thorough: bool) -> tuple[container.Sections, Errors]:
        """Without a bound, `step` is in units."""
        draft = self._by_transform(bases.axes, step) if bases and self.top else None
        writer = Writer({})
        coder = TileCoder(
            writer,
            self.samples.shape,
            self.seen,
            self._header,
            draft or self._by_interpolation(step, thorough),
        )
        rebuilt = coder.code(bases).samples
        sections = self._sections | {container.TILE: writer.finish()}
        if self.fill and self._bound != 0:
            np.copyto(rebuilt, self.fill.value, where=self.fill.where)
        if self.samples.size < TINY_TILE or self._repeats():
            plain = {tag: sections[tag] for tag in (container.ALPHA, container.MASK) if tag in sections}
            plain[container.PLAIN] = exact.squeeze(self.samples)
            if sum(map(len, plain.values())) <= sum(map(len, sections.values())):
                sections, rebuilt = plain, self.samples
        if self._bound == 0:
            return sections, Errors()
        return sections, errors_of(self.samples, rebuilt, self._header.psnr_peak, self._measured)

    def _repeats(self) -> bool:
        flat, stride = exact.as_unsigned(self.samples).ravel(), self.samples.size // SAMPLE | 1
        same = flat[1::stride] == flat[:-1:stride]
        same = same if self.seen is None else same[self.seen.ravel()[1::stride]]
        return bool(self.top and same.sum() > REPEATING_SHARE * len(same))

    def _by_transform(self, axes: list[Axis], step: float) -> Draft | None:
        """None where the numbers are too large for an exact rebuild."""
        if self.coefficients is None:
            self.coefficients = analyse(self.filled(), axes)
        numbered, coefficients = self.numbered, self.coefficients
        if self._bound is None:
            top, mean = math.ceil(self.top * FINE / step), round(self._mean * FINE / step)
            numbered, layout = rescaled(numbered, step / FINE), Layout(top, 0, 0, FINE * GAIN_UNIT, mean)
        else:
            runs, seen_share = estimates.runs_of(coefficients), self.seen_count / coefficients.size
            gain = round(GAIN_UNIT * estimates.best_step(runs, numbered.step, seen_share)[0])
            layout = Layout(math.ceil(self.top), numbered.plain_bits, numbered.step, gain, self._mean)
            step = gain / GAIN_UNIT
        if layout.top >> NUMBER_BITS or np.linalg.norm(coefficients) > step * LARGEST_NORM / 2:
            return None
        return self._draft(numbered, layout, kept_coefficients(coefficients, axes, step))

    def _by_interpolation(self, step: float, thorough: bool) -> Draft:
        numbered, top, rounding = self.numbered, self.top, 0.5
        reach = int(thorough or (self._bound is not None and numbered.step == 1))
        if self._bound is None:
            numbered = rescaled(numbered, step / STEP)._replace(
                numbers=numbered.numbers * (STEP / step), step=STEP
            )
            top, rounding = top * STEP / step, LOSSY_ROUNDING
        planes = numbered.numbers.reshape(-1, *self.samples.shape[-2:])
        if self._fits is None or not 1 / NEARBY < step / self._fits.step < NEARBY:
            self._fits = Fits(step)
        source = Source(planes, rounding, FITTED_SAMPLES[reach], *self._fits.replayed())
        return self._draft(
            numbered,
            Layout(
                math.ceil(top),
                numbered.plain_bits,
                numbered.step,
                reach=reach,
                refinement=REFINEMENT * (self._bound is None),
            ),
            source,
        )

    def _draft(self, numbered: Numbered, layout: Layout, prediction: Coefficients | Source) -> Draft:
        promise = Promise(self._coded, self._wrong)
        return Draft(promise, numbered.numbering, layout, numbered.numbers, numbered.plain, prediction)

    def _wrong(self, rebuilt: np.ndarray) -> np.ndarray:
        if self._bound is None:
            return np.zeros(0, np.int64)
        if self._bound == 0:
            wrong = exact.as_unsigned(rebuilt) != exact.as_unsigned(self._coded)
        else:
            # A distance that equals the bound may have been rounded down to it. Small whole ones are exact.
            slack = 0.5 * (rebuilt.dtype.kind != "f" and self._bound % 1 == 0 and self._bound < 2**51)
            wrong = ~(distances(rebuilt, self._coded) < np.float64(self._bound + slack))
            if self._header.no_data is not None:
                wrong |= rebuilt == self._header.no_data
        return np.flatnonzero(wrong if self.seen is None else wrong & self.seen)
