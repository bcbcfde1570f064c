"""Quantising: each patch's own top k, and which way each coefficient rounds."""

from typing import NamedTuple

import numpy as np

from pca_image.codec.entropy.integers import FIRST_WIDE_TOKEN, TOKENS, tokens_of

FIRST_BITS, SIZE_BITS = 2.6, 1.5  # What a kept coefficient takes, as far as is known before its odds are.
LEAST_KEPT = 0.6
ZERO_BITS = 1.0  # What a zero saves later, by making its neighbours' zeros likelier.
DEAD_ZONE_ROUNDING = 0.41


class Rounding(NamedTuple):
    price: float = 0.12  # The squared error, in steps, that one bit is worth.
    gap_bits: float = 0.9  # For each octave of the run of zeros before a kept coefficient.
    by_odds: bool = True


CAREFUL = Rounding()
HASTY = Rounding(gap_bits=2.5, by_odds=False)  # Ends patches early, which leaves the coder less to do.
GRAINY = Rounding(price=0.06)  # Keeps faint texture, which the eye misses more than PSNR does.


def choose_top_k(coefficients: np.ndarray, starts: np.ndarray, rounding: Rounding = CAREFUL) -> np.ndarray:
    """For each patch, the rank up to which its coefficients save the most over what they cost."""
    index = np.flatnonzero(np.abs(coefficients) > LEAST_KEPT)
    counts = np.zeros(len(starts) - 1, int)
    if not len(index):
        return counts
    bounds = np.searchsorted(index, starts)
    patch = np.flatnonzero(np.diff(bounds))
    first, members = bounds.take(patch), np.diff(bounds).take(patch)
    gap = np.diff(index, prepend=0)
    gap[first] = index.take(first) - starts.take(patch)
    size = np.abs(coefficients.take(index)).clip(0, 16)  # Larger ones pay anyway, and would swamp the sums.
    whole = np.rint(size)
    gain = (2 * size - whole) * whole / rounding.price - FIRST_BITS - SIZE_BITS * np.log2(whole)
    gain -= rounding.gap_bits * np.log2(gap.astype(np.float32))
    best, worth = best_prefixes(gain, first, members)
    counts[patch] = (index.take(best) - starts.take(patch)) * (worth > 0)
    return counts


def best_prefixes(gains: np.ndarray, first: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each run of gains: the index at which its running sum peaks, and the peak."""
    total = np.cumsum(gains, dtype=np.float64)
    peak = np.maximum.reduceat(total, first)
    peaks = np.flatnonzero(total == peak.repeat(members))
    return peaks.take(np.searchsorted(peaks, first)), peak - total.take(first) + gains.take(first)


class Rounder:
    """Gives the coder each coefficient, rounded the way that is cheaper at the odds that it then has."""

    def __init__(self, coefficients: np.ndarray, starts: np.ndarray, rounding: Rounding) -> None:
        self._rounding = rounding
        self.counts = counts = choose_top_k(coefficients, starts, rounding)
        runs = np.stack([counts + 1, np.diff(starts) - counts - 1], axis=1).ravel()
        self.values = coefficients * np.tile([True, False], len(counts)).repeat(runs)
        last = (starts[:-1] + counts)[counts > 0]  # The coder counts on it not being zero.
        self.values[last] = np.copysign(np.maximum(np.abs(self.values[last]), 1), self.values[last])

    def magnitudes(self, index: np.ndarray, odds: np.ndarray) -> np.ndarray:
        size = np.abs(self.values.take(index))
        if not self._rounding.by_odds:
            return (size + DEAD_ZONE_ROUNDING).astype(np.int64)
        magnitudes = (size + 0.5).astype(np.int64)
        rows = np.flatnonzero(magnitudes > size)  # Those rounded up, which may be cheaper rounded down.
        upper = magnitudes.take(rows)
        odds_up, odds_down = (odds.take(rows * TOKENS + tokens_of(whole)) for whole in (upper, upper - 1))
        extra_bits = np.log2(odds_down / odds_up) + ZERO_BITS * (upper == 1)
        extra_error = 2 * (size.take(rows) - upper) + 1
        magnitudes[rows] = upper - (
            (extra_error < self._rounding.price * extra_bits) & (upper <= FIRST_WIDE_TOKEN)
        )
        return magnitudes
