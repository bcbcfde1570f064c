"""How far an image is from its original. Each measure takes the colour samples that hold a measurement."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress

import numpy as np

from pca_image.analysis.display import tones_of
from pca_image.analysis.measuring import ssim, ssimulacra2
from pca_image.analysis.missing import is_missing
from pca_image.analysis.scale import Scale
from pca_image.codec.interface import distances
from pca_image.errors import FormatError
from pca_image.files.formats.samples import on_white, strips
from pca_image.files.picture import Picture

PSNR, SSIM, MS_SSIM, SSIMULACRA2 = "psnr_db", "ssim", "ms_ssim", "ssimulacra2"
METRIC_LABELS = {PSNR: "PSNR", SSIM: "SSIM", MS_SSIM: "MS-SSIM", SSIMULACRA2: "SSIMULACRA2"}
LEAST_SIDES = {SSIM: len(ssim.BOX), MS_SSIM: ssim.LEAST_MULTI_SCALE_SIDE, SSIMULACRA2: ssimulacra2.LEAST_SIDE}


@dataclass(frozen=True)
class Errors:
    """An entry for each band. Squares are in peaks, in which none overflows."""

    peak: float
    counts: np.ndarray
    squares: np.ndarray
    largest: np.ndarray

    @property
    def rms(self) -> np.ndarray:
        return self.peak * np.sqrt(self.squares / np.maximum(self.counts, 1))

    @property
    def psnr_db(self) -> float:
        """Over all bands; infinite where the samples are equal."""
        total = self.squares.sum()
        return -10 * math.log10(total / self.counts.sum()) if total else math.inf


class Reference:
    """An original, with what every measure needs to know of it.

    samples: (H, W, colours).
    missing: where they count in no figure, or None if all count. Those are the samples that are missing
        here or in `other`; stray ones, unless `other` changed them; and those under alpha 0, if they are
        one flat colour or only `visible` ones are asked for.
    """

    def __init__(self, picture: Picture, other: np.ndarray | None = None, visible: bool = False) -> None:
        self.picture, self.samples = picture, colour_bands(picture)
        scale = Scale.of(picture.pixels, picture.alpha, picture.no_data)
        self._lowest, self.peak, self.counts_hidden = scale.lowest, scale.peak, False
        masks = [is_missing(self.samples, picture.no_data)]
        if (strays := scale.strays(self.samples)).any():
            masks.append(strays if other is None else strays & (self.samples == other))
        if other is not None:
            masks.append(is_missing(other))
        if picture.alpha and (clear := picture.bands[..., -1] == 0).any():
            hidden = self.samples[clear]
            self.counts_hidden = not visible and bool((hidden != hidden[0]).any())
            if not self.counts_hidden:
                masks.append(np.broadcast_to(clear[..., None], self.samples.shape))
        masks = [mask for mask in masks if mask.any()]
        self.missing: np.ndarray | None = reduce(np.logical_or, masks) if masks else None

    def require_samples(self) -> None:
        if self.missing is not None and self.missing.all():
            raise FormatError("every sample is missing, so there is nothing to measure")

    @cached_property
    def is_picture(self) -> bool:
        """Whether it is grey or RGB in its own tones, as against data that takes a window to be seen."""
        picture = self.picture
        return picture.colours in (1, 3) and not picture.is_stack and not tones_of(picture).stretched

    def counted(self, place: tuple) -> np.ndarray:
        """Which samples count in some rows and columns, as (bands, rows, columns)."""
        missing = np.broadcast_to(False, self.samples.shape) if self.missing is None else self.missing
        return np.logical_not(np.moveaxis(missing[place], 2, 0), order="C")

    def gaps(self, other: np.ndarray, place: tuple) -> np.ndarray:
        """The absolute errors of `other` in some rows and columns, as (bands, rows, columns)."""
        gaps = absolute_errors(*(np.moveaxis(samples[place], 2, 0) for samples in (self.samples, other)))
        if self.missing is not None:
            gaps[np.moveaxis(self.missing[place], 2, 0)] = 0
        return gaps

    def strips(self, multiple: int = 1) -> Iterator[slice]:
        height, width, bands = self.samples.shape
        for rows in strips(math.ceil(height / multiple), multiple * width * bands):
            yield slice(rows.start * multiple, rows.stop * multiple)

    def errors(self, other: np.ndarray) -> Errors:
        height, width, bands = self.samples.shape
        squares, largest = np.zeros((2, bands))
        for rows in self.strips():
            gaps = self.gaps(other, (rows,)).reshape(bands, -1)
            largest = np.maximum(largest, gaps.max(axis=1))
            with np.errstate(over="ignore"):
                gaps /= self.peak
                squares += np.vecdot(gaps, gaps)
        absent = np.zeros(bands, int) if self.missing is None else self.missing.sum(axis=(0, 1))
        return Errors(self.peak, height * width - absent, squares.clip(max=1e300), largest)

    @cached_property
    def deviations(self) -> np.ndarray:
        """Each band's standard deviation."""
        sums = np.zeros((3, self.samples.shape[2]))
        for rows in self.strips():
            counted = self.counted((rows,))
            with np.errstate(over="ignore", invalid="ignore"):
                values = np.moveaxis(self.samples[rows], 2, 0).astype(np.float64, order="C") - self._lowest
                values = (
                    np.where(counted, values / self.peak, 0).clip(-1e100, 1e100).reshape(len(counted), -1)
                )
            sums += counted.sum(axis=(1, 2)), values.sum(axis=1), np.vecdot(values, values)
        means, squares = sums[1:] / np.maximum(sums[0], 1)
        variances = squares - means**2
        return self.peak * np.sqrt(np.where(variances > 1e-14 * squares, variances, 0))

    def refusal(self, metric: str) -> str | None:
        """Why a structural metric does not apply, if it does not."""
        label, side = METRIC_LABELS[metric], LEAST_SIDES[metric]
        if min(self.samples.shape[:2]) < side:
            return f"{label} needs at least {side} x {side} pixels"
        if metric == SSIMULACRA2 and (
            not self.is_picture or is_missing(self.samples, self.picture.no_data).any()
        ):
            return f"{label} models the eye, so it takes grey and RGB pictures alone, not data"
        return None

    def score(self, metric: str, other: Picture) -> float | None:
        """SSIM, MS-SSIM or SSIMULACRA2; None where it does not apply, or no window holds a sample."""
        if self.refusal(metric):
            return None
        with np.errstate(all="ignore"):
            if metric == SSIMULACRA2:
                if other.alpha:  # Blending needs white and opaque to be the original's.
                    other = replace(other, pixels=other.pixels.astype(self.samples.dtype, copy=False))
                score = ssimulacra2.ssimulacra2(*(on_white(each).bands for each in (self.picture, other)))
            else:
                measure = ssim.ssim if metric == SSIM else ssim.ms_ssim
                score = measure(self.samples, colour_bands(other), self.peak, self.missing)
        return score if math.isfinite(score) else None


def chosen_metrics(ssim: bool, ms_ssim: bool, ssimulacra2: bool) -> tuple[str, ...]:
    return tuple(compress((SSIM, MS_SSIM, SSIMULACRA2), (ssim, ms_ssim, ssimulacra2)))


def colour_bands(picture: Picture) -> np.ndarray:
    return picture.bands[..., : picture.colours]


def absolute_errors(original: np.ndarray, other: np.ndarray) -> np.ndarray:
    """As float64, in C order, and never infinite."""
    return np.minimum(distances(original, other), np.finfo(np.float64).max, dtype=np.float64, order="C")


def error_map(original: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Each pixel's largest absolute error over the bands of (H, W) or (H, W, bands). NaN counts as none."""
    pair = np.atleast_3d(original), np.atleast_3d(other)
    errors = np.empty(original.shape[:2], np.result_type(original, other, np.float32))
    for rows in strips(len(errors), pair[0][0].size):
        gaps = absolute_errors(*(np.moveaxis(samples[rows], 2, 0) for samples in pair))
        errors[rows] = np.fmax.reduce(gaps, axis=0, initial=0).clip(max=np.finfo(errors.dtype).max)
    return errors
