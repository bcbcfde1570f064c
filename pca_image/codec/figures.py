"""How far decoded samples are from their originals. What is no measurement counts in no figure."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from pca_image.codec.header import Header
from pca_image.codec.samples import set_aside, split_alpha, to_real
from pca_image.codec.tiles import split, split_evenly

SLAB_SAMPLES = 1 << 20


class Errors(NamedTuple):
    squares: float = 0.0  # Their sum, in squared peaks.
    samples: int = 0
    largest: float = 0.0

    @property
    def psnr(self) -> float:
        """In decibels. Infinite only where every sample is exact."""
        return -10 * math.log10(max(self.squares / self.samples, 1e-300)) if self.largest else math.inf


def total(parts: Iterable[Errors]) -> Errors:
    squares, samples, largest = zip(Errors(), *parts, strict=True)
    return Errors(sum(squares), sum(samples), max(largest))


def distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """|first - second| as floats, rounded once at most."""
    if first.dtype == second.dtype and first.dtype.kind in "iu":
        return (
            (np.maximum(first, second) - np.minimum(first, second))
            .view(f"u{first.itemsize}")
            .astype(np.float32 if first.itemsize < 4 else np.float64)
        )
    with np.errstate(over="ignore", invalid="ignore"):
        difference = np.subtract(first, second, dtype=np.float64)
    return np.abs(difference, out=difference)


def errors_of(
    first: np.ndarray, second: np.ndarray, peak: float, counted: np.ndarray | None = None
) -> Errors:
    errors = distances(first, second)
    errors = errors.ravel("K") if counted is None else errors[counted]
    largest = float(errors.max(initial=0))
    errors /= peak
    return Errors(float(np.square(errors, out=errors).sum()), errors.size, largest)


def slabs(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """Pieces small enough to compute on, as nearly contiguous as can be. A short last axis is whole."""
    return split(shape, split_evenly(shape, SLAB_SAMPLES, [2.0 ** (40 * axis) for axis in range(len(shape))]))


def measure(original: np.ndarray, decoded: np.ndarray, header: Header) -> Errors:
    """The errors of a decoded file, by the rules of the figures that its header holds."""
    visible_only = bool(header.hidden) or header.version == 1
    return _errors(
        original, decoded, header.psnr_peak, header.alpha, visible_only, partial(set_aside, header=header)
    )


def psnr(original: np.ndarray, other: np.ndarray, peak: float, alpha: bool = False) -> float:
    """Decibels over the colour bands of the original's visible pixels; infinite where they are equal."""
    return _errors(original, other, peak, alpha, True, lambda _: None).psnr


def _errors(
    original: np.ndarray,
    other: np.ndarray,
    peak: float,
    alpha: bool,
    visible_only: bool,
    aside_in: Callable[[np.ndarray], np.ndarray | None],
) -> Errors:
    first, opacity = split_alpha(original, alpha)
    second = split_alpha(np.ma.getdata(other), alpha)[0]

    def of_slab(slab: tuple[slice, ...]) -> Errors:
        left_out = aside_in(first[slab])
        if visible_only and opacity is not None:
            clear = np.broadcast_to(np.ma.getdata(opacity)[slab[:-1]][..., None] == 0, first[slab].shape)
            left_out = clear if left_out is None else clear | left_out
        counted = None if left_out is None else ~left_out
        return errors_of(np.ma.getdata(first[slab]), second[slab], peak, counted)

    return total(map(of_slab, slabs(first.shape)))


def explained_share(errors: Errors, ordinary: np.ndarray, header: Header) -> float:
    """The share of the variance of some `ordinary` samples that the errors leave."""
    assert header.limits
    variance = float((to_real(ordinary, header.limits[0]) / header.psnr_peak).var()) if len(ordinary) else 0
    return max(1 - errors.squares / errors.samples / variance, 0) if errors.largest and variance else 1.0
