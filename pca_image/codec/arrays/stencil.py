"""The neighbours that predict the samples of one pass."""

from functools import cache

import numpy as np

from pca_image.codec.arrays import pyramid
from pca_image.codec.arrays.pyramid import NEAREST

WEIGHT_BITS = 14
# The most neighbours in the sample's own plane, and around each reference's centre.
REACHES = (12, 4), (36, 8)


class Stencil:
    """Weights apply to the neighbours' differences from the first one in the same plane."""

    def __init__(self, number: int, references: int, reach: int) -> None:
        around = pyramid.known_neighbours(number)
        own, beside = (around[:most] for most in REACHES[reach])
        groups = [own] + [[(0, 0), *beside]] * references
        self.offsets = [(plane, *offset) for plane, group in enumerate(groups) for offset in group]
        self._planes = np.array([offset[0] for offset in self.offsets])
        firsts = np.searchsorted(self._planes, self._planes)
        rank, identity = np.arange(len(firsts)) - firsts, np.eye(len(firsts))
        self.differences = (identity - identity[firsts])[rank > 0]
        closest = rank < NEAREST + (self._planes > 0)
        self._closest = 1.0 * (closest & (self._planes == np.arange(len(groups))[:, None]))
        self._closest_count = self._closest.sum(axis=1, keepdims=True)
        # The mean of the nearest four, and a quarter of what each reference differs by from its own four.
        self.first_weights = np.tile(
            (np.where(self._planes, -1, 4) * closest << WEIGHT_BITS - 4)[rank > 0], (2, 1)
        )

    def neighbours(self, padded: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(neighbours, n), and the columns that lacked any. Those get the mean of their plane's closest."""
        near = pyramid.gather(padded, places, self.offsets)
        lacking = np.flatnonzero(np.isnan(np.ones(len(near)) @ near))
        if len(lacking):
            some = near.take(lacking, axis=1)
            absent = np.isnan(some).astype(np.float64)
            np.fmax(some, 0, out=some)
            sums, counts = self._closest @ some, self._closest_count - self._closest @ absent
            overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
            means = np.rint(np.where(counts, sums / np.maximum(counts, 1), overall))
            absent *= means.take(self._planes, axis=0)
            some += absent
            near[:, lacking] = some
        return near, lacking


stencil_of = cache(Stencil)
