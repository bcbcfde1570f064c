"""Finds a value that fills whole regions, such as the air around a scan, and is cheaper as a mask."""

import numpy as np

from pca_image.codec.exact import Fill, as_unsigned
from pca_image.codec.figures import distances
from pca_image.codec.search.survey import spread

PAIRS = 1 << 14
LEAST_SHARE = 0.03
MOST_SPREAD = 1.25
JUMP_BITS = 1.2  # A mask pays where the samples at its edge would cost this much more,
SMOOTH_EDGE = 1 / 16  # or where it has so little edge for its area.


def find_fill(samples: np.ndarray, seen: np.ndarray | None, tolerance: float, step: float) -> Fill | None:
    """The value that most often repeats, with any few that are nearer to it than `tolerance`."""
    flat, places = samples.ravel(), spread(samples.size - 1, PAIRS)
    if seen is not None:
        places = places[seen.flat[places] & seen.flat[places + 1]]
    here, beside = flat[places], flat[places + 1]
    values, counts = np.unique(here[here == beside], return_counts=True)
    if len(places) < 64 or counts.max(initial=0) < LEAST_SHARE * len(places):
        return None
    value = values[[counts.argmax()]]

    def is_fill(some: np.ndarray) -> np.ndarray:
        return (
            distances(some, value) < np.float64(tolerance)
            if tolerance
            else as_unsigned(some) == as_unsigned(value)
        )

    filled = is_fill(here)
    # Where many more samples are only near to it, they are a slope, which must not become a plateau.
    if np.count_nonzero(filled) > MOST_SPREAD * np.count_nonzero(here == value):
        return None
    edges = filled != is_fill(beside)
    is_bilevel = len(np.unique(here)) <= 2  # Then the mask is all that there is to code.
    if step and not is_bilevel and edges.sum() > SMOOTH_EDGE * counts.max():
        with np.errstate(over="ignore"):
            jumps = distances(here[edges], beside[edges]).astype(np.float64) / step
        if np.log2(1 + jumps).mean() < JUMP_BITS:
            return None
    return Fill(value, is_fill(samples) if seen is None else is_fill(samples) & seen)
