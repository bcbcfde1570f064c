"""Estimates from overlapping patches, averaged. Restoration and denoising both work this way."""

from collections.abc import Callable, Sequence

import numpy as np

from pca_image.codec.patches import grid_of, patch_view

Shift = tuple[int, int]


def average_over_shifts(
    planes: np.ndarray, side: int, shifts: Sequence[Shift], estimate: Callable[[np.ndarray, Shift], np.ndarray]
) -> np.ndarray:
    """Lays a grid of square patches over `planes` (C, H, W) at each shift, and averages the estimates.

    A grid starts `shift` pixels above and left of the image, which is mirrored at its edges.
    `estimate` maps patch vectors (C, rows, columns, side**2) to the same, with any number of planes.
    """
    height, width = planes.shape[1:]
    rows, columns = grid_of((height + side - 1, width + side - 1), (side, side))
    margins = (0, 0), (side, rows * side - height), (side, columns * side - width)
    padded, total = np.pad(planes, margins, "symmetric"), None
    for shift in shifts:
        top, left = side - shift[0], side - shift[1]
        window = np.s_[:, top : top + rows * side, left : left + columns * side]
        vectors = patch_view(padded[window], (side, side)).reshape(len(planes), rows, columns, side * side)
        estimates = estimate(vectors, shift)
        if total is None:
            total = np.zeros((len(estimates), *padded.shape[1:]), estimates.dtype)
        tiled = estimates.reshape(len(total), rows, columns, side, side).swapaxes(2, 3)
        total[window] += tiled.reshape(len(total), rows * side, columns * side)
    assert total is not None
    return total[:, side : side + height, side : side + width] * (1 / len(shifts))
