"""Quantising: each patch's own top k, as whole numbers."""

from typing import NamedTuple

import numpy as np

SIZE_BITS = 1.5  # About what a kept coefficient takes for each octave of its size.


class Rounding(NamedTuple):
    offset: float = 0.425  # Under a half, since the smaller of two numbers is the cheaper.
    price: float = 0.11  # The squared error, in steps, that one bit is worth.
    first_bits: float = 2.6  # About what a kept coefficient takes for being there,
    gap_bits: float = 0.8  # and for each octave of the run of zeros before it.


DENSE = Rounding()  # For exact eigenvectors, whose coefficients fall evenly.
SPARSE = Rounding(0.445, 0.085, 1.4, 1.8)  # A photograph's patches end in long runs of zeros.
GRAINY = Rounding(0.44, 0.06)  # Keeps faint texture, which the eye misses more than PSNR does.


def quantise(coefficients: np.ndarray, starts: np.ndarray, rounding: Rounding = DENSE) -> np.ndarray:
    """Rounds flat coefficients, and ends each patch at the rank where it has saved the most over its cost."""
    whole = np.zeros_like(coefficients)
    index = np.flatnonzero(np.abs(coefficients) > 1 - rounding.offset)
    if not len(index):
        return whole
    bounds = np.searchsorted(index, starts)
    patch = np.flatnonzero(np.diff(bounds))
    first, members = bounds.take(patch), np.diff(bounds).take(patch)
    gap = np.diff(index, prepend=0)
    gap[first] = index.take(first) - starts.take(patch)

    values = coefficients.take(index)
    size = np.abs(values).clip(0, 16)  # Larger ones pay anyway, and would swamp the sums.
    nearest = np.rint(size)
    gains = (
        (2 * size - nearest) * nearest / rounding.price - rounding.first_bits - SIZE_BITS * np.log2(nearest)
    )
    gains -= rounding.gap_bits * np.log2(gap.astype(np.float32))
    kept = np.arange(len(index)) < _best_ends(gains, first, members).repeat(members)
    whole[index] = np.trunc(values + np.copysign(np.float32(rounding.offset), values)) * kept
    return whole


def _best_ends(gains: np.ndarray, first: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each run of gains, the index after the peak of its running sum; 0 if that never rises above 0."""
    total = np.cumsum(gains, dtype=np.float64)
    peak = np.maximum.reduceat(total, first)
    peaks = np.flatnonzero(total == peak.repeat(members))
    return (peaks.take(np.searchsorted(peaks, first)) + 1) * (peak > total.take(first) - gains.take(first))
