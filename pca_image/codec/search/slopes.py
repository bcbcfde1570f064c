"""Fits local colour: for each square, the slope from the first channel to each later one."""

import numpy as np

from pca_image.codec.adaptive.partition import BLOCK, Grid
from pca_image.codec.adaptive.slopes import LEVEL, SLOPES, SQUARE
from pca_image.codec.patches import from_vectors, to_cosine, to_vectors
from pca_image.codec.search.cost import vector_costs

SLOPE_BITS = 6
COORDINATES = 512  # Colour has little beyond the lower frequencies.


def fit_slopes(blocks: np.ndarray, grid: Grid) -> np.ndarray:
    """(channels - 1, rows of squares, columns of squares) slope numbers."""
    channels, rows, columns = grid.shape
    side, shape = BLOCK // SQUARE, (SQUARE, SQUARE)
    if channels == 1:
        return np.zeros((0, rows * side, columns * side), int)
    spectra = to_cosine(to_vectors(blocks, shape).reshape(-1, SQUARE**2), shape)
    spectra = spectra.reshape(channels, -1, SQUARE**2)[..., 1:COORDINATES]
    guide, later = spectra[0], spectra[1:]
    # Bits grow far slower than squares, so large coordinates count for less than in least squares.
    weighted = guide / np.sqrt(0.25 + later * later)
    exact = np.vecdot(weighted, later) / (np.vecdot(weighted, guide) + 1)
    numbers = np.searchsorted((SLOPES[1:] + SLOPES[:-1]) / 2, exact)
    gain = vector_costs(later) - vector_costs(later - SLOPES[numbers][..., None] * guide)
    by_block = ((numbers - LEVEL) * (gain > SLOPE_BITS)).reshape(channels - 1, -1, side * side)
    return from_vectors(by_block, (side, side), (rows * side, columns * side))
