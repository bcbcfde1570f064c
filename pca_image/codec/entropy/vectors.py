"""Codes a regular grid of coefficient vectors, as textbook PCA makes them."""

from functools import cache

import numpy as np

from pca_image.codec.entropy.coder import Coder, Known
from pca_image.codec.entropy.coefficients import (
    SHEET_WIDTH,
    PatchSet,
    Scan,
    code_coefficients,
    rank_order_hints,
    scan_of,
)
from pca_image.codec.entropy.integers import code_grouped, code_smooth_grid
from pca_image.codec.entropy.pyramid import code_pyramid
from pca_image.codec.patches import Shape

LEVELS = 24
_RING = np.array([(-1, 0), (-1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (0, 1), (1, 1)])


def square_side(components: int) -> int:
    """A vector is coded as the smallest square patch that has room for it."""
    return 1 << max((components - 1).bit_length() + 1 >> 1, 1)


def code_vectors(coder: Coder, grid: Shape, counts: list[int], vectors: Known) -> list[np.ndarray]:
    """Codes, for each channel, whole numbers (patches, counts[channel]).

    Each vector passes for a patch, so that the patch coder's networks give the odds. The first
    component is near the patch's mean, and so varies smoothly over the image.
    """
    patches, side = grid[0] * grid[1], square_side(max(counts))
    channel, row, column = np.indices((len(counts), *grid)).reshape(3, -1)
    ring_rows, ring_columns = (
        (row + _RING[:, :1]).clip(0, grid[0] - 1),
        (column + _RING[:, 1:]).clip(0, grid[1] - 1),
    )
    sheet_row, sheet_column = np.divmod(np.arange(len(channel)), SHEET_WIDTH // side)
    hints = np.array([rank_order_hints((side, side), index > 0, count) for index, count in enumerate(counts)])
    patch_set = PatchSet(
        scans=[_square_scan(side)],
        scan=np.zeros(len(channel), int),
        place=(sheet_row * SHEET_WIDTH + sheet_column) * side,
        sheet_size=int(sheet_row[-1] + 1) * side * SHEET_WIDTH,
        follower=channel > 0,
        ring=channel * patches + ring_rows * grid[1] + ring_columns,
        guide=row * grid[1] + column,
        hints=hints.take(channel, axis=0),
        limit=np.repeat(counts, patches),
    )
    wanted = None
    if vectors:
        flat = np.zeros((len(counts), patches, side * side), np.float32)
        for padded, values in zip(flat, vectors, strict=True):
            padded[:, 1 : values.shape[1]] = values[:, 1:]
        wanted = flat.ravel()
    coded = code_coefficients(coder, patch_set, wanted).reshape(len(counts), patches, -1)
    if used := [index for index, count in enumerate(counts) if count]:
        busy = np.minimum(np.abs(coded[used]), 64).sum(axis=2).astype(np.int64).reshape(-1, *grid)
        first = vectors and np.array([vectors[index][:, 0] for index in used], np.int64).reshape(busy.shape)
        coded[used, :, 0] = code_pyramid(coder, busy, first).reshape(len(used), -1)
    return [values[:, :count] for values, count in zip(coded, counts, strict=True)]


def code_vectors_quickly(coder: Coder, grid: Shape, counts: list[int], vectors: Known) -> list[np.ndarray]:
    """`code_vectors` without the networks: a number's odds follow the levels of its row and its column."""
    coded = [np.zeros((grid[0] * grid[1], count), np.float32) for count in counts]
    for channel, count in enumerate(counts):
        if count:
            first = vectors and vectors[channel][:, 0].astype(np.int64).reshape(grid)
            coded[channel][:, 0] = code_smooth_grid(coder, grid, first).ravel()
        if count > 1:
            values = vectors and vectors[channel][:, 1:].astype(np.int32)
            levels = vectors and _levels(values)
            of_patches = code_smooth_grid(coder, grid, levels and levels[0].reshape(grid)).reshape(-1, 1)
            of_components = code_smooth_grid(coder, (1, count - 1), levels and levels[1][None])
            groups = (2 * of_patches + of_components).clip(0, LEVELS - 1).astype(np.uint8)
            coded[channel][:, 1:] = code_grouped(coder, groups, values)
    return coded


def _levels(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How large the numbers of each row are, in octaves, and those of each column, in half octaves."""
    sizes = np.abs(values).astype(np.float32)
    columns = sizes.mean(axis=0) + 0.01
    rows = (sizes @ (1 / (columns + 1)) + 0.1) / (columns / (columns + 1)).sum()
    return np.rint(np.log2(rows)).astype(int), np.rint(2 * np.log2(columns)).astype(int) + LEVELS // 3


@cache
def _square_scan(side: int) -> Scan:
    return scan_of((side, side), np.arange(side * side))
