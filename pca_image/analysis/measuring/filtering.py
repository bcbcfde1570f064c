"""The local means and the halving that the structural metrics are made of."""

import numpy as np

BLOCK = 32


def filtered(planes: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """(..., H, W) under the window `taps` x `taps`, wherever it fits whole."""
    reach = len(taps) - 1
    # A banded matrix wastes most of its products, and is still several times faster than shifted sums.
    diagonals = [np.eye(BLOCK, BLOCK + reach, offset) for offset in range(len(taps))]
    band = np.tensordot(taps, diagonals, 1).astype(planes.dtype)
    for _ in range(2):
        *lead, height, width = planes.shape
        result = np.empty((*lead, height - reach, width), planes.dtype)
        for top in range(0, height - reach, BLOCK):
            part = planes[..., top : top + BLOCK + reach, :]
            rows = part.shape[-2]
            np.matmul(band[: rows - reach, :rows], part, out=result[..., top : top + BLOCK, :])
        planes = result.swapaxes(-1, -2)
    return planes


def moments(x: np.ndarray, y: np.ndarray, taps: np.ndarray) -> tuple[np.ndarray, ...]:
    """Under each window: both means, the sum of both variances, and the variance of the difference."""
    mean_x, mean_y, squares, gaps = filtered(np.stack([x, y, x * x + y * y, (x - y) ** 2]), taps)
    return mean_x, mean_y, squares - mean_x**2 - mean_y**2, gaps - (mean_x - mean_y) ** 2


def halved(planes: np.ndarray) -> np.ndarray:
    """The means of 2 x 2 blocks of (..., H, W). An odd last row or column is repeated."""
    if any(extra := [size % 2 for size in planes.shape[-2:]]):
        planes = np.pad(planes, [(0, 0)] * (planes.ndim - 2) + [(0, count) for count in extra], "edge")
    rows = np.add(planes[..., ::2, :], planes[..., 1::2, :], dtype=np.promote_types(planes.dtype, np.float32))
    return (rows[..., ::2] + rows[..., 1::2]) / 4
